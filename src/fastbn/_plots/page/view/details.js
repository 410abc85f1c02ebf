// The panel's part on one variable: its neighbours, and its table or regression.

import {
  configurations,
  content,
  continuousParents,
  discreteParents,
  edges,
  isContinuous,
  isLagged,
  positionsIn,
  variables,
} from "../inference/network.js";
import { amount, byId, listed, make, nameButton, refill, typed } from "./elements.js";

const MOST_CELLS = 4000; // at once

/** @param {View} view @param {boolean} live whether the page can infer @param {Actions} actions */
export function showDetails({ selected: v, target, around }, live, actions) {
  byId("details").hidden = v === null;
  if (v === null) return;
  const isCentre = around.length === 1 && around[0] === v;
  const aim = make("button", { id: "aim", ariaPressed: String(target === v) }, "Use as target");
  const near = make("button", { id: "near", ariaPressed: String(isCentre) }, "Neighbourhood");
  const close = make("button", { className: "close", ariaLabel: "Close" }, "×");
  aim.onclick = () => actions.change({ target: target === v ? null : v });
  aim.hidden = !live || isLagged(v);
  near.onclick = () => actions.change({ around: isCentre ? [] : [v] });
  close.onclick = () => actions.change({ selected: null });
  /** @param {string} title @param {number[]} others */
  const relatives = (title, others) =>
    others.length
      ? [make("p", {}, `${title}: `, ...listed(others.map((u) => [nameButton(u, actions)])))]
      : [];
  const children = edges.filter(({ parent }) => parent === v).map(({ child }) => child);
  refill(byId("details"), [
    make("h2", {}, typed(variables[v].name), close),
    make("div", { className: "buttons" }, near, aim),
    ...relatives("Parents", variables[v].parents),
    ...relatives("Children", children),
    ...definition(v),
  ]);
}

/** @param {number} v */
function definition(v) {
  /** @param {string} text */
  const caption = (text) => make("p", { className: "quiet" }, text);
  const { parents, states, size, table, lines } = variables[v];
  if (isLagged(v)) return [caption("A past value. The network takes it as given, and has no table for it.")];
  if (!content.complete) return [caption("The tables are too large to be held in this page.")];
  if (isContinuous(v)) {
    const columns = ["intercept", ...continuousParents[v].map((p) => `× ${variables[p].name}`), "sd"];
    /** @param {number} row */
    const cells = (row) =>
      [lines[row][0], ...lines[row].slice(2), lines[row][1]].map((x) => amount(x, Math.abs(x) / 10));
    return [
      caption("It is normal, with a mean that sums these terms:"),
      tableOf(discreteParents[v], columns, cells),
    ];
  }
  /** @param {number} row */
  const cells = (row) =>
    table.slice(row * size, (row + 1) * size).map((p) => String(Number(p.toPrecision(4))));
  const given = parents.length ? ", for each case of its parents" : "";
  return [caption(`The probability of each state${given}:`), tableOf(parents, states, cells)];
}

/** @param {number} v @param {number} position */
function axisLabel(v, position) {
  const { states, cuts } = variables[v];
  if (!isContinuous(v)) return states[position];
  const [low, high] = [cuts[position - 1], cuts[position]];
  if (low === undefined) return high === undefined ? "any" : `≤ ${high}`;
  return high === undefined ? `> ${low}` : `${low} to ${high}`;
}

/** @param {number[]} scope @param {string[]} columns @param {(row: number) => string[]} cells */
function tableOf(scope, columns, cells) {
  /** @param {string} text */
  const given = (text) => make("th", {}, typed(text));
  const titles = columns.map((text) => make("th", { className: "number" }, typed(text)));
  const head = make("thead", {}, make("tr", {}, ...scope.map((v) => given(variables[v].name)), ...titles));
  const body = make("tbody", {});
  const more = make("button", {}, "Show more rows");
  const addRows = () => {
    const end = Math.min(
      configurations(scope),
      body.rows.length + MOST_CELLS / (scope.length + columns.length),
    );
    for (let row = body.rows.length; row < end; row++) {
      const labels = positionsIn(scope, row).map((position, axis) => given(axisLabel(scope[axis], position)));
      body.append(
        make("tr", {}, ...labels, ...cells(row).map((text) => make("td", { className: "number" }, text))),
      );
    }
    more.hidden = body.rows.length === configurations(scope);
  };
  more.onclick = addRows;
  addRows();
  return make("div", { className: "scrolls", tabIndex: 0 }, make("table", {}, head, body), more);
}
