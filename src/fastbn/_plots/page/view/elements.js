// Making elements, and wording numbers. A user's text only ever enters the page as a text node or an attribute.

/** @typedef {Node | string} Child */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]>} properties @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS(byId("edges").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Replaces the children, and keeps the keyboard's place among them. @param {HTMLElement} parent @param {Child[]} children */
function refill(parent, children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  parent.replaceChildren(...children);
  if (focused) ((focused.id && byId(focused.id)) || byId("panel")).focus({ preventScroll: true });
}

/** What waits for the button of the mouse to come up; null while it is up. @type {(() => void)[] | null} */
let afterClick = null;

/** Runs `change` now, unless that could move or replace what is being clicked. @param {() => void} change */
const whenReleased = (change) => (afterClick ? void afterClick.push(change) : change());

function watchClicks() {
  const release = () => {
    const changes = afterClick ?? [];
    afterClick = null;
    for (const change of changes) change();
  };
  /** A list that drops down keeps the release to itself. @param {MouseEvent} event */
  const press = ({ button, target }) => {
    if (button === 0 && !(target instanceof HTMLSelectElement)) afterClick ??= [];
  };
  addEventListener("mousedown", press, true);
  addEventListener("click", release, true); // its target is settled by now, and has yet to act
  for (const type of ["mouseup", "dragend", "contextmenu"]) addEventListener(type, () => setTimeout(release), true);
}

/** @param {string} text */
const quiet = (text) => make("p", { className: "quiet" }, text);

/** A user's text, kept from reordering its neighbours if it runs from right to left. @param {string} text */
const typed = (text) => make("bdi", {}, text);

/** @param {number} v @param {Actions} actions */
const nameButton = (v, actions) =>
  make("button", { className: "link", onclick: () => actions.select(v, true) }, typed(variables[v].name));

/** Only what is certain is shown as 0% or 100%. @param {number} p */
function percent(p, isSampled = false) {
  if (p === 0 || p === 1) return `${isSampled ? "≈" : ""}${100 * p}%`;
  return p < 0.0005 ? "<0.1%" : p > 0.9995 ? ">99.9%" : `${(100 * p).toFixed(1)}%`;
}

/** With enough digits to tell apart numbers that differ by a tenth of `scale`. @param {number} x @param {number} scale */
function amount(x, scale = Math.abs(x)) {
  if (!(scale > 0)) return String(x);
  const decimals = 2 - Math.floor(Math.log10(scale));
  const power = Math.floor(Math.log10(Math.abs(x) || scale));
  if ((decimals > 7 && power < -4) || power > 20) {
    return power + decimals < 0 ? "0" : x.toExponential(Math.min(power + decimals, 15));
  }
  return x.toFixed(Math.max(0, Math.min(decimals, 15 - power))).replace(/^-(?=[0.]*$)/, "");
}

/** @param {number} change @param {string} size */
const signed = (change, size) => `${change > 0 ? "▲" : "▼"}${size}`;

/** @param {number} v @param {Finding} finding @returns {Child[]} */
function findingText(v, { value, set, text }) {
  const { name, states } = variables[v];
  return [typed(name), set ? " set to " : " = ", typed(text ?? states[value] ?? String(value))];
}

/** @param {Child[][]} items @returns {Child[]} */
const listed = (items) =>
  items.flatMap((item, i) => [i === 0 ? "" : i === items.length - 1 ? " and " : ", ", ...item]);
