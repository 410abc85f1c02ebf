// Linear Gaussian variables, once their discrete parents are fixed.

import { answerOf, continuousParents, discreteParents, rowOf, sum, variables } from "./network.js";

export const TAIL = 0.05; // on each side of an interval

/** Without the constant that all densities share. @param {number} residual @param {number} variance */
export const logDensity = (residual, variance) => -0.5 * (residual ** 2 / variance + Math.log(variance));

/**
 * Builds the joint Gaussian one variable at a time, parents first, and conditions on each finding as it comes.
 * @param {number[]} members in rising order, with every unknown continuous parent of each
 * @param {Findings} findings @param {(v: number) => number} stateOf
 */
export function conditioned(members, findings, stateOf) {
  const slot = new Map(members.filter((v) => !findings.has(v)).map((v, position) => [v, position]));
  const means = new Float64Array(slot.size);
  const covariance = Array.from(slot, () => new Float64Array(slot.size));
  let count = 0;
  let logLikelihood = 0;
  for (const v of members) {
    const [intercept, sd, ...weights] = variables[v].lines[rowOf(discreteParents[v], stateOf)];
    const shared = new Float64Array(count); // the covariances of v with the unknown variables so far
    let [mean, variance] = [intercept, sd ** 2];
    continuousParents[v].forEach((parent, k) => {
      const own = slot.get(parent) ?? -1;
      mean += weights[k] * (findings.get(parent)?.value ?? means[own]);
      if (own >= 0) for (let i = 0; i < count; i++) shared[i] += weights[k] * covariance[own][i];
    });
    continuousParents[v].forEach((parent, k) => {
      variance += weights[k] * (shared[slot.get(parent) ?? -1] ?? 0);
    });
    const finding = findings.get(v);
    if (finding) {
      logLikelihood += logDensity(finding.value - mean, variance);
      for (let i = 0; i < count; i++) {
        const gain = shared[i] / variance;
        means[i] += gain * (finding.value - mean);
        if (gain) for (let j = 0; j < count; j++) covariance[i][j] -= gain * shared[j];
      }
    } else {
      for (let i = 0; i < count; i++) covariance[i][count] = covariance[count][i] = shared[i];
      means[count] = mean;
      covariance[count][count++] = variance;
    }
  }
  const sds = covariance.map((row, i) => Math.sqrt(Math.max(row[i], Number.MIN_VALUE)));
  return { slot, means, sds, logLikelihood };
}

/** By the series of Marsaglia, "Evaluating the normal distribution" (2004). @param {number} z */
function normalCdf(z) {
  if (!(Math.abs(z) < 8)) return Number(z > 0);
  let total = z;
  for (let term = z, odd = 3; Math.abs(term) > 1e-12 * Math.abs(total); odd += 2) {
    total += term *= (z * z) / odd;
  }
  return 0.5 + (total * Math.exp(-0.5 * z * z)) / Math.sqrt(2 * Math.PI);
}

/** @param {number[]} weights @param {number[]} means @param {number[]} sds */
export function mixture(weights, means, sds) {
  const mean = sum(weights.map((weight, i) => weight * means[i]));
  const sd = Math.sqrt(sum(weights.map((weight, i) => weight * (sds[i] ** 2 + (means[i] - mean) ** 2))));
  /** @param {number} level */
  const quantile = (level) => {
    let x = mean; // by Chebyshev's inequality, the answer is within 5 sd
    for (let step = 2.5 * sd; step > 1e-8 * sd; step /= 2) {
      const below = sum(weights.map((weight, i) => weight * normalCdf((x - means[i]) / sds[i])));
      x += below < level ? step : -step;
    }
    return x;
  };
  return answerOf({ mean, sd, low: quantile(TAIL), high: quantile(1 - TAIL) });
}
