// The values that a number can take. Inference is over the whole line, and its answers are then moved to these.

/** @param {number} v @param {number} x */
function floored(v, x) {
  const { least, atom } = variables[v].support;
  return least !== null && x < least && x !== atom ? least : x;
}

/** @param {number} v @param {number} x */
const nearest = (v, x) => (variables[v].support.whole ? Math.round(floored(v, x)) : floored(v, x));

/** An exact answer, with what lay below the support at its end. @param {number} v @param {Answer} answer @returns {Answer} */
function supported(v, answer) {
  const [low, high] = [answer.low, answer.high].map((x) => nearest(v, x));
  const { least } = variables[v].support;
  if (least === null || answer.normals.every((n) => n.mean - least > 7 * n.sd)) return { ...answer, low, high };
  let [first, second] = [0, 0];
  for (const { weight, mean, sd } of answer.normals) {
    const z = (mean - least) / sd;
    const [above, density] = [normalCdf(z), Math.exp(-0.5 * z * z) / Math.sqrt(2 * Math.PI)];
    first += weight * sd * Math.max(z * above + density, 0);
    second += weight * sd * sd * ((z * z + 1) * above + z * density);
  }
  return { ...answer, low, high, mean: least + first, sd: Math.sqrt(Math.max(second - first ** 2, 0)) };
}

/** The chance of x or less, for a number that is not known. @param {number} v @param {Answer} answer @param {number} x */
function chanceUpTo(v, { normals, draws }, x) {
  if (!draws.length) return floored(v, x) > x ? 0 : sum(normals.map((n) => n.weight * normalCdf((x - n.mean) / n.sd)));
  let [low, high] = [0, draws.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (draws[middle] <= x) low = middle + 1;
    else high = middle;
  }
  return low / draws.length;
}

/** An sd that a few far draws cannot inflate: it sets the digits that are shown. @param {Answer} answer */
const spreadOf = ({ sd, low, high }) => Math.min(sd, high - low || sd);
