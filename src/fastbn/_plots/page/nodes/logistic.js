// A discrete variable whose log odds are sums of lines, curves and levels. A rare state has a fixed chance.

/** @param {number} v @param {{form: LogisticForm, positive: string[]}} stored @returns {Conditional} */
function logisticNode(v, { form: { states, rare, fits }, positive }) {
  const common = 1 - sum(rare);
  return {
    sampler(columns) {
      const { sums } = predicted(v, fits, (fit) => fit, positive, columns);
      const odds = new Float64Array(states.length);
      /** Fills `odds` with the logs of the shares of `states`, in one sample. @param {number} i */
      const fill = (i) => {
        let [largest, total] = [(odds[0] = 0), 0];
        for (let k = 1; k < odds.length; k++) largest = Math.max(largest, (odds[k] = sums[k - 1][i]));
        for (let k = 0; k < odds.length; k++) total += Math.exp(odds[k] - largest);
        const scale = largest + Math.log(total / common);
        for (let k = 0; k < odds.length; k++) odds[k] -= scale;
      };
      return {
        logDensity: (i, state) => (states.includes(state) ? (fill(i), odds[states.indexOf(state)]) : Math.log(rare[state])),
        draw(i, uniform) {
          let left = uniform();
          for (let state = 0; state < rare.length; state++) if ((left -= rare[state]) < 0) return state;
          fill(i);
          let k = 0;
          while (k < odds.length - 1 && (left -= Math.exp(odds[k])) > 0) k++;
          return states[k];
        },
      };
    },
  };
}
