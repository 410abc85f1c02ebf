// The panel's part on the target.

const BUSY_MS = 30; // after which the advice gives way to clicks

let latest = 0;

/** @param {View} view @param {Answer[] | null} answers @param {Answer[]} usual @param {Actions} actions */
async function showTarget({ findings, target, state }, answers, usual, actions) {
  const [turn, advice] = [++latest, byId("advice")];
  /** @type {HTMLSelectElement} */ (byId("target")).value = String(target ?? "");
  advice.ariaBusy = "false";
  byId("outcome").hidden = target === null || !answers;
  if (target === null || !answers) return refill(advice, []);
  showOutcome(target, state, answers[target], usual[target]);
  if (findings.has(target))
    return refill(advice, [quiet("The target is itself a finding. Clear it to see what drives it.")]);

  let resumed = -Infinity; // so that the bars are drawn first
  const breathe = async () => {
    if (performance.now() - resumed <= BUSY_MS) return;
    await new Promise((resume) => setTimeout(() => turn === latest && resume(null)));
    resumed = performance.now();
  };
  advice.ariaBusy = "true";
  const question = { breathe, findings, answers, target, state };
  const changes = await contributions(question);
  const ranges = await swings(question, usual);
  const { rows, unranked, rough } = await information(question);
  await new Promise((resume) => whenReleased(() => resume(null)));
  if (turn !== latest) return;

  const scale = Math.min(spreadOf(usual[target]), 10 * spreadOf(answers[target]));
  /** @param {number} x */
  const text = (x) => (isContinuous(target) ? amount(x, scale) : percent(x));
  /** @param {number} change @param {number} noise */
  const changeText = (change, noise) => {
    if (Math.abs(change) < noise) return "within sampling error";
    const size = isContinuous(target)
      ? amount(Math.abs(change), scale)
      : `${Math.abs(100 * change).toFixed(1)} points`;
    return Number.parseFloat(size)
      ? signed(change, size)
      : Math.abs(change) < 1e-12 * (scale || 1)
        ? "no effect"
        : "next to none";
  };
  const drivers = [
    ...ranking("drivers", "Each finding, against leaving it out:", changes, ({ v, change, noise }) => ({
      label: findingText(v, /** @type {Finding} */ (findings.get(v))),
      value: change,
      text: changeText(change, noise),
    })),
    ...ranking(
      "swings",
      "Each parent, if it were set to each of its states or usual values:",
      ranges,
      ({ v, low, high }) => ({
        label: [nameButton(v, actions)],
        value: high - low,
        text: `${text(low)} to ${text(high)}`,
      }),
    ),
  ];
  const measure = `Information about the target, in nats${rough ? " (approximate)" : ""}:`;
  const next = ranking("next", measure, rows, ({ v, nats }) => ({
    label: [nameButton(v, actions)],
    value: nats,
    text: nats < 0.0005 ? "<0.001" : nats.toFixed(3),
  }));
  if (unranked.length) {
    const names = listed(unranked.map((v) => [nameButton(v, actions)]));
    const doubt = " may say something about it, but the samples are too few to tell how much.";
    next.push(make("p", { id: "unranked", className: "quiet" }, ...names, doubt));
  }
  refill(advice, [
    make("h3", {}, "What drives it"),
    ...(drivers.length ? drivers : [quiet("It has no parents, and there are no findings yet.")]),
    make("h3", {}, "What to observe next"),
    ...(next.length ? next : [quiet("Nothing that is left would say more about it.")]),
  ]);
  advice.ariaBusy = "false";
}

/** @param {number} target @param {number} state @param {Answer} answer @param {Answer} usual */
function showOutcome(target, state, answer, usual) {
  const [now, choice] = [followed(answer, state), /** @type {HTMLSelectElement} */ (byId("state"))];
  if (choice.dataset.target !== String(target)) {
    choice.dataset.target = String(target);
    choice.replaceChildren(...variables[target].states.map((label) => make("option", {}, typed(label))));
  }
  Object.assign(choice, { selectedIndex: state, hidden: isContinuous(target) });
  write(byId("measure"), isContinuous(target) ? "Mean " : "Chance of ");
  const scale = Math.min(spreadOf(usual), 10 * spreadOf(answer));
  write(byId("figure"), isContinuous(target) ? amount(now, scale) : percent(now, answer.stderr !== null));
  write(byId("caveat"), answer.stderr === null ? "" : " (sampled)");
}

/**
 * A list with a bar behind each row, in proportion to its value.
 * @template {{v: number}} Row
 * @param {string} id @param {string} caption @param {Row[]} rows
 * @param {(row: Row) => {label: (Node | string)[], value: number, text: string}} describe
 */
function ranking(id, caption, rows, describe) {
  const described = rows.map(describe);
  const largest = Math.max(1e-9, ...described.map(({ value }) => Math.abs(value)));
  const items = described.map(({ label, value, text }, i) => {
    const item = make(
      "li",
      { className: value < 0 ? "down" : "" },
      make("span", {}, ...label),
      make("span", {}, text),
    );
    item.style.setProperty("--now", `${(100 * Math.abs(value)) / largest}%`);
    Object.assign(item.dataset, { name: variables[rows[i].v].name, value });
    return item;
  });
  return rows.length ? [quiet(caption), make("ol", { id, className: "ranking" }, ...items)] : [];
}
