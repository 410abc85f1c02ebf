// A continuous variable with a line and normal noise, in each case of its discrete parents.

/**
 * Each of `lines` is the intercept, the sd and the continuous parents' weights.
 * @param {number} v @param {{lines: number[][]}} stored @returns {Conditional}
 */
function regressionNode(v, { lines }) {
  return {
    sampler(columns) {
      const rows = rowsOf(discreteParents[v], columns);
      const inputs = continuousParents[v].map((p) => columns[p]);
      /** @param {number} i */
      const meanOf = (i) => {
        const line = lines[rows[i]];
        let mean = line[0];
        for (let k = 0; k < inputs.length; k++) mean += line[2 + k] * inputs[k][i];
        return mean;
      };
      return {
        logDensity: (i, value) => normalLogDensity(value - meanOf(i), lines[rows[i]][1]),
        draw: (i, _, normal) => meanOf(i) + lines[rows[i]][1] * normal,
      };
    },
    line: (stateOf) => lines[rowOf(discreteParents[v], stateOf)],
    definition(usual) {
      const magnitudes = [1, ...continuousParents[v].map((p) => Math.abs(usual[p].mean) + usual[p].sd)];
      return {
        caption: "It is normal, with a mean that sums these terms:",
        ...casesOf(discreteParents[v]),
        columns: ["intercept", ...continuousParents[v].map((p) => `× ${variables[p].name}`), "sd"],
        cells(row) {
          const [intercept, sd, ...weights] = lines[row];
          // Large terms may nearly cancel, so each has the digits that keep its rounding below the noise.
          const terms = [intercept, ...weights].map((x, k) =>
            amount(x, Math.min(Math.abs(x) / 10, (10 * sd) / magnitudes[k])),
          );
          return [...terms, amount(sd, sd / 10)];
        },
      };
    },
  };
}
