// A view as the part of the page's address after "#", which no browser sends anywhere.

import { content, entered, isContinuous, isLagged, noFindings, variables } from "../inference/network.js";

const numbered = new Map(variables.map(({ name }, v) => [name, v]));

/** A page in a notebook's frame has no address. */
export const hasAddress = location.protocol !== "about:";

/** @param {View} view */
export function writeLink({ findings, target, around, depth }) {
  /** @type {Saved} */
  const saved = {};
  for (const v of entered(findings)) {
    const { value, set } = /** @type {Finding} */ (findings.get(v));
    (saved[set ? "set" : "observe"] ??= []).push([variables[v].name, variables[v].states[value] ?? value]);
  }
  if (target !== null) saved.target = variables[target].name;
  if (around.length) Object.assign(saved, { around: around.map((v) => variables[v].name), depth });
  const text = JSON.stringify(saved);
  const address = new URL(location.href);
  address.hash = text === JSON.stringify(content.opening) ? "" : encodeURIComponent(text);
  if (hasAddress && address.href !== location.href) history.replaceState(null, "", address);
}

/** The view that the address holds, and whatever in it fits nothing here. Anyone may have edited it. */
export function readLink() {
  try {
    return restored(
      location.hash.length > 1 ? JSON.parse(decodeURIComponent(location.hash.slice(1))) : content.opening,
    );
  } catch {
    return { ...restored(content.opening), unread: ["a part that is damaged or cut short"] };
  }
}

/** @param {Saved} saved */
function restored({ observe = [], set = [], target, around = [], depth = 1 }) {
  /** @type {string[]} */
  const unread = [];
  /** @param {string} name */
  const find = (name) => numbered.get(name) ?? void unread.push(String(name));
  const findings = new Map(noFindings);
  for (const pairs of [observe, set]) {
    for (const [name, given] of pairs) {
      const v = find(name);
      if (v === undefined) continue;
      const value = isContinuous(v) ? Number(given) : variables[v].states.indexOf(String(given));
      if (isContinuous(v) ? Math.abs(value) < 1e100 : value >= 0)
        findings.set(v, { value, set: pairs === set && !isLagged(v) });
      else unread.push(`${name} = ${given}`);
    }
  }
  const view = {
    findings,
    target: target === undefined ? null : (find(target) ?? null),
    around: around.flatMap((name) => find(name) ?? []),
    depth: Number.isInteger(depth) && depth >= 0 ? depth : 1,
  };
  return { view, unread };
}
