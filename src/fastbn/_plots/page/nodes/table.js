// A discrete variable with a probability for each of its states, in each case of its parents.

/**
 * `table` has an axis for each parent, then its own.
 * @param {number} v @param {{table: number[]}} stored @returns {Conditional}
 */
function tableNode(v, { table }) {
  const { parents, states, size } = variables[v];
  return {
    sampler(columns) {
      const rows = rowsOf(parents, columns);
      return {
        logDensity: (i, state) => Math.log(table[rows[i] * size + state]),
        draw(i, uniform) {
          let state = 0;
          for (let left = uniform(); state < size - 1 && (left -= table[rows[i] * size + state]) > 0;) state++;
          return state;
        },
      };
    },
    factors: [{ scope: [...parents, v], values: table }],
    definition: () => ({
      caption: `The probability of each state${parents.length ? ", for each case of its parents" : ""}:`,
      ...casesOf(parents),
      columns: states,
      cells: (row) => table.slice(row * size, (row + 1) * size).map(chanceText),
    }),
  };
}
