// Exact discrete inference: one pass up and one down the tree of an elimination order.
// See Jensen, Lauritzen and Olesen, "Bayesian updating in causal probabilistic networks by local
// computations" (1990).

/** At 8 bytes each, this is what a phone can spare. */
const MOST_ENTRIES = 16_000_000;

/**
 * A greedy order, by least fill-in and then least size. Null if its tables would pass MOST_ENTRIES.
 * @param {number[][]} scopes
 */
function eliminationOrder(scopes) {
  /** @type {Set<number>[]} */
  const links = axisSizes.map(() => new Set());
  /** @param {number[]} scope */
  const join = (scope) => scope.forEach((a) => scope.forEach((b) => a === b || links[a].add(b)));
  /** @param {number} v */
  const cost = (v) => {
    if (links[v].size > Math.log2(MOST_ENTRIES)) return Infinity;
    const near = [...links[v]];
    let fill = 0;
    for (const a of near) for (const b of near) if (a < b && !links[a].has(b)) fill += configurations([a, b]);
    return fill + 1 - 1 / configurations([v, ...near]);
  };
  scopes.forEach(join);
  const costs = new Map([...new Set(scopes.flat())].map((v) => [v, cost(v)]));
  const order = [];
  let entries = 0;
  while (costs.size) {
    let [best, least] = [-1, Infinity];
    for (const [v, own] of costs) if (own < least) [best, least] = [v, own];
    if (best < 0) return null;
    const near = [...links[best]];
    entries += configurations([best, ...near]);
    if (entries > MOST_ENTRIES) return null;
    order.push(best);
    costs.delete(best);
    for (const v of near) links[v].delete(best);
    join(near);
    const touched = least >= 1 ? near.flatMap((v) => [v, ...links[v]]) : near;
    for (const v of new Set(touched)) costs.set(v, cost(v));
  }
  return order;
}

let scratch = new Int32Array(0);

/**
 * For each entry of a table over `scope`, where it lies in one over `other`. Valid until the next call.
 * @param {number[]} scope @param {number[]} other
 */
function places(scope, other) {
  if (scratch.length < configurations(scope)) scratch = new Int32Array(configurations(scope));
  const map = scratch;
  let filled = 1;
  map[0] = 0;
  for (const v of [...scope].reverse()) {
    const stride = other.includes(v) ? configurations(other.slice(other.indexOf(v) + 1)) : 0;
    const end = filled * axisSizes[v];
    for (let i = filled; i < end; i++) map[i] = map[i - filled] + stride;
    filled = end;
  }
  return map;
}

/**
 * The part of a flat table that is left once some of its axes are fixed.
 * @param {Table} table @param {(v: number) => number | undefined} fixed
 * @returns {Factor}
 */
function sliced({ scope, values }, fixed) {
  const free = scope.filter((v) => fixed(v) === undefined);
  const first = scope.reduce((row, v) => row * axisSizes[v] + (fixed(v) ?? 0), 0);
  const map = places(free, scope);
  return { scope: free, values: new Float64Array(configurations(free)).map((_, i) => values[first + map[i]]) };
}

/** @param {Factor} factor @param {number[]} scope */
function summedTo({ scope: own, values }, scope) {
  const map = places(own, scope);
  const sums = new Float64Array(configurations(scope));
  for (let i = 0; i < values.length; i++) sums[map[i]] += values[i];
  return sums;
}

/**
 * Multiplies in place, and returns the total. Dividing by the last total keeps long products from underflow.
 * @param {Factor} factor @param {Factor} by @param {number} lastTotal
 */
function multiply({ scope, values }, by, lastTotal) {
  const map = places(scope, by.scope);
  const [others, scale] = [by.values, 1 / Math.max(lastTotal, 1e-300)];
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i] *= others[map[i]] * scale;
  return total;
}

/**
 * The product of a bucket, and its sum to `separator`. Null if it is 0 throughout.
 * @param {Factor[]} bucket @param {number[]} scope @param {number[]} separator
 */
function product(bucket, scope, separator) {
  const belief = { scope, values: new Float64Array(configurations(scope)).fill(1) };
  let total = 1;
  for (const factor of bucket) if (!((total = multiply(belief, factor, total)) > 0)) return null;
  return { belief, message: summedTo(belief, separator) };
}

/**
 * The same for factors and a message that hold logs: densities can differ by more than a float spans.
 * The belief holds no logs, and has a scale of its own in each case of the separator.
 * @type {typeof product}
 */
function productOfLogs(bucket, scope, separator) {
  const values = new Float64Array(configurations(scope));
  for (const factor of bucket) {
    const map = places(scope, factor.scope);
    for (let i = 0; i < values.length; i++) values[i] += factor.values[map[i]];
  }
  const [map, peaks] = [places(scope, separator), new Float64Array(configurations(separator)).fill(-Infinity)];
  for (let i = 0; i < values.length; i++) peaks[map[i]] = Math.max(peaks[map[i]], values[i]);
  const highest = peaks.reduce((a, b) => Math.max(a, b));
  if (highest === -Infinity) return null;
  for (let i = 0; i < values.length; i++) values[i] = Math.exp(values[i] - peaks[map[i]]) || 0;
  const belief = { scope, values };
  return { belief, message: summedTo(belief, separator).map((total, i) => peaks[i] - highest + Math.log(total)) };
}

/**
 * The posterior of any variables that share a factor; null if the product of the factors is 0 throughout.
 * @param {Factor[]} factors @param {number[]} order @param {boolean} areLogs
 * @returns {((scope: number[]) => number[]) | null}
 */
function calibrate(factors, order, areLogs) {
  const step = new Int32Array(axisSizes.length);
  order.forEach((v, position) => (step[v] = position));
  /** @param {number[]} scope */
  const home = (scope) => Math.min(order.length, ...scope.map((v) => step[v]));
  /** The last bucket has an empty scope, and joins the trees of a forest. @type {Factor[][]} */
  const buckets = Array.from({ length: order.length + 1 }, () => []);
  for (const factor of factors) buckets[home(factor.scope)].push(factor);

  /** @type {Factor[]} */
  const beliefs = [];
  /** Each belief's sum over its own variable. @type {Factor[]} */
  const margins = [];
  for (const [position, bucket] of buckets.entries()) {
    const scope = [...new Set(bucket.flatMap((factor) => factor.scope))];
    const separator = scope.filter((v) => v !== order[position]);
    const own = (areLogs ? productOfLogs : product)(bucket, scope, separator);
    if (!own) return null;
    beliefs.push(own.belief);
    margins.push({ scope: separator, values: areLogs ? summedTo(own.belief, separator) : own.message });
    if (separator.length) buckets[home(separator)].push({ scope: separator, values: own.message });
  }
  /** @param {number[]} scope */
  const posterior = (scope) => {
    const sums = summedTo(beliefs[home(scope)], scope);
    let total = 0;
    for (let i = 0; i < sums.length; i++) total += sums[i];
    for (let i = 0; i < sums.length; i++) sums[i] /= total;
    return sums;
  };
  for (let position = order.length - 1; position >= 0; position--) {
    const { scope, values: sent } = margins[position];
    const ratios = posterior(scope);
    for (let i = 0; i < ratios.length; i++) if (sent[i] > 0) ratios[i] /= sent[i];
    multiply(beliefs[position], { scope, values: ratios }, 1);
  }
  return (scope) => [...posterior(scope)];
}
