// What drives a target.

/** @param {Question} question @param {Findings} findings */
async function answerGiven({ breathe, target }, findings) {
  await breathe();
  const posterior = infer(findings);
  return typeof posterior === "string" ? null : posterior.answers[target];
}

/** The one number that the advice follows. @param {Answer} answer @param {number} state */
const followed = (answer, state) => answer.probabilities[state] ?? answer.mean;

/** For each finding, how far the answer is from what it would be without that one. @param {Question} question */
async function contributions(question) {
  const { findings, answers, target, state } = question;
  const rows = [];
  for (const v of entered(findings)) {
    const without = await answerGiven(question, withFinding(findings, v, null));
    if (!without) continue;
    const noise = 2 * Math.hypot(answers[target].stderr ?? 0, without.stderr ?? 0);
    rows.push({ v, change: followed(answers[target], state) - followed(without, state), noise });
  }
  return rows.sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
}

/**
 * The range of the answer as each parent is set to each of its states, or across its usual values.
 * @param {Question} question @param {Answer[]} usual
 */
async function swings(question, usual) {
  const { findings, target, state } = question;
  const rows = [];
  for (const v of variables[target].parents) {
    let [low, high] = [Infinity, -Infinity];
    for (const value of isContinuous(v) ? valuesToTry(v, usual[v], target) : variables[v].states.keys()) {
      const answer = await answerGiven(question, withFinding(findings, v, { value, set: true }));
      if (!answer) continue;
      low = Math.min(low, followed(answer, state));
      high = Math.max(high, followed(answer, state));
    }
    if (low <= high) rows.push({ v, low, high });
  }
  return rows.sort((a, b) => b.high - b.low - (a.high - a.low));
}

/** Only a line is sure to have its extremes at the ends. @param {number} v @param {Answer} usual @param {number} child */
function valuesToTry(v, { low, high, sd }, child) {
  const { cuts } = variables[v];
  if (conditionals[child].line) return [low, high];
  if (conditionals[child].factors && cuts.length) return [...cuts, Math.max(high, cuts[cuts.length - 1] + sd)];
  return [0, ...OCTILES, 1].map((share) => low + share * (high - low));
}
