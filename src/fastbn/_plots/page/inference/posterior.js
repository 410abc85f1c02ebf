// Every variable's distribution under some findings: exact where it can be, and otherwise sampled.

/** Findings only shrink a discrete network's tables, so one order serves for all of them. */
const fixedOrder = isTabular
  ? eliminationOrder(factorsOf(everyVariable).map(({ scope }) => scope.filter((v) => axisSizes[v] > 1)))
  : null;

/** @param {number[]} children */
function factorsOf(children) {
  return children.flatMap((v) => conditionals[v].factors ?? []);
}

/** @param {Findings} findings @returns {Posterior | Failure} */
function infer(findings) {
  if (!content.complete) return "too large";
  const answers = exactAnswers(findings);
  if (!answers) return "impossible";
  answers.forEach((answer, v) => (answers[v] = isContinuous(v) ? supported(v, answer) : answer));
  for (const [v, { value }] of findings) answers[v] = certainty(v, value);
  const rest = everyVariable.filter((v) => !answers[v]);
  if (!rest.length) return { answers, samples: 0, effective: 0 };
  const drawn = draw(findings);
  if (!drawn) return "unsampled";
  for (const v of rest) answers[v] = estimate(v, drawn.columns[v], drawn.weights);
  return { answers, samples: SAMPLES, effective: effectiveSize(drawn.weights) };
}

/**
 * With holes where there is no exact answer. Null if the findings are impossible.
 * @param {Findings} findings @returns {Answer[] | null}
 */
function exactAnswers(findings) {
  let { sampled, evidence, wanted } = planFor(findings);
  /** @param {number} v */
  const fixed = (v) => {
    const finding = findings.get(v);
    return finding ? positionOf(v, finding.value) : axisSizes[v] === 1 ? 0 : undefined;
  };
  /** @param {Block} block */
  const gaussians = ({ members, scope }) =>
    Array.from({ length: configurations(scope) }, (_, row) => {
      const states = positionsIn(scope, row);
      return conditioned(members, findings, (v) => fixed(v) ?? states[scope.indexOf(v)]);
    });

  /** A block's scope must stay together in the tree, where its joint posterior is read. */
  const orderNow = () => eliminationOrder([...factors, ...evidence, ...wanted].map(({ scope }) => scope));
  let discrete = everyVariable.filter((v) => !isContinuous(v) && !sampled[v] && !isCut(findings, v));
  let factors = factorsOf(discrete).map((table) => sliced(table, fixed));
  let order = isTabular ? fixedOrder : orderNow();
  if (!order) {
    // What bears on the findings may still be small enough, and the rest is then sampled.
    const bears = bearingOn(findings);
    discrete = discrete.filter((v) => bears[v] || variables[v].parents.every((p) => findings.has(p)));
    factors = factorsOf(discrete).map((table) => sliced(table, fixed));
    wanted = wanted.filter(({ scope }) => !scope.length);
    if (!(order = orderNow())) return [];
  }
  const weighing = evidence.filter(({ scope }) => scope.length);
  for (const { scope } of wanted) factors.push({ scope, values: new Float64Array(configurations(scope)).fill(1) });
  if (weighing.length) factors = factors.map(({ scope, values }) => ({ scope, values: values.map(Math.log) }));
  for (const block of weighing) {
    factors.push({ scope: block.scope, values: Float64Array.from(gaussians(block), (own) => own.logLikelihood) });
  }
  const posterior = calibrate(factors, order, weighing.length > 0);
  if (!posterior) return null;

  /** @type {Answer[]} */
  const answers = [];
  for (const v of discrete.filter((v) => !findings.has(v))) {
    answers[v] = answerOf({ probabilities: variables[v].size === 1 ? [1] : posterior([v]) });
  }
  for (const block of wanted) {
    const [weights, parts] = [posterior(block.scope), gaussians(block)];
    for (const [v, i] of parts[0].slot) {
      answers[v] ??= mixture(parts.map(({ means, sds }, k) => ({ weight: weights[k], mean: means[i], sd: sds[i] })));
    }
  }
  return answers;
}
