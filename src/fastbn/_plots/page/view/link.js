// A view as the part of the page's address after "#", which no browser sends anywhere.

const numbered = new Map(variables.map(({ name }, v) => [name, v]));

/** A page in a notebook's frame has no address. */
const hasAddress = location.protocol !== "about:";

/** Of two states, the rarer is the one that people ask about. @param {Answer} prior */
const firstState = ({ probabilities: p }) => Number(p.length === 2 && p[1] < p[0]);

/** @param {View} view */
function savedText({ findings, target, state, selected, around, depth }) {
  /** @type {Saved} */
  const saved = {};
  for (const v of entered(findings)) {
    const { value, set, text } = /** @type {Finding} */ (findings.get(v));
    const { name, states, entry } = variables[v];
    const given = text && entry?.kind === "number" ? Number(text) : (text ?? states[value] ?? value);
    (saved[set ? "set" : "observe"] ??= []).push([name, given]);
  }
  if (target !== null) Object.assign(saved, { target: variables[target].name, state: variables[target].states[state] });
  if (selected !== null) saved.selected = variables[selected].name;
  if (around.length) Object.assign(saved, { around: around.map((v) => variables[v].name), depth });
  return JSON.stringify(saved);
}

/** @param {View} view */
function writeLink(view) {
  const [text, address] = [savedText(view), new URL(location.href)];
  address.hash = text === JSON.stringify(content.opening) ? "" : encodeURIComponent(text);
  if (hasAddress && address.href !== location.href) history.replaceState(null, "", address);
}

/** An address on the sender's own machine is private, and of no use to anyone else. @param {View} view */
function sharedLink(view) {
  const isLocal = /^((.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/.test(location.hostname);
  const isPublished = /^https?:$/.test(location.protocol) && !isLocal;
  return `${isPublished ? location.href.split("#")[0] : ""}#${encodeURIComponent(savedText(view))}`;
}

/** What follows the "#" of a link to a view, if the text holds one. @param {string} text */
const fragmentIn = (text) => /#(%7B%(?:22|7D).*)/is.exec(text)?.[1].replace(/\s/g, "").replace(/(?<=%7D)[^%]*$/i, "");

/**
 * The view that a link holds, and whatever in it fits nothing here. Anyone may have edited it.
 * @param {string} fragment @param {Answer[]} priors
 */
function readLink(fragment, priors) {
  try {
    return restored(fragment ? JSON.parse(decodeURIComponent(fragment)) : content.opening, priors);
  } catch {
    return { ...restored(content.opening, priors), unread: ["a part that is damaged or cut short"] };
  }
}

/** @param {Saved} saved @param {Answer[]} priors */
function restored({ observe = [], set = [], target, state, selected, around = [], depth = 1 }, priors) {
  /** @type {string[]} */
  const unread = [];
  /** @param {string | undefined} name */
  const find = (name) => (name === undefined ? null : (numbered.get(name) ?? (unread.push(String(name)), null)));
  const findings = new Map(noFindings);
  for (const pairs of [observe, set]) {
    for (const [name, given] of pairs) {
      const v = find(name);
      if (v === null) continue;
      const value = variables[v].states.indexOf(String(given));
      const reading = value >= 0 ? { value } : variables[v].entry ? readEntry(v, String(given)) : "";
      if (typeof reading === "string") unread.push(`${name} = ${given}`);
      else findings.set(v, { ...reading, set: pairs === set && !isLagged(v) });
    }
  }
  const aim = find(target);
  const position = aim === null ? 0 : variables[aim].states.findIndex((label) => label === state);
  if (position < 0 && state !== undefined) unread.push(`${target} = ${state}`);
  const view = {
    findings,
    target: aim,
    state: aim !== null && position < 0 ? firstState(priors[aim]) : position,
    selected: find(selected),
    around: around.flatMap((name) => find(name) ?? []),
    depth: Number.isInteger(depth) && depth >= 0 ? depth : 1,
  };
  return { view, unread };
}
