// A continuous variable that is often one value, such as 0: a logistic part for that, and a regression.

/**
 * @param {number} v
 * @param {Omit<StoredRegression, "form"> & {form: {value: number, chance: LogisticForm, rest: RegressionForm}}} stored
 * @returns {Conditional}
 */
function pointMassNode(v, { form, ...shared }) {
  const parts = [logisticNode(v, { ...shared, form: form.chance }), curvedNode(v, { ...shared, form: form.rest })];
  return {
    sampler(columns) {
      const [chance, rest] = parts.map((part) => part.sampler(columns));
      return {
        logDensity: (i, value) =>
          value === form.value ? chance.logDensity(i, 1) : chance.logDensity(i, 0) + rest.logDensity(i, value),
        draw: (i, uniform, normal) => (chance.draw(i, uniform, 0) ? form.value : rest.draw(i, uniform, normal)),
      };
    },
  };
}
