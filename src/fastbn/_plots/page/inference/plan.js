// Which answers of a mixed network can be exact under some findings, and what each of them needs.

const MOST_CONFIGURATIONS = 4096;
const MOST_LOADINGS = 20_000_000; // over all of a block's configurations
const MOST_MERGED = 500;

/**
 * Continuous variables that are jointly Gaussian in each configuration of the unknown discrete `scope`.
 * @typedef {{members: number[], scope: number[]}} Block
 */

/**
 * The families of `children`, in groups that are joined by the members that `joins` accepts.
 * @param {number[]} children @param {(v: number) => boolean} joins
 */
function joinedFamilies(children, joins) {
  const leader = [...everyVariable];
  /** @param {number} v */
  const find = (v) => {
    while (leader[v] !== v) v = leader[v] = leader[leader[v]];
    return v;
  };
  // A known child stands for its own family, and for nothing else.
  for (const v of children) for (const p of variables[v].parents) if (joins(p)) leader[find(p)] = find(v);
  /** @type {number[][]} */
  const groups = variables.map(() => []);
  for (const v of children) groups[find(v)].push(v);
  return groups.filter((group) => group.length);
}

/** Marks each observed variable, and its unknown ancestors. @param {Findings} findings */
function bearingOn(findings) {
  const bears = variables.map((_, v) => findings.has(v) && !isCut(findings, v));
  for (const v of [...everyVariable].reverse()) {
    if (bears[v]) for (const p of variables[v].parents) bears[p] ||= !findings.has(p);
  }
  return bears;
}

/**
 * `sampled` marks each variable whose family has no exact treatment. `evidence` has the blocks whose
 * likelihood weighs on the discrete variables, and `wanted` covers each exact, unknown continuous variable.
 * `guides` are the blocks with findings that can be sampled from their own posterior.
 * @param {Findings} findings
 */
function planFor(findings) {
  if (isTabular) return { sampled: [], evidence: [], wanted: [], guides: [] };
  /** @param {number} v */
  const unknown = (v) => !findings.has(v);
  /** @param {number} v */
  const lacksForm = (v) =>
    isContinuous(v) ? !conditionals[v].line : !conditionals[v].factors || continuousParents[v].some(unknown);
  /** @param {Iterable<number>} members @returns {Block} */
  const blockOf = (members) => {
    const sorted = [...new Set(members)].sort((a, b) => a - b);
    const scope = new Set(sorted.flatMap((v) => discreteParents[v].filter(unknown)));
    return { members: sorted, scope: [...scope].sort((a, b) => a - b) };
  };
  /** @param {Block} block */
  const affordable = ({ members, scope }) =>
    configurations(scope) <= Math.min(MOST_CONFIGURATIONS, MOST_LOADINGS / members.length ** 2);

  const bears = bearingOn(findings);
  const bearing = everyVariable.filter((v) => bears[v]);
  const blocks = joinedFamilies(bearing.filter(isContinuous), (v) => unknown(v) && isContinuous(v)).map(
    blockOf,
  );
  const blockAt = new Map(blocks.flatMap((block) => block.members.map((v) => [v, block])));

  const sampled = variables.map(() => false);
  const tooLarge = new Set(blocks.filter((block) => !affordable(block)).flatMap((block) => block.members));
  for (const group of joinedFamilies(bearing, unknown)) {
    if (group.some((v) => lacksForm(v) || tooLarge.has(v))) for (const v of group) sampled[v] = true;
  }
  /** @type {number[][]} */
  const needs = [];
  /** @type {Map<string, Block[]>} */
  const byScope = new Map();
  for (const v of everyVariable.filter(unknown)) {
    sampled[v] ||= lacksForm(v) || variables[v].parents.some((p) => unknown(p) && sampled[p]);
    if (sampled[v] || !isContinuous(v)) continue;
    const block = blockAt.get(v) ?? blockOf([v, ...continuousParents[v].flatMap((p) => needs[p] ?? [])]);
    sampled[v] = !affordable(block);
    if (sampled[v]) continue;
    needs[v] = block.members;
    // Blocks with one scope share most of their work.
    const alike = byScope.get(block.scope.join()) ?? [];
    const merged = blockOf([...(alike.at(-1)?.members ?? []), ...block.members]);
    const fits = merged.members.length <= Math.max(MOST_MERGED, block.members.length) && affordable(merged);
    byScope.set(block.scope.join(), fits ? [...alike.slice(0, -1), merged] : [...alike, block]);
  }
  return {
    sampled,
    evidence: blocks.filter((b) => !sampled[b.members[0]]),
    wanted: [...byScope.values()].flat(),
    guides: blocks.filter(
      (b) => affordable(b) && !b.members.some(lacksForm) && b.members.some(unknown) && !b.members.every(unknown),
    ),
  };
}
