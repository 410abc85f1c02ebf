// Making elements, and wording numbers. A user's text only ever enters the page as a text node or an attribute.

import { isContinuous, variables } from "../inference/network.js";

/** @typedef {Node | string} Child */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]>} properties @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
export function shape(tag, attributes, ...children) {
  const element = document.createElementNS(byId("edges").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Replaces the children, and keeps the keyboard's place among them. @param {HTMLElement} parent @param {Child[]} children */
export function refill(parent, children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  parent.replaceChildren(...children);
  if (focused) ((focused.id && byId(focused.id)) || byId("panel")).focus({ preventScroll: true });
}

/** A user's text, kept from reordering its neighbours if it runs from right to left. @param {string} text */
export const typed = (text) => make("bdi", {}, text);

/** @param {number} v @param {Actions} actions */
export const nameButton = (v, actions) =>
  make("button", { className: "link", onclick: () => actions.select(v, true) }, typed(variables[v].name));

/** Only what is certain is shown as 0% or 100%. @param {number} p */
export function percent(p) {
  if (p === 0 || p === 1) return `${100 * p}%`;
  return p < 0.0005 ? "<0.1%" : p > 0.9995 ? ">99.9%" : `${(100 * p).toFixed(1)}%`;
}

/** With enough digits to tell apart numbers that differ by a tenth of `scale`. @param {number} x @param {number} scale */
export function amount(x, scale = Math.abs(x)) {
  if (!(scale > 0)) return String(x);
  const decimals = 2 - Math.floor(Math.log10(scale));
  if (decimals > 7 || Math.abs(x) >= 1e9) return x.toExponential(2);
  return x.toFixed(Math.max(0, decimals)).replace(/^-(?=[0.]*$)/, "");
}

/** @param {number} change @param {string} size */
export const signed = (change, size) => `${change > 0 ? "▲" : "▼"}${size}`;

/** @param {number} v @param {Finding} finding @returns {Child[]} */
export function findingText(v, { value, set }) {
  const { name, states } = variables[v];
  return [typed(name), set ? " set to " : " = ", typed(isContinuous(v) ? String(value) : states[value])];
}

/** @param {Child[][]} items @returns {Child[]} */
export const listed = (items) =>
  items.flatMap((item, i) => [i === 0 ? "" : i === items.length - 1 ? " and " : ", ", ...item]);
