// A continuous variable that, on its own scale, is a sum of lines, curves and levels, plus shaped noise.

const [QUARTILE, FENCE] = [0.7, 12]; // as in curved.py: a tail is not followed far outside both the data and the quartiles

/**
 * The noise is a sinh-arcsinh of T, a normal or a Student variable. `angles` has asinh T at the same
 * quantiles as a standard normal's 0, `step`, 2 `step`, ...
 * @param {number} v @param {StoredRegression} stored @returns {Conditional}
 */
function curvedNode(v, { form, positive, angles, step }) {
  const { skew = 0, tail = 1, degrees = 0, shift = 0, stretch = 1 } = form.noise;
  const { forward, inverse, logSlope } = scaleOf(form.scale);
  const isNormal = !skew && tail === 1 && !degrees;
  /** @param {number} normal */
  const angleAt = (normal) => {
    if (!degrees) return Math.asinh(normal);
    const place = Math.abs(normal) / step;
    const k = Math.min(Math.floor(place), angles.length - 2);
    return Math.sign(normal) * (angles[k] + (place - k) * (angles[k + 1] - angles[k]));
  };
  /** @param {number} u */
  const logShape = (u) => {
    if (isNormal) return -0.5 * u * u;
    const square = Math.sinh(Math.min(Math.abs(tail * Math.asinh(u) - skew), 150)) ** 2;
    const kernel = degrees ? -0.5 * (degrees + 1) * Math.log1p(square / degrees) : -0.5 * square;
    return kernel + 0.5 * Math.log((1 + square) / (1 + u * u));
  };
  const quartiles = [-QUARTILE, 0, QUARTILE].map((base) => shift + stretch * Math.sinh((Math.asinh(base) + skew) / tail));
  const isTame = isNormal && (form.scale.power ?? 1) >= 0;
  const [first, last] = (!isTame && variables[v].entry?.span) || [-Infinity, Infinity];
  return {
    sampler(columns) {
      const { groups, sums } = predicted(v, form.fits, (fit) => [fit.predictor], positive, columns);
      const [centres, spreads] = [sums[0], new Float64Array(sums[0].length)];
      for (const [{ spread }, samples] of groups) for (const i of samples) spreads[i] = spread;
      let [seen, scaled, jacobian] = [NaN, 0, 0];
      return {
        logDensity(i, value) {
          if (value !== seen) [seen, scaled, jacobian] = [value, forward(value), logSlope(value)];
          return logShape(((scaled - centres[i]) / spreads[i] - shift) / stretch) - Math.log(spreads[i]) + jacobian;
        },
        draw(i, _, normal) {
          const noise = shift + stretch * (isNormal ? normal : Math.sinh((angleAt(normal) + skew) / tail));
          const value = inverse(centres[i] + spreads[i] * noise);
          if (value >= first && value <= last) return value;
          const [low, median, high] = quartiles.map((own) => inverse(centres[i] + spreads[i] * own));
          const reach = FENCE * Math.min(median - low, high - median);
          return Math.min(Math.max(value, Math.min(median - reach, first)), Math.max(median + reach, last));
        },
      };
    },
  };
}
