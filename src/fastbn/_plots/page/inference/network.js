// The network in the page, and what every method of inference asks of it.

/** @type {Content} */
export const content = JSON.parse(document.getElementById("content")?.textContent ?? "");
export const { variables, edges } = content;
export const everyVariable = [...variables.keys()];

/** @param {number} v */
export const isContinuous = (v) => variables[v].states.length === 0;
export const isDiscreteNetwork = !everyVariable.some(isContinuous);

/** @param {number} v */
export const isLagged = (v) => variables[v].start !== null;

/** Whether its own table plays no part. @param {Findings} findings @param {number} v */
export const isCut = (findings, v) => findings.get(v)?.set === true || isLagged(v);

/** @param {Iterable<number>} values */
export function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** @param {number[]} scope */
export const configurations = (scope) => scope.reduce((count, v) => count * variables[v].size, 1);

/**
 * A value's position on the variable's axis: a state is its own, and a number finds its bin.
 * @param {number} v @param {number} value
 */
export function positionOf(v, value) {
  if (!isContinuous(v)) return value;
  const { cuts } = variables[v];
  let bin = 0;
  while (bin < cuts.length && cuts[bin] < value) bin++;
  return bin;
}

/**
 * The row of a table, or the line of a regression, that these values of `scope` pick.
 * @param {number[]} scope @param {(v: number) => number} valueOf
 */
export function rowOf(scope, valueOf) {
  let row = 0;
  for (const v of scope) row = row * variables[v].size + positionOf(v, valueOf(v));
  return row;
}

/** The inverse of `rowOf`. @param {number[]} scope @param {number} row */
export function positionsIn(scope, row) {
  const positions = scope.map(() => 0);
  for (let axis = scope.length - 1; axis >= 0; axis--) {
    positions[axis] = row % variables[scope[axis]].size;
    row = Math.floor(row / variables[scope[axis]].size);
  }
  return positions;
}

export const discreteParents = variables.map(({ parents }) => parents.filter((p) => !isContinuous(p)));
export const continuousParents = variables.map(({ parents }) => parents.filter(isContinuous));

/** @param {Partial<Answer>} fields @returns {Answer} */
export const answerOf = (fields) => ({
  probabilities: [],
  mean: 0,
  sd: 0,
  low: 0,
  high: 0,
  stderr: null,
  ...fields,
});

/** @param {number} v @param {number} value */
export function certainty(v, value) {
  if (isContinuous(v)) return answerOf({ mean: value, low: value, high: value });
  return answerOf({ probabilities: variables[v].states.map((_, state) => Number(state === value)) });
}

/** A copy with one finding changed. @param {Findings} findings @param {number} v @param {Finding | null} finding */
export function withFinding(findings, v, finding) {
  const copy = new Map(findings);
  const { start } = variables[v];
  if (finding) copy.set(v, finding);
  else if (start !== null) copy.set(v, { value: start, set: false });
  else copy.delete(v);
  return copy;
}

/** Nothing known but the lagged variables, which the network holds no distribution for. @type {Findings} */
export const noFindings = everyVariable
  .filter(isLagged)
  .reduce((findings, v) => withFinding(findings, v, null), new Map());

/** The variables that the reader has changed from `noFindings`. @param {Findings} findings */
export const entered = (findings) =>
  [...findings.keys()].filter((v) => findings.get(v)?.value !== variables[v].start);
