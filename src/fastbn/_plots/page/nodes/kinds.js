// Each variable given its parents. This is the one place that asks for a variable's kind.

/** @type {Record<string, (v: number, stored: any) => Conditional>} */
const KINDS = {
  table: tableNode,
  regression: regressionNode,
  noisy_max: noisyMaxNode,
  curved: curvedNode,
  logistic: logisticNode,
  point_mass: pointMassNode,
};

/** Empty if the tables are too large for the page. */
const conditionals = variables.flatMap(({ conditional: own }, v) => (own ? KINDS[own.kind](v, own) : []));

/** Whether one product of tables gives every answer. */
const isTabular = content.complete && isDiscreteNetwork && conditionals.every(({ factors }) => factors);
