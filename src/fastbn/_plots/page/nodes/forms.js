// What the flexible nodes share. The formulas, and the defaults of the fields, are those of _scores/flexible/.

/** A rising map, which goes on as its tangent outside `low` to `high`. @param {Scale} scale */
function scaleOf({ kind = "identity", power = 1, centre = 0, unit = 1, low = 0, high = 0 }) {
  /** @type {Record<string, ((u: number) => number)[]>} the map, its inverse and its slope */
  const kinds = {
    identity: [(u) => u, (z) => z, () => 1],
    power: power
      ? [(u) => Math.expm1(power * Math.log(u)) / power, (z) => Math.exp(Math.log1p(power * z) / power), (u) => u ** (power - 1)]
      : [Math.log, Math.exp, (u) => 1 / u],
    root: [
      (u) => Math.sinh(power * Math.asinh(u)),
      (z) => Math.sinh(Math.asinh(z) / power),
      (u) => (power * Math.cosh(power * Math.asinh(u))) / Math.hypot(u, 1),
    ],
    asinh: [Math.asinh, Math.sinh, (u) => 1 / Math.hypot(u, 1)],
    sinh: [Math.sinh, Math.asinh, Math.cosh],
  };
  const [bend, unbend, slope] = kinds[kind];
  const ends = [low, high].map((x) => (x - centre) / unit);
  const [[bottom, top], [below, above]] = [ends.map((u) => bend(u)), ends.map((u) => slope(u) / unit)];
  return {
    /** @param {number} x */
    forward: (x) => (x < low ? bottom + (x - low) * below : x > high ? top + (x - high) * above : bend((x - centre) / unit)),
    /** @param {number} z */
    inverse: (z) => (z <= bottom ? low + (z - bottom) / below : z >= top ? high + (z - top) / above : centre + unit * unbend(z)),
    /** @param {number} x */
    logSlope: (x) => Math.log(x < low ? below : x > high ? above : slope((x - centre) / unit) / unit),
  };
}

/** A column on each scale that a child has asked for. @type {WeakMap<Float64Array, Map<string, Float64Array>>} */
const scaledColumns = new WeakMap();

/** @param {Float64Array} column @param {Scale} scale @param {number} least @param {number} most */
function onScale(column, scale, least, most) {
  const [known, key] = [scaledColumns.get(column) ?? new Map(), JSON.stringify([scale, least, most])];
  if (!known.has(key)) {
    const [{ forward }, scaled] = [scaleOf(scale), new Float64Array(column.length)];
    for (let i = 0; i < column.length; i++) {
      scaled[i] = column[i] === column[i - 1] ? scaled[i - 1] : forward(Math.min(Math.max(column[i], least), most));
    }
    scaledColumns.set(column, known.set(key, scaled));
  }
  return /** @type {Float64Array} */ (known.get(key));
}

/**
 * Adds a parent's term to the `sums` of some samples. One that `isPositive` counts as 0 where it is below that.
 * @param {Term} term @param {Float64Array} column @param {boolean} isPositive
 * @param {number[]} samples @param {Float64Array} sums
 */
function addTerm(term, column, isPositive, samples, sums) {
  const { heights, centre = 0, slope = 0, scale = {}, height = 0, scaled_slope: gain = 0, knots = [], bends = [] } = term;
  if (heights) return void samples.forEach((i) => (sums[i] += heights[column[i]]));
  const { mass = NaN, at_mass: atMass = 0, within = [-Infinity, Infinity], trusted = [-Infinity, Infinity] } = term;
  const { waves = [], period = 1 } = term;
  const [least, most] = [Math.max(within[0], isPositive ? 0 : -Infinity), within[1]];
  const scaled = gain || bends.length ? onScale(column, scale, least, most) : column;
  const [first, width] = [knots[0], knots[knots.length - 1] - knots[0]];
  const places = bends.map((_, k) => (knots[k + 1] - first) / width);
  const [total, beyond] = [sum(bends), 3 * sum(bends.map((bend, k) => bend * places[k]))];
  const turns = bends.map((bend, k) => bend / (1 - places[k]));
  for (let n = 0; n < samples.length; n++) {
    const i = samples[n];
    const x = Math.min(Math.max(column[i], least), most);
    if (column[i] === mass) sums[i] += atMass + slope * (mass - centre);
    else if (x >= trusted[0] && x <= trusted[1]) {
      sums[i] += height + gain * scaled[i] + slope * (x - centre);
      for (let k = 0; k < waves.length; k++) {
        sums[i] += waves[k] * (k % 2 ? Math.sin : Math.cos)((2 * Math.PI * ((k >> 1) + 1) * x) / period);
      }
      if (!bends.length) continue;
      const u = (scaled[i] - first) / width;
      const inside = Math.min(Math.max(u, 0), 1);
      let bent = total * inside * inside * inside + beyond * Math.max(u - 1, 0);
      for (let k = 0; k < turns.length; k++) {
        const past = Math.max(inside - places[k], 0);
        bent -= turns[k] * past * past * past;
      }
      sums[i] += bent;
    }
  }
}

/**
 * The samples that take each fit, and the value of each of a fit's predictors in every sample.
 * @template Fit
 * @param {number} v @param {Fits<Fit>} fits @param {(fit: Fit) => Predictor[]} predictorsOf
 * @param {string[]} positive @param {Float64Array[]} columns
 */
function predicted(v, { pooled, by = [], separate = [] }, predictorsOf, positive, columns) {
  const [count, numberOf] = [columns[v].length, new Map(variables[v].parents.map((p) => [variables[p].name, p]))];
  /** @param {string} name */
  const parent = (name) => /** @type {number} */ (numberOf.get(name));
  // A number's state here is whether it is blank, which on a page it never is.
  const all = by.map(parent);
  const scope = all.filter((p) => !isContinuous(p));
  const possible = separate.filter(([states]) => all.every((p, k) => !isContinuous(p) || !states[k]));
  const fitAt = new Map(possible.map(([states, fit]) => [rowOf(scope, (p) => states[all.indexOf(p)]), fit]));
  /** @type {Map<Fit, number[]>} */
  const groups = new Map([pooled, ...fitAt.values()].map((fit) => [fit, []]));
  const [rest, groupAt] = [groups.get(pooled) ?? [], new Map([...fitAt].map(([row, fit]) => [row, groups.get(fit)]))];
  for (let i = 0; i < count; i++) ((fitAt.size && groupAt.get(rowOf(scope, (p) => columns[p][i]))) || rest).push(i);
  const sums = predictorsOf(pooled).map(() => new Float64Array(count));
  for (const [fit, samples] of groups) {
    predictorsOf(fit).forEach(({ intercept, terms }, k) => {
      for (const i of samples) sums[k][i] = intercept;
      for (const [name, term] of Object.entries(terms)) {
        addTerm(term, columns[parent(name)], positive.includes(name), samples, sums[k]);
      }
    });
  }
  return { groups, sums };
}
