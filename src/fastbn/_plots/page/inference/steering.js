// Importance sampling that adapts, for findings that blind draws seldom fit.
//
// Each number is drawn as a function of its parents and one standard normal. Short trial runs fit a joint
// Gaussian to the normals of the draws that suit the findings, and the samples then take theirs from it.
// The trials' weights are tempered: Koblents and Míguez, "A population Monte Carlo scheme with transformed
// weights" (2015). Wider parts bound the weights: Hesterberg, "Weighted average importance sampling and
// defensive mixture distributions" (1995).

const MOST_STEERED = 30;
const TRIAL = 1500; // samples
const MOST_TRIALS = 10;
const [BLIND_SHARE, WIDE_SHARE, WIDTH] = [0.1, 0.15, 2.5];

/**
 * The Gaussian mean + root × standard normals. Each row of `root` ends on the diagonal.
 * @typedef {{mean: number[], root: number[][]}} Aim
 */

/**
 * Null if blind draws do well enough.
 * @param {number[]} steered @param {(aim: Aim | null) => {normals: Float64Array[], logWeights: Float64Array}} trial
 */
function aimFor(steered, trial) {
  /** @type {Aim | null} */
  let aim = null;
  for (let round = 0, settled = 0; steered.length && round < MOST_TRIALS && settled < 2; round++) {
    const { normals, logWeights } = trial(aim);
    let [power, weights] = [1, normalised(logWeights, 1)];
    if (!weights || effectiveSize(weights) > 0.4 * TRIAL) break;
    const enough = Math.min(TRIAL / 10, logWeights.filter(Number.isFinite).length / 2);
    while (effectiveSize(weights) < enough && power > 1e-200) weights = normalised(logWeights, (power /= power > 1e-3 ? 2 : 8)) ?? weights;
    settled += Number(power === 1);
    aim = fitted(normals, weights, aim);
  }
  return aim;
}

/** With a little of the former covariance, since the samples are few. @param {Float64Array[]} normals
 * @param {Float64Array} weights @param {Aim | null} former @returns {Aim} */
function fitted(normals, weights, former) {
  /** @param {number[]} a @param {number[]} b @param {number} length */
  const dot = (a, b, length) => sum(a.slice(0, length).map((x, k) => x * b[k]));
  const mean = normals.map((own) => own.reduce((total, z, i) => total + weights[i] * z, 0));
  const kept = normals.length / (normals.length + effectiveSize(weights));
  /** @type {number[][]} */
  const root = [];
  normals.forEach((own, j) => {
    root.push([]);
    for (let k = 0; k <= j; k++) {
      let covariance = 0;
      for (let i = 0; i < own.length; i++) covariance += weights[i] * (own[i] - mean[j]) * (normals[k][i] - mean[k]);
      const before = former ? dot(former.root[j], former.root[k], k + 1) : Number(j === k);
      const rest = 1.1 * (1 - kept) * covariance + kept * before - dot(root[j], root[k], k);
      root[j].push(k < j ? rest / root[k][k] : Math.sqrt(Math.max(rest, 1e-24)));
    }
  });
  return { mean, root };
}

/**
 * So many normals for each steered variable, and the log weights that make up for the aim.
 * @param {number[]} steered @param {Aim | null} aim @param {number} count
 */
function aimedNormals(steered, aim, count) {
  const [normals, logWeights] = [steered.map((v) => normalsOf(v).slice(0, count)), new Float64Array(count)];
  if (!aim) return { normals, logWeights };
  const [{ mean, root }, size] = [aim, steered.length];
  const [blind, wide] = [BLIND_SHARE, WIDE_SHARE].map((share) => Math.round(share * count));
  const volume = sum(root.map((row, j) => Math.log(row[j])));
  const logBlind = Math.log(blind / count);
  const logWide = Math.log(wide / count) - volume - size * Math.log(WIDTH);
  const logNear = Math.log(1 - (blind + wide) / count) - volume;
  const standard = new Float64Array(size);
  for (let i = 0; i < count; i++) {
    let [fromZero, fromMean] = [0, 0];
    for (let j = 0; j < size; j++) {
      const row = root[j];
      let centre = mean[j];
      for (let k = 0; k < j; k++) centre += row[k] * standard[k];
      if (i < blind) standard[j] = (normals[j][i] - centre) / row[j];
      else normals[j][i] = centre + row[j] * (standard[j] = normals[j][i] * (i < blind + wide ? WIDTH : 1));
      fromZero += normals[j][i] ** 2 / 2;
      fromMean += standard[j] ** 2 / 2;
    }
    const [a, b] = [logWide - fromMean / WIDTH ** 2 + fromZero, logNear - fromMean + fromZero];
    const largest = Math.max(logBlind, a, b);
    logWeights[i] = -largest - Math.log(Math.exp(logBlind - largest) + Math.exp(a - largest) + Math.exp(b - largest));
  }
  return { normals, logWeights };
}
