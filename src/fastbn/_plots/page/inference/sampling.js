// Likelihood weighting (Fung and Chang 1989; Shachter and Peot 1989), for what has no exact answer.

const SAMPLES = Math.round(Math.min(50_000, Math.max(2_000, 2_000_000 / variables.length)));
const SLICES = 2000; // of the histogram that quantiles are read from

/** Uniform in (0, 1), and the same on every call: Marsaglia's xorshift128, "Xorshift RNGs" (2003). */
function uniforms() {
  const state = Uint32Array.of(123456789, 362436069, 521288629, 88675123);
  return () => {
    const mixed = state[0] ^ (state[0] << 11);
    state[0] = state[1];
    state[1] = state[2];
    state[2] = state[3];
    state[3] ^= (state[3] >>> 19) ^ mixed ^ (mixed >>> 8);
    return (state[3] + 0.5) / 2 ** 32;
  };
}

/**
 * A column of values for each variable, and weights that sum to 1. Null if no sample fits the findings.
 * @param {Findings} findings
 */
function draw(findings) {
  const uniform = uniforms();
  const columns = variables.map((_, v) => new Float64Array(SAMPLES).fill(findings.get(v)?.value ?? 0));
  const logWeights = new Float64Array(SAMPLES);
  const done = variables.map((_, v) => isCut(findings, v));
  /** @param {number} v */
  const isReady = (v) => variables[v].parents.every((p) => done[p] || findings.has(p));
  /** @param {number} v */
  const drawOne = (v) => {
    const [finding, column, sampler] = [findings.get(v), columns[v], conditionals[v].sampler(columns)];
    if (finding) for (let i = 0; i < SAMPLES; i++) logWeights[i] += sampler.logDensity(i, finding.value);
    else for (let i = 0; i < SAMPLES; i++) column[i] = sampler.draw(i, uniform);
    done[v] = true;
  };
  // Blind draws of a number seldom fit a finding on its near copy. So each block waits for its scope, and
  // is drawn whole. One whose scope waits for it in turn is left to the plain method.
  const waiting = new Set(planFor(findings).guides);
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
  const largest = logWeights.reduce((a, b) => Math.max(a, b));
  if (!Number.isFinite(largest)) return null;
  const weights = logWeights.map((logWeight) => Math.exp(logWeight - largest));
  const total = sum(weights);
  return { columns, weights: weights.map((weight) => weight / total) };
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
  const rows = new Int32Array(SAMPLES);
  for (const v of scope) {
    const { size, cuts } = variables[v];
    const positions = isContinuous(v) ? columns[v].map((x) => binOf(cuts, x)) : columns[v];
    for (let i = 0; i < SAMPLES; i++) rows[i] = rows[i] * size + positions[i];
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

/** @param {Float64Array} column @param {Float64Array} weights @param {number[]} levels */
function quantiles(column, weights, levels) {
  const { mean, sd } = moments(column, weights);
  const [low, width] = [mean - 5 * sd, (10 * sd) / SLICES];
  const slices = new Float64Array(SLICES);
  column.forEach((x, i) => {
    slices[Math.max(0, Math.min(SLICES - 1, Math.floor((x - low) / width) || 0))] += weights[i];
  });
  return levels.map((level) => {
    let below = 0;
    return low + width * (slices.findIndex((mass) => (below += mass) >= level) + 0.5);
  });
}

/** @param {number} v @param {Float64Array} column @param {Float64Array} weights */
function estimate(v, column, weights) {
  if (isContinuous(v)) {
    const [low, high] = quantiles(column, weights, [TAIL, 1 - TAIL]);
    return answerOf({ ...moments(column, weights), low, high });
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
