// The panel's part on the target.

import { contributions, followed, information, swings } from "../inference/advice.js";
import { isContinuous, variables } from "../inference/network.js";
import { infer } from "../inference/posterior.js";
import { amount, byId, findingText, make, nameButton, percent, refill, signed, typed } from "./elements.js";

const MOST_SUGGESTED = 8;
const BUSY_MS = 30; // after which the advice gives way to clicks

let latest = 0;

/** @param {View} view @param {Answer[] | null} answers @param {Answer[]} usual @param {Actions} actions */
export async function showTarget({ findings, target, state }, answers, usual, actions) {
  const [turn, advice] = [++latest, byId("advice")];
  /** @type {HTMLSelectElement} */ (byId("target")).value = String(target ?? "");
  advice.ariaBusy = "false";
  refill(
    byId("outcome"),
    target === null || !answers ? [] : outcome(target, state, answers[target], usual[target], actions),
  );
  if (target === null || !answers) return refill(advice, []);
  if (findings.has(target))
    return refill(advice, [quiet("The target is itself a finding. Clear it to see what drives it.")]);

  let resumed = -Infinity; // so that the bars are drawn first
  /** @type {import("../inference/advice.js").Ask} */
  const ask = async (others) => {
    if (performance.now() - resumed > BUSY_MS) {
      await new Promise((resume) => setTimeout(() => turn === latest && resume(null)));
      resumed = performance.now();
    }
    const posterior = infer(others);
    return typeof posterior === "string" ? null : posterior.answers;
  };
  advice.ariaBusy = "true";
  const question = { ask, findings, answers, target, state };
  const changes = await contributions(question);
  const ranges = await swings(question, usual);
  const { rows, sampled } = await information(question);
  if (turn !== latest) return;

  const scale = usual[target].sd;
  /** @param {number} x */
  const text = (x) => (isContinuous(target) ? amount(x, scale) : percent(x));
  /** @param {number} change */
  const changeText = (change) => {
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
    ...ranking("drivers", "Each finding, against leaving it out:", changes, ({ v, change }) => ({
      label: findingText(v, /** @type {Finding} */ (findings.get(v))),
      value: change,
      text: changeText(change),
    })),
    ...ranking(
      "swings",
      "Each parent, if it were set to one extreme or the other:",
      ranges,
      ({ v, low, high }) => ({
        label: [nameButton(v, actions)],
        value: high - low,
        text: `${text(low)} to ${text(high)}`,
      }),
    ),
  ];
  const measure = `Information about the target, in nats${sampled ? " (sampled, with numbers cut into eighths)" : ""}:`;
  const next = ranking("next", measure, rows.slice(0, MOST_SUGGESTED), ({ v, nats }) => ({
    label: [nameButton(v, actions)],
    value: nats,
    text: nats < 0.0005 ? "<0.001" : nats.toFixed(3),
  }));
  refill(advice, [
    make("h3", {}, "What drives it"),
    ...(drivers.length ? drivers : [quiet("It has no parents, and there are no findings yet.")]),
    make("h3", {}, "What to observe next"),
    ...(next.length ? next : [quiet("Nothing that is left would say more about it.")]),
  ]);
  advice.ariaBusy = "false";
}

/** @param {string} text */
const quiet = (text) => make("p", { className: "quiet" }, text);

/** @param {number} target @param {number} state @param {Answer} answer @param {Answer} usual @param {Actions} actions */
function outcome(target, state, answer, usual, actions) {
  const now = followed(answer, state);
  const sampled = answer.stderr === null ? "" : " (sampled)";
  if (isContinuous(target)) return ["Mean ", make("strong", {}, amount(now, usual.sd)), sampled];
  const options = variables[target].states.map((label, i) =>
    make("option", { selected: i === state }, typed(label)),
  );
  const choice = make("select", { id: "state", ariaLabel: "State of the target" }, ...options);
  choice.onchange = () => actions.change({ state: choice.selectedIndex });
  return ["Chance of ", choice, make("strong", {}, percent(now)), sampled];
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
