// The list of findings, and what the reader must be told about the answers.

const FEW_SAMPLES = 200;
const PATIENCE_MS = 500;

/** @param {Findings} findings @param {Actions} actions */
function showFindings(findings, actions) {
  const chips = entered(findings).map((v) => {
    const finding = /** @type {Finding} */ (findings.get(v));
    const remove = make("button", { className: "close", ariaLabel: `Clear ${variables[v].name}` }, "×");
    remove.onclick = () => actions.enter(v, null);
    return make(
      "li",
      { className: finding.set ? "set" : "" },
      make("span", {}, ...findingText(v, finding)),
      remove,
    );
  });
  refill(byId("findings"), chips);
  byId("hint").hidden = chips.length > 0;
}

/** @param {Findings} findings @param {Posterior | Failure} posterior @param {Answer[]} usual
 * @param {string[]} unread what a link named in vain */
function showMessages(findings, posterior, usual, unread) {
  const notes = [];
  if (unread.length)
    notes.push([
      "The link names what this network lacks: ",
      ...listed(unread.map((text) => [typed(text)])),
      ".",
    ]);
  for (const [v, finding] of findings) {
    const warning = outsideText(v, finding, usual[v]);
    if (warning) notes.push([...findingText(v, finding), warning]);
  }
  if (noFindings.size) {
    notes.push([
      "Every answer is conditional on the past values marked “given”. They start at typical values: " +
        "change them to your own. The page looks one step ahead.",
    ]);
  }
  if (posterior === "too large") {
    notes.push(["This network's tables are too large for a page. The bars show its priors. Findings need fastbn itself."]);
  }
  if (typeof posterior !== "string") {
    const { samples, effective } = posterior;
    if (samples)
      notes.push([
        `Answers marked “sampled” come from ${samples.toLocaleString("en")} weighted samples, and ± is their standard error. The others are exact.`,
      ]);
    if (samples && effective < FEW_SAMPLES) {
      notes.push([
        make(
          "strong",
          {},
          `Few samples carry the weight (about ${Math.round(effective)}), so the sampled answers are unreliable.`,
        ),
      ]);
    }
    const doubtful = edges.filter(
      (edge) => edge.undecided && [edge.parent, edge.child].some((v) => findings.get(v)?.set),
    );
    const pairs = doubtful.map(({ parent, child }) => [
      typed(variables[parent].name),
      " – ",
      typed(variables[child].name),
    ]);
    if (pairs.length)
      notes.push([
        "The effect of this intervention hangs on a direction that the data do not decide: ",
        ...listed(pairs),
        ".",
      ]);
  }
  refill(
    byId("notes"),
    notes.map((children) => make("p", {}, ...children)),
  );
  const problem = problemText(findings, posterior);
  refill(byId("problem"), problem);
  document.body.classList.toggle("stale", problem.length > 0);
}

/** @param {Findings} findings @param {Posterior | Failure} posterior */
function problemText(findings, posterior) {
  if (posterior === "unsampled")
    return ["No sample fits these findings: they are impossible, or very rare. Clear one to go on."];
  if (posterior !== "impossible") return [];
  // Leave out each finding that is not needed for the contradiction.
  const deadline = performance.now() + PATIENCE_MS;
  let culprits = findings;
  for (const v of findings.keys()) {
    if (isCut(findings, v) || performance.now() > deadline) continue;
    if (infer(withFinding(culprits, v, null)) === "impossible") culprits = withFinding(culprits, v, null);
  }
  const named = listed([...culprits].map(([v, finding]) => findingText(v, finding)));
  const claim = culprits.size > 1 ? " cannot occur together. Clear one" : " cannot occur. Clear it";
  return [make("strong", {}, "Impossible findings: "), ...named, `${claim} to go on.`];
}
