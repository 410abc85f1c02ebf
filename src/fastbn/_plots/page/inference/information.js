// How much each unknown variable would tell of a target: their mutual information, in nats.

const OCTILES = [1, 2, 3, 4, 5, 6, 7].map((k) => k / 8);
const MOST_NORMALS = 100; // in a mixture that is integrated
const LEAST_NATS = 1e-9;

/**
 * `rows` has the most telling first. `unranked` are those that may tell something, though the samples
 * do not show it. `rough` says that not every figure is exact.
 * @param {Question} question
 */
async function information(question) {
  const others = connected(question.target, question.findings);
  const { nats, rough } = await integrated(question, others);
  const sampled = others.filter((v) => !nats.has(v));
  const estimates = sampled.length ? fromSamples(question, sampled) : [];
  sampled.forEach((v, i) => nats.set(v, estimates[i]));
  const rows = [...nats].map(([v, own]) => ({ v, nats: own })).filter((row) => row.nats > LEAST_NATS);
  return {
    rows: rows.sort((a, b) => b.nats - a.nats),
    unranked: sampled.filter((_, i) => !estimates[i]),
    rough: rough || sampled.length > 0,
  };
}

/**
 * The unknown variables that the findings do not separate from `target`.
 * See Shachter, "Bayes-ball: the rational pastime" (1998).
 * @param {number} target @param {Findings} findings
 */
function connected(target, findings) {
  /** @type {number[][]} */
  const children = variables.map(() => []);
  for (const { parent, child } of edges) if (!isCut(findings, child)) children[parent].push(child);
  const [sentUp, sentDown] = [new Set([target]), new Set([target])];
  for (let size = 0; size < sentUp.size + sentDown.size; ) {
    size = sentUp.size + sentDown.size;
    for (const v of sentUp) {
      for (const p of variables[v].parents) if (!findings.has(p)) (sentUp.add(p), sentDown.add(p));
    }
    for (const v of sentDown) for (const c of children[v]) (findings.has(c) ? sentUp : sentDown).add(c);
  }
  return everyVariable.filter((v) => v !== target && sentDown.has(v));
}

/**
 * From exact answers given each state of the target, or each point of a grid over its quantiles.
 * A variable that has no such answers is left out.
 * @param {Question} question @param {number[]} others
 */
async function integrated({ breathe, findings, answers, target }, others) {
  /** @param {Answer | undefined} answer */
  const usable = (answer) => answer?.stderr === null && answer.normals.length <= MOST_NORMALS;
  const own = answers[target];
  // Between Gaussians the divergence is quadratic in the target's value, so two points give its mean.
  const isGaussian = [target, ...others].every((v) => answers[v].normals.length === 1);
  const grid = isGaussian ? [-1, 1].map((z) => ({ z, weight: 0.5 })) : normalGrid(0.2, 4);
  /** @type {Map<number, {weight: number, answer: Answer}[]>} */
  const given = new Map(usable(own) ? others.map((v) => [v, []]) : []);
  const cases = isContinuous(target)
    ? grid.map(({ z, weight }) => ({ value: given.size && mixtureQuantile(own.normals, normalCdf(z)), weight }))
    : own.probabilities.map((weight, value) => ({ value, weight }));
  for (const { value, weight } of cases) {
    if (!given.size || !weight) continue;
    await breathe();
    const exact = exactAnswers(withFinding(findings, target, { value, set: false }));
    if (!exact) continue;
    for (const [v, list] of given) {
      if (usable(exact[v]) && (!isContinuous(v) || usable(answers[v]))) list.push({ weight, answer: exact[v] });
      else given.delete(v);
    }
  }
  /** @type {Map<number, number>} */
  const nats = new Map();
  for (const [v, list] of given) {
    await breathe();
    nats.set(
      v,
      isContinuous(v)
        ? sum(list.map(({ weight, answer }) => weight * divergence(answer.normals, answers[v].normals)))
        : mutualInformation(list.map(({ weight, answer }) => answer.probabilities.map((p) => weight * p))),
    );
  }
  return { nats, rough: !isGaussian && [target, ...others].some(isContinuous) };
}

/** The trapezoid rule for a mean over the standard normal. @param {number} step @param {number} reach */
function normalGrid(step, reach) {
  const points = Array.from({ length: Math.round((2 * reach) / step) + 1 }, (_, k) => k * step - reach);
  const total = sum(points.map((z) => Math.exp(-0.5 * z * z)));
  return points.map((z) => ({ z, weight: Math.exp(-0.5 * z * z) / total }));
}

const COARSE_GRID = normalGrid(0.75, 6);

/** Kullback and Leibler's, of one mixture from another. @param {Normal[]} own @param {Normal[]} other */
function divergence(own, other) {
  /** @param {Normal[]} normals @param {number} centre @param {number} offset */
  const logDensity = (normals, centre, offset) => {
    const logs = normals.map((n) => Math.log(n.weight) + normalLogDensity(centre - n.mean + offset, n.sd));
    const largest = Math.max(...logs);
    return largest + Math.log(sum(logs.map((log) => Math.exp(log - largest))));
  };
  let total = 0;
  for (const { weight: share, mean, sd } of own) {
    for (const { z, weight } of COARSE_GRID) {
      total += share * weight * (logDensity(own, mean, z * sd) - logDensity(other, mean, z * sd));
    }
  }
  return total;
}

/** @param {number[][]} joint */
function mutualInformation(joint) {
  const columns = joint[0].map((_, j) => sum(joint.map((row) => row[j])));
  const terms = joint.flatMap((row) => {
    const total = sum(row);
    return row.map((p, j) => (p > 0 ? p * Math.log(p / total / columns[j]) : 0));
  });
  return sum(terms);
}

/** Numbers are cut into eighths. What noise could explain is 0. @param {Question} question @param {number[]} others */
function fromSamples({ findings, target }, others) {
  const drawn = draw(findings);
  if (!drawn) return others.map(() => 0);
  const { columns, weights } = drawn;
  /** @param {number} v */
  const coded = (v) => {
    if (!isContinuous(v)) return { size: variables[v].size, codes: columns[v] };
    const draws = sortedDraws(columns[v], weights);
    const cuts = [...new Set(OCTILES.map((level) => draws[Math.floor(level * draws.length)]))];
    return {
      size: cuts.length + 1,
      codes: columns[v].map((x) => cuts.reduce((n, cut) => n + Number(cut < x), 0)),
    };
  };
  const [own, effective] = [coded(target), effectiveSize(weights)];
  return others.map(coded).map(({ size, codes }) => {
    const joint = Array.from({ length: own.size }, () => Array(size).fill(0));
    weights.forEach((weight, i) => (joint[own.codes[i]][codes[i]] += weight));
    // Between independent variables, twice the estimate times the sample size is chi-squared.
    const freedom = (own.size - 1) * (size - 1);
    const nats = mutualInformation(joint) - freedom / (2 * effective);
    return nats > (3 * Math.sqrt(2 * freedom) + 3) / (2 * effective) ? nats : 0;
  });
}
