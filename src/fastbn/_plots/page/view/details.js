// The panel's part on one variable: its neighbours, its table or regression, and its curves.

const MOST_CELLS = 4000; // at once

/** @param {View} view @param {boolean} live whether the page can infer @param {Answer[]} usual @param {Actions} actions */
function showDetails({ selected: v, target, around }, live, usual, actions) {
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
    ...definition(v, usual),
    ...relatives("Parents", variables[v].parents),
    ...relatives("Children", children),
  ]);
}

/** @param {number} v @param {Answer[]} usual */
function definition(v, usual) {
  const { meaning } = variables[v];
  if (meaning) return [quiet(`Given by the clock, and no cause that can be moved: ${meaning}.`)];
  if (isLagged(v)) return [quiet("A past value. The network takes it as given, and has no table for it.")];
  if (!content.complete) return [quiet("The tables are too large to be held in this page.")];
  const { words, dependence } = variables[v];
  const own = conditionals[v].definition?.(usual);
  const form = own ? [quiet(own.caption), tableOf(own)] : [make("p", { id: "words" }, typed(`${words.charAt(0).toUpperCase()}${words.slice(1)}.`))];
  return dependence ? [...form, ...curveCharts(v, dependence)] : form;
}

/** @param {boolean} mayLeaveGraph on a phone, where the panel is below the graph */
function revealDetails(mayLeaveGraph) {
  const [panel, details] = [byId("panel"), byId("details")];
  if (mayLeaveGraph) details.scrollIntoView({ block: "nearest" });
  else panel.scrollBy(0, details.getBoundingClientRect().top - panel.getBoundingClientRect().top);
}

/** @param {number} v @param {number} position */
function axisLabel(v, position) {
  const { states, cuts } = variables[v];
  if (!isContinuous(v)) return states[position];
  if (position > cuts.length) return "(missing)";
  const [low, high] = [cuts[position - 1], cuts[position]];
  if (low === undefined) return high === undefined ? "any" : `≤ ${high}`;
  return high === undefined ? `> ${low}` : `${low} to ${high}`;
}

/** A definition's rows, if it has one for each case of `scope`. @param {number[]} scope */
const casesOf = (scope) => ({
  rows: configurations(scope),
  heads: scope.map((v) => variables[v].name),
  /** @param {number} row */
  labels: (row) => positionsIn(scope, row).map((position, axis) => axisLabel(scope[axis], position)),
});

/** @param {number} p */
const chanceText = (p) => String(Number(p.toPrecision(4)));

/** @param {Definition} definition */
function tableOf({ rows, heads, labels, columns, cells }) {
  /** All parents share one cell, which wraps, so that the numbers stay in view. @param {string[]} texts */
  const given = (texts) =>
    texts.length ? [make("th", { className: "given" }, make("div", {}, ...texts.map(typed)))] : [];
  const titles = columns.map((text) => make("th", { className: "number" }, typed(text)));
  const head = make("thead", {}, make("tr", {}, ...given(heads), ...titles));
  const body = make("tbody", {});
  const more = make("button", {}, "Show more rows");
  const addRows = () => {
    const end = Math.min(rows, body.rows.length + MOST_CELLS / (heads.length + columns.length));
    for (let row = body.rows.length; row < end; row++) {
      const numbers = cells(row).map((text) => make("td", { className: "number" }, text));
      body.append(make("tr", {}, ...given(labels(row)), ...numbers));
    }
    more.hidden = body.rows.length === rows;
  };
  more.onclick = addRows;
  addRows();
  return make("div", { className: "scrolls", tabIndex: 0 }, make("table", {}, head, body), more);
}
