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
  if (!content.complete || (isTabular && !fixedOrder)) return "too large";
  const answers = exactAnswers(findings);
  if (!answers) return "impossible";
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
  const { sampled, evidence, wanted } = planFor(findings);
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

  const discrete = everyVariable.filter((v) => !isContinuous(v) && !sampled[v] && !isCut(findings, v));
  const factors = factorsOf(discrete).map((table) => sliced(table, fixed));
  for (const block of evidence.filter(({ scope }) => scope.length)) {
    const logs = Float64Array.from(gaussians(block), (gaussian) => gaussian.logLikelihood);
    const largest = Math.max(...logs);
    // A density is never 0, so a far value must not make the only possible configuration look impossible.
    factors.push({
      scope: block.scope,
      values: logs.map((log) => Math.max(Math.exp(log - largest), 1e-250)),
    });
  }
  // A factor of ones keeps a block's scope together in the tree, where its joint posterior can be read.
  for (const { scope } of wanted)
    factors.push({ scope, values: new Float64Array(configurations(scope)).fill(1) });
  const order = fixedOrder ?? eliminationOrder(factors.map((factor) => factor.scope));
  if (!order) return [];
  const posterior = calibrate(factors, order);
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
