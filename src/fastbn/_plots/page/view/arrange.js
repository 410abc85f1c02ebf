// A quick layered layout for a part of the network, after Sugiyama, Tagawa and Toda, "Methods for visual
// understanding of hierarchical system structures" (1981). The whole network's comes from Graphviz.

const [GAP, LAYER_GAP, HEAD, SWEEPS] = [20, 56, 8, 4];
const MOST_BENDS = 5000;

/** The variables within `depth` edges of any of `centres`. @param {number[]} centres @param {number} depth */
function neighbourhood(centres, depth) {
  const near = new Set(centres);
  for (let step = 0, size = 0; step < depth && size < near.size; step++) {
    size = near.size;
    const touching = edges.filter(({ parent, child }) => near.has(parent) || near.has(child));
    for (const { parent, child } of touching) near.add(parent).add(child);
  }
  return near;
}

/**
 * A card, or the place where an edge crosses a layer.
 * @typedef {{width: number, height: number, x: number, y: number, above: Item[], below: Item[]}} Item
 */

/** @param {Set<number>} shown @returns {Layout} */
function arrange(shown) {
  const members = [...shown].sort((a, b) => a - b);
  const inside = edges.filter(({ parent, child }) => shown.has(parent) && shown.has(child));
  const layer = variables.map(() => 0);
  for (const v of members) {
    for (const p of variables[v].parents) if (shown.has(p)) layer[v] = Math.max(layer[v], layer[p] + 1);
  }
  for (const v of [...members].reverse()) {
    const below = inside.filter((edge) => edge.parent === v).map((edge) => layer[edge.child]);
    if (below.length) layer[v] = Math.min(...below) - 1;
  }
  /** @type {Item[][]} */
  const rows = Array.from({ length: Math.max(...layer) + 1 }, () => []);
  /** @param {number} row @param {number[]} size */
  const add = (row, [width, height]) => {
    /** @type {Item} */
    const item = { width, height, x: 0, y: 0, above: [], below: [] };
    rows[row].push(item);
    return item;
  };
  /** @type {Item[]} */
  const items = [];
  for (const v of members) items[v] = add(layer[v], variables[v].box);
  const bends = sum(inside.map(({ parent, child }) => layer[child] - layer[parent] - 1)) <= MOST_BENDS;
  /** @type {Map<Edge, Item[]>} */
  const chains = new Map();
  for (const edge of inside) {
    const chain = [items[edge.parent]];
    for (let row = layer[edge.parent] + 1; bends && row < layer[edge.child]; row++)
      chain.push(add(row, [0, 0]));
    chain.push(items[edge.child]);
    chain.slice(1).forEach((item, i) => (item.above.push(chain[i]), chain[i].below.push(item)));
    chains.set(edge, chain);
  }
  const size = place(rows);
  return {
    size,
    centres: variables.map((_, v) => (items[v] ? [items[v].x, items[v].y] : null)),
    routes: edges.map((edge) => route(chains.get(edge))),
    bands: [],
  };
}

/** Orders each row by the mean position of its neighbours, and centres it. @param {Item[][]} rows @returns {Point} */
function place(rows) {
  /** @param {Item[]} row */
  const widthOf = (row) => sum(row.map((item) => item.width + GAP));
  const width = Math.max(...rows.map(widthOf));
  /** @param {Item[]} row @param {"above" | "below"} side */
  const order = (row, side) => {
    for (const item of row)
      if (item[side].length) item.x = sum(item[side].map(({ x }) => x)) / item[side].length;
    let left = (width - widthOf(row)) / 2;
    for (const item of row.sort((a, b) => a.x - b.x)) {
      item.x = left + (item.width + GAP) / 2;
      left += item.width + GAP;
    }
  };
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const row of rows) order(row, "above");
    for (const row of [...rows].reverse()) order(row, "below");
  }
  let top = 0;
  for (const row of rows) {
    const height = Math.max(0, ...row.map((item) => item.height));
    for (const item of row) Object.assign(item, { y: top + height / 2, height: item.height || height });
    top += height + LAYER_GAP;
  }
  return [width, top - LAYER_GAP];
}

/** @param {Item[] | undefined} chain @returns {Point[] | null} */
function route(chain) {
  if (!chain) return null;
  /** Edges share out a card's side, in the order of their other ends. @param {Item} item @param {Item} other @param {Item[]} others */
  const port = (item, other, others) =>
    item.x + item.width * ((others.filter(({ x }) => x < other.x).length + 1) / (others.length + 1) - 0.5);
  /** @type {Point[]} */
  const points = [];
  chain.slice(1).forEach((to, i) => {
    const from = chain[i];
    const [x, y] = [port(from, to, from.below), from.y + from.height / 2];
    const [endX, endY] = [port(to, from, to.above), to.y - to.height / 2 - (to.width ? HEAD : 0)];
    if (i) points.push([x, y], [x, y]);
    points.push([x, y], [x, (y + endY) / 2], [endX, (y + endY) / 2], [endX, endY]);
    if (to.width) points.push([endX, endY + HEAD]);
  });
  return points;
}
