// The network in the page, and what every method of inference asks of it.

/** @type {Content} */
const content = JSON.parse(document.getElementById("content")?.textContent ?? "");
const { variables, edges } = content;
const everyVariable = [...variables.keys()];

/** @param {number} v */
const isContinuous = (v) => variables[v].states.length === 0;
const isDiscreteNetwork = !everyVariable.some(isContinuous);

/** @param {number} v */
const isLagged = (v) => variables[v].start !== null;

/** Whether its own table plays no part. @param {Findings} findings @param {number} v */
const isCut = (findings, v) => findings.get(v)?.set === true || isLagged(v);

/** @param {Iterable<number>} values */
function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** The length of each variable's axis. A conditional may append hidden variables, for its factors. */
const axisSizes = variables.map(({ size }) => size);

/** @param {number[]} scope */
const configurations = (scope) => scope.reduce((count, v) => count * axisSizes[v], 1);

/**
 * A value's position on the variable's axis: a state is its own, and a number finds its bin.
 * @param {number} v @param {number} value
 */
function positionOf(v, value) {
  return isContinuous(v) ? binOf(variables[v].cuts, value) : value;
}

/** @param {number[]} cuts @param {number} value */
function binOf(cuts, value) {
  let bin = 0;
  while (bin < cuts.length && cuts[bin] < value) bin++;
  return bin;
}

/**
 * The row of a table, or the line of a regression, that these values of `scope` pick.
 * @param {number[]} scope @param {(v: number) => number} valueOf
 */
function rowOf(scope, valueOf) {
  let row = 0;
  for (const v of scope) row = row * variables[v].size + positionOf(v, valueOf(v));
  return row;
}

/** The inverse of `rowOf`. @param {number[]} scope @param {number} row */
function positionsIn(scope, row) {
  const positions = scope.map(() => 0);
  for (let axis = scope.length - 1; axis >= 0; axis--) {
    positions[axis] = row % variables[scope[axis]].size;
    row = Math.floor(row / variables[scope[axis]].size);
  }
  return positions;
}

const discreteParents = variables.map(({ parents }) => parents.filter((p) => !isContinuous(p)));
const continuousParents = variables.map(({ parents }) => parents.filter(isContinuous));

/** @param {Partial<Answer>} fields @returns {Answer} */
const answerOf = (fields) => ({
  probabilities: [],
  normals: [],
  draws: [],
  mean: 0,
  sd: 0,
  low: 0,
  high: 0,
  stderr: null,
  ...fields,
});

/** @param {number} v @param {number} value */
function certainty(v, value) {
  if (isContinuous(v)) return answerOf({ mean: value, low: value, high: value });
  return answerOf({ probabilities: variables[v].states.map((_, state) => Number(state === value)) });
}

/** A copy with one finding changed. @param {Findings} findings @param {number} v @param {Finding | null} finding */
function withFinding(findings, v, finding) {
  const copy = new Map(findings);
  const { start } = variables[v];
  if (finding) copy.set(v, finding);
  else if (start !== null) copy.set(v, { value: start, set: false });
  else copy.delete(v);
  return copy;
}

/** Nothing known but the lagged variables, which the network holds no distribution for. @type {Findings} */
const noFindings = everyVariable
  .filter(isLagged)
  .reduce((findings, v) => withFinding(findings, v, null), new Map());

/** The variables that the reader has changed from `noFindings`. @param {Findings} findings */
const entered = (findings) =>
  [...findings].filter(([v, { value, text }]) => text || value !== variables[v].start).map(([v]) => v);
