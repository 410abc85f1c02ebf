// A discrete variable that takes the highest of the states that its parents and a leak each bring about.
// See Díez, "Parameter adjustment in Bayes networks: the generalized noisy OR-gate" (1993).

/**
 * `rising` lists the states from the lowest up. `leak`, and `alone[k][case]` for each parent k, are
 * distributions over the states.
 * @param {number} v @param {{rising: number[], leak: number[], alone: number[][][]}} stored
 * @returns {Conditional}
 */
function noisyMaxNode(v, { rising, leak, alone }) {
  const { parents, states, size } = variables[v];
  const ranks = states.map((_, state) => rising.indexOf(state));
  /** The chance of each rank or a lower one. @param {number[]} chances */
  const cumulative = (chances) => {
    let total = 0;
    return rising.map((state) => (total += chances[state]));
  };
  /** For each highest state so far, the distribution of the highest after one more cause. @param {number[]} chances */
  const raised = (chances) => {
    const atMost = cumulative(chances);
    return ranks.flatMap((before) =>
      ranks.map((after, state) => (after < before ? 0 : after === before ? atMost[after] : chances[state])),
    );
  };
  // A chain of hidden running maxima stands for the whole table (Heckerman, "Causal independence for
  // knowledge acquisition and inference", 1993).
  const chain = [...parents.map(() => axisSizes.push(size) - 1), v];
  const links = parents.map((p, k) => ({ scope: [p, chain[k], chain[k + 1]], values: alone[k].flatMap(raised) }));
  return {
    factors: [{ scope: [chain[0]], values: leak }, ...links],
    sampler(columns) {
      const atMost = cumulative(leak).map((p) => new Float64Array(SAMPLES).fill(p));
      parents.forEach((p, k) => {
        const [rows, own] = [rowsOf([p], columns), alone[k].flatMap(cumulative)];
        for (let rank = 0; rank < size - 1; rank++) {
          const column = atMost[rank];
          for (let i = 0; i < SAMPLES; i++) column[i] *= own[rows[i] * size + rank];
        }
      });
      return {
        logDensity: (i, state) =>
          Math.log(Math.max(0, atMost[ranks[state]][i] - (atMost[ranks[state] - 1]?.[i] ?? 0))),
        draw(i, uniform) {
          let rank = 0;
          for (const share = uniform(); rank < size - 1 && atMost[rank][i] < share; ) rank++;
          return rising[rank];
        },
      };
    },
    definition() {
      const causes = parents.flatMap((p, k) =>
        alone[k].map((chances, position) => ({ labels: [variables[p].name, axisLabel(p, position)], chances })),
      );
      const rows = [
        ...causes.filter(({ chances }) => chances[rising[0]] < 1),
        { labels: ["all else", "(the leak)"], chances: leak },
      ];
      return {
        caption: "Each cause acts on its own, with these chances, and the outcome furthest to the right prevails:",
        rows: rows.length,
        heads: ["cause", "state"],
        labels: (row) => rows[row].labels,
        columns: rising.map((state) => states[state]),
        cells: (row) => rising.map((state) => chanceText(rows[row].chances[state])),
      };
    },
  };
}
