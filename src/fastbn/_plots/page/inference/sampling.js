// Likelihood weighting (Fung and Chang 1989; Shachter and Peot 1989), for what has no exact answer.

/** A curve costs about as much as three variables, and a logistic node one for each state. */
const WORK = sum(
  conditionals.map(({ line, factors }, v) =>
    line || factors ? 1 : 1 + variables[v].states.length + 3 * continuousParents[v].length + discreteParents[v].length,
  ),
);
const SAMPLES = Math.round(Math.min(50_000, Math.max(2_000, 2_000_000 / WORK)));
const MOST_DRAWS = 10_000; // of equal weight, that quantiles and densities are read from

/** Uniform in (0, 1), and the same on every call: Marsaglia's xorshift128, "Xorshift RNGs" (2003). */
function uniforms(seed = 123456789) {
  const state = Uint32Array.of(seed, 362436069, 521288629, 88675123);
  return () => {
    const mixed = state[0] ^ (state[0] << 11);
    state[0] = state[1];
    state[1] = state[2];
    state[2] = state[3];
    state[3] ^= (state[3] >>> 19) ^ mixed ^ (mixed >>> 8);
    return (state[3] + 0.5) / 2 ** 32;
  };
}

/** A standard normal for each number in each sample. They are drawn once, in the order of the variables. */
const normalsOf = (() => {
  /** @type {Float64Array[] | undefined} */
  let all;
  /** @param {number} v */
  return (v) => {
    const uniform = uniforms(20031);
    all ??= everyVariable.map((u) => new Float64Array(isContinuous(u) ? SAMPLES : 0).map(() => standardNormal(uniform)));
    return all[v];
  };
})();

/**
 * A column of values for each variable, and weights that sum to 1. Null if no sample fits the findings.
 * @param {Findings} findings
 */
function draw(findings) {
  const [{ guides }, bears] = [planFor(findings), bearingOn(findings)];
  const guided = new Set(guides.flatMap((block) => block.members));
  const steered = everyVariable
    .filter((v) => bears[v] && isContinuous(v) && !findings.has(v) && !guided.has(v))
    .slice(-MOST_STEERED);
  /** @param {Aim | null} aim @param {number} count @param {boolean[]} needed */
  const run = (aim, count, needed) => {
    const { normals, logWeights } = aimedNormals(steered, aim, count);
    const columns = forward(findings, guides, needed, (v) => normals[steered.indexOf(v)] ?? normalsOf(v), logWeights);
    return { normals, logWeights, columns };
  };
  const aim = aimFor(steered, (own) => run(own, TRIAL, bears));
  const { columns, logWeights } = run(aim, SAMPLES, variables.map(() => true));
  const weights = normalised(logWeights, 1);
  return weights && { columns, weights };
}

/** The weights to this power, as shares. Null if all are 0. @param {Float64Array} logWeights @param {number} power */
function normalised(logWeights, power) {
  const largest = logWeights.reduce((a, b) => (b > a ? b : a), -Infinity);
  if (!Number.isFinite(largest)) return null;
  const weights = logWeights.map((logWeight) => Math.exp(power * (logWeight - largest)) || 0);
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

/**
 * Draws the `needed` variables, and adds the findings' log likelihood to each sample's weight.
 * @param {Findings} findings @param {Block[]} guides @param {boolean[]} needed
 * @param {(v: number) => Float64Array} normalsFor @param {Float64Array} logWeights
 */
function forward(findings, guides, needed, normalsFor, logWeights) {
  const [uniform, count] = [uniforms(), logWeights.length];
  const columns = variables.map((_, v) => new Float64Array(count).fill(findings.get(v)?.value ?? 0));
  const done = variables.map((_, v) => isCut(findings, v) || !needed[v]);
  /** @param {number} v */
  const isReady = (v) => variables[v].parents.every((p) => done[p] || findings.has(p));
  /** @param {number} v */
  const drawOne = (v) => {
    const [finding, column, sampler] = [findings.get(v), columns[v], conditionals[v].sampler(columns)];
    const normals = normalsFor(v);
    if (finding) for (let i = 0; i < count; i++) logWeights[i] += sampler.logDensity(i, finding.value);
    else for (let i = 0; i < count; i++) column[i] = sampler.draw(i, uniform, normals.length ? normals[i] : 0);
    done[v] = true;
  };
  // Blind draws of a number seldom fit a finding on its near copy. So each block waits for its scope, and
  // is drawn whole. One whose scope waits for it in turn is left to the plain method.
  const waiting = new Set(guides);
  for (;;) {
    const held = new Set([...waiting].flatMap((block) => block.members));
    for (const v of everyVariable) if (!done[v] && !held.has(v) && isReady(v)) drawOne(v);
    if (!waiting.size) break;
    const ready = [...waiting].filter(({ scope }) => scope.every((v) => done[v]));
    for (const block of ready) {
      drawBlock(block, findings, columns, logWeights, uniform);
      for (const v of block.members) done[v] = true;
    }
    for (const block of ready.length ? ready : [...waiting].slice(0, 1)) waiting.delete(block);
  }
  return columns;
}

/**
 * Draws from the block's posterior in each sample's case of its scope, and weighs by its findings' likelihood.
 * @param {Block} block @param {Findings} findings @param {Float64Array[]} columns
 * @param {Float64Array} logWeights @param {() => number} uniform
 */
function drawBlock({ members, scope }, findings, columns, logWeights, uniform) {
  const unknown = members.filter((v) => !findings.has(v)).map((v) => columns[v]);
  const values = new Float64Array(unknown.length);
  /** @type {ReturnType<typeof conditioned>[]} */
  const gaussians = [];
  rowsOf(scope, columns).forEach((row, i) => {
    const { means, root, logLikelihood } = (gaussians[row] ??= conditioned(members, findings, (v) => columns[v][i]));
    values.fill(0);
    for (let j = 0; j < values.length; j++) {
      const [z, column] = [standardNormal(uniform), root[j]];
      for (let k = j; k < values.length; k++) values[k] += z * column[k];
      unknown[j][i] = means[j] + values[j];
    }
    logWeights[i] += logLikelihood;
  });
}

/** `rowOf` for every sample. @param {number[]} scope @param {Float64Array[]} columns */
function rowsOf(scope, columns) {
  const rows = new Int32Array(columns[0].length);
  for (const v of scope) {
    const { size, cuts } = variables[v];
    const positions = isContinuous(v) ? columns[v].map((x) => binOf(cuts, x)) : columns[v];
    for (let i = 0; i < rows.length; i++) rows[i] = rows[i] * size + positions[i];
  }
  return rows;
}

/** By Box and Muller's transform. @param {() => number} uniform */
const standardNormal = (uniform) => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());

/** How many samples of equal weight these are worth. @param {Float64Array} weights */
const effectiveSize = (weights) => 1 / weights.reduce((total, weight) => total + weight ** 2, 0);

/** @param {Float64Array} column @param {Float64Array} weights */
function moments(column, weights) {
  let [mean, variance, error] = [0, 0, 0];
  for (let i = 0; i < SAMPLES; i++) mean += weights[i] * (column[i] - column[0]);
  mean += column[0];
  for (let i = 0; i < SAMPLES; i++) {
    const term = weights[i] * (column[i] - mean) ** 2;
    variance += term;
    error += weights[i] * term;
  }
  return { mean, sd: Math.sqrt(variance), stderr: Math.sqrt(error) };
}

/** Of equal weight, by systematic resampling. @param {Float64Array} column @param {Float64Array} weights */
function sortedDraws(column, weights) {
  const draws = new Float64Array(Math.min(SAMPLES, MOST_DRAWS));
  for (let k = 0, i = 0, total = weights[0]; k < draws.length; k++) {
    while (total < (k + 0.5) / draws.length) total += weights[++i];
    draws[k] = column[i];
  }
  return draws.sort();
}

/** @param {number} v @param {Float64Array} column @param {Float64Array} weights */
function estimate(v, column, weights) {
  if (isContinuous(v)) {
    const values = variables[v].support.least === null ? column : column.map((x) => floored(v, x));
    const draws = sortedDraws(values, weights);
    const [low, high] = [TAIL, 1 - TAIL].map((level) => nearest(v, draws[Math.floor(level * draws.length)]));
    return answerOf({ ...moments(values, weights), draws, low, high });
  }
  const probabilities = variables[v].states.map(() => 0);
  const squares = [...probabilities];
  column.forEach((state, i) => {
    probabilities[state] += weights[i];
    squares[state] += weights[i] ** 2;
  });
  const all = sum(squares);
  const variances = probabilities.map((p, s) => squares[s] * (1 - p) ** 2 + (all - squares[s]) * p ** 2);
  // A state that was never drawn may still be worth about one sample.
  return answerOf({ probabilities, stderr: Math.sqrt(Math.max(all ** 2, ...variances)) });
}
