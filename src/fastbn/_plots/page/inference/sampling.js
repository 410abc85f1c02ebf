// Likelihood weighting (Fung and Chang 1989; Shachter and Peot 1989), for what has no exact answer.

import { TAIL, logDensity } from "./gaussian.js";
import {
  answerOf,
  continuousParents,
  discreteParents,
  isContinuous,
  isCut,
  positionOf,
  sum,
  variables,
} from "./network.js";

export const SAMPLES = Math.round(Math.min(50_000, Math.max(2_000, 2_000_000 / variables.length)));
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
export function draw(findings) {
  const uniform = uniforms();
  const columns = variables.map((_, v) => new Float64Array(SAMPLES).fill(findings.get(v)?.value ?? 0));
  const logWeights = new Float64Array(SAMPLES);
  variables.forEach(({ parents, size, table, lines }, v) => {
    const [finding, column] = [findings.get(v), columns[v]];
    if (isCut(findings, v)) return;
    const rows = rowsOf(isContinuous(v) ? discreteParents[v] : parents, columns);
    if (isContinuous(v)) {
      const inputs = continuousParents[v].map((p) => columns[p]);
      for (let i = 0; i < SAMPLES; i++) {
        const line = lines[rows[i]];
        let mean = line[0];
        for (let k = 0; k < inputs.length; k++) mean += line[2 + k] * inputs[k][i];
        if (finding) logWeights[i] += logDensity(finding.value - mean, line[1] ** 2);
        else column[i] = mean + line[1] * standardNormal(uniform);
      }
    } else if (finding) {
      for (let i = 0; i < SAMPLES; i++) logWeights[i] += Math.log(table[rows[i] * size + finding.value]);
    } else {
      for (let i = 0; i < SAMPLES; i++) {
        let state = 0;
        for (let left = uniform(); state < size - 1 && (left -= table[rows[i] * size + state]) > 0;) state++;
        column[i] = state;
      }
    }
  });
  const largest = logWeights.reduce((a, b) => Math.max(a, b));
  if (!Number.isFinite(largest)) return null;
  const weights = logWeights.map((logWeight) => Math.exp(logWeight - largest));
  const total = sum(weights);
  return { columns, weights: weights.map((weight) => weight / total) };
}

/** `rowOf` for every sample. @param {number[]} scope @param {Float64Array[]} columns */
function rowsOf(scope, columns) {
  const rows = new Int32Array(SAMPLES);
  for (const v of scope) {
    const [{ size }, column] = [variables[v], columns[v]];
    for (let i = 0; i < SAMPLES; i++) rows[i] = rows[i] * size + positionOf(v, column[i]);
  }
  return rows;
}

/** By Box and Muller's transform. @param {() => number} uniform */
const standardNormal = (uniform) => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());

/** How many samples of equal weight these are worth. @param {Float64Array} weights */
export const effectiveSize = (weights) => 1 / weights.reduce((total, weight) => total + weight ** 2, 0);

/** @param {Float64Array} column @param {Float64Array} weights */
function moments(column, weights) {
  let [mean, variance, error] = [0, 0, 0];
  for (let i = 0; i < SAMPLES; i++) mean += weights[i] * column[i];
  for (let i = 0; i < SAMPLES; i++) {
    const term = weights[i] * (column[i] - mean) ** 2;
    variance += term;
    error += weights[i] * term;
  }
  return { mean, sd: Math.sqrt(variance), stderr: Math.sqrt(error) };
}

/** @param {Float64Array} column @param {Float64Array} weights @param {number[]} levels */
export function quantiles(column, weights, levels) {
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
export function estimate(v, column, weights) {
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
  return answerOf({ probabilities, stderr: Math.sqrt(Math.max(0, ...variances)) });
}
