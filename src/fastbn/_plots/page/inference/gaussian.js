// Linear Gaussian variables, once their discrete parents are fixed.

const TAIL = 0.05; // on each side of an interval

/** Without the constant that all densities share. @param {number} residual @param {number} sd */
const normalLogDensity = (residual, sd) => -0.5 * (residual / sd) ** 2 - Math.log(sd);

/**
 * Builds the joint Gaussian one variable at a time, parents first, and conditions on each finding as it comes.
 *
 * The unknown variable in slot i is means[i] plus the sum of root[j][i] * z[j] over j <= i, for independent
 * standard normals z. Covariances would lose the gap between near copies, so a finding rotates this square
 * root instead. See Carlson, "Fast triangular formulation of the square root filter" (1973).
 * @param {number[]} members in rising order, with every unknown continuous parent of each
 * @param {Findings} findings @param {(v: number) => number} stateOf
 */
function conditioned(members, findings, stateOf) {
  const slot = new Map(members.filter((v) => !findings.has(v)).map((v, position) => [v, position]));
  const means = new Float64Array(slot.size);
  const root = Array.from(slot, () => new Float64Array(slot.size));
  let count = 0;
  let logLikelihood = 0;
  for (const v of members) {
    let [mean, sd, ...weights] = /** @type {number[]} */ (conditionals[v].line?.(stateOf));
    const loadings = new Float64Array(count);
    continuousParents[v].forEach((parent, k) => {
      const own = slot.get(parent) ?? -1;
      mean += weights[k] * (findings.get(parent)?.value ?? means[own]);
      for (let j = 0; j <= own; j++) loadings[j] += weights[k] * root[j][own];
    });
    const finding = findings.get(v);
    if (!finding) {
      for (let j = 0; j < count; j++) root[j][count] = loadings[j];
      means[count] = mean;
      root[count][count++] = sd;
      continue;
    }
    // Gather all that the finding depends on into one normal, which the finding then fixes.
    const gains = new Float64Array(count);
    for (let j = count - 1; j >= 0; j--) {
      if (!loadings[j]) continue;
      const [wider, column] = [Math.hypot(sd, loadings[j]), root[j]];
      const [cos, sin] = [sd / wider, loadings[j] / wider];
      for (let i = j; i < count; i++) {
        const gain = gains[i];
        gains[i] = cos * gain + sin * column[i];
        column[i] = cos * column[i] - sin * gain;
      }
      sd = wider;
    }
    logLikelihood += normalLogDensity(finding.value - mean, sd);
    for (let i = 0; i < count; i++) means[i] += gains[i] * ((finding.value - mean) / sd);
  }
  const variances = new Float64Array(slot.size);
  root.forEach((column, j) => {
    for (let i = j; i < count; i++) variances[i] += column[i] ** 2;
  });
  return { slot, means, root, sds: variances.map(Math.sqrt), logLikelihood };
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

/** @param {Normal[]} all */
function mixture(all) {
  const normals = all.filter(({ weight }) => weight > 0);
  const [low, high] = [TAIL, 1 - TAIL].map((level) => mixtureQuantile(normals, level));
  return answerOf({ normals, ...mixtureMoments(normals), low, high });
}

/** @param {Normal[]} normals */
function mixtureMoments(normals) {
  const origin = normals[0].mean; // the weights' rounding must not scale a timestamp
  const mean = origin + sum(normals.map((n) => n.weight * (n.mean - origin)));
  return { mean, sd: Math.sqrt(sum(normals.map((n) => n.weight * (n.sd ** 2 + (n.mean - mean) ** 2)))) };
}

/** @param {Normal[]} normals @param {number} level */
function mixtureQuantile(normals, level) {
  const { mean, sd } = mixtureMoments(normals);
  const finest = 1e-10 * Math.max(1e-6 * sd, Math.min(...normals.map((n) => n.sd)));
  let x = 0; // from the mean. Chebyshev's inequality bounds it.
  for (let step = sd / Math.sqrt(Math.min(level, 1 - level)) / 2; step > finest; step /= 2) {
    const below = sum(normals.map((n) => n.weight * normalCdf((mean - n.mean + x) / n.sd)));
    x += below < level ? step : -step;
  }
  return mean + x;
}
