// Each variable given its parents. This is the one place that asks for a variable's kind.

/** @type {Record<Variable["kind"], (v: number) => Conditional>} */
const KINDS = { table: tableNode, regression: regressionNode };

const conditionals = variables.map(({ kind }, v) => KINDS[kind](v));

/** Whether one product of tables gives every answer. */
const isTabular = isDiscreteNetwork && conditionals.every(({ factors }) => factors);
