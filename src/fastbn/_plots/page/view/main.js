// The page's one state, and what is redrawn when each part of it changes.

import {
  content,
  edges,
  entered,
  isDiscreteNetwork,
  isLagged,
  noFindings,
  variables,
  withFinding,
} from "../inference/network.js";
import { infer } from "../inference/posterior.js";
import { makeCard } from "./cards.js";
import { showDetails } from "./details.js";
import { byId } from "./elements.js";
import { showFindings, showMessages } from "./findings.js";
import { layOut, mark } from "./graph.js";
import { readLink, writeLink } from "./link.js";
import { showTarget } from "./target.js";
import { isIntervening, showScope, startToolbar } from "./toolbar.js";
import { reveal, startViewport } from "./viewport.js";

function start() {
  const first = infer(noFindings);
  const live = typeof first !== "string";
  const priors = live ? first.answers : (content.priors ?? []);
  // A lagged variable is certain from the start, so its range is that of its values in the table.
  const usual = priors.map((prior, v) => (isLagged(v) ? (variables[v].usual ?? prior) : prior));
  /** @type {View} */
  const view = { findings: noFindings, selected: null, target: null, state: 0, around: [], depth: 1 };
  /** @type {Posterior | Failure} */
  let posterior = first;

  /** @type {Actions} */
  const actions = {
    enter(v, value) {
      const finding = value === null ? null : { value, set: isIntervening() && !isLagged(v) };
      if (live) update({ findings: withFinding(view.findings, v, finding) });
      else actions.select(v);
    },
    select(v, wanted = false) {
      update(cards[v].hidden ? { selected: v, around: [v] } : { selected: v });
      if (!wanted) return byId("details").scrollIntoView({ block: "nearest" });
      reveal(cards[v]);
      parts[v].heading.focus({ preventScroll: true });
    },
    change: (changes) => update(changes),
  };
  const parts = variables.map((_, v) => makeCard(v, usual[v], actions));
  const cards = parts.map(({ card }) => card);

  /** @param {Partial<View>} changes @param {string[]} unread */
  function update(changes, unread = []) {
    Object.assign(view, changes);
    /** @param {(keyof View)[]} keys */
    const changed = (...keys) => keys.some((key) => key in changes);
    if (changed("target") && view.target !== null) {
      const { probabilities } = priors[view.target]; // of two states, the rarer is the one that people ask about
      view.state = Number(probabilities.length === 2 && probabilities[1] < probabilities[0]);
    }
    if (changed("findings")) {
      posterior = entered(view.findings).length ? infer(view.findings) : first;
      const answers = typeof posterior === "string" ? priors : posterior.answers;
      parts.forEach(({ show }, v) => show(answers[v], priors[v], view.findings.get(v)));
      showFindings(view.findings, actions);
      showMessages(view.findings, posterior, unread);
    }
    if (changed("findings", "target", "state")) {
      showTarget(view, typeof posterior === "string" ? null : posterior.answers, usual, actions);
    }
    if (changed("selected", "target", "around")) showDetails(view, live, actions);
    if (changed("around", "depth")) {
      showScope(view);
      layOut(cards, view);
    }
    mark(cards, view);
    writeLink(view);
  }

  function followLink() {
    const { view: saved, unread } = readLink();
    update(live ? saved : { ...saved, findings: noFindings, target: null }, unread);
  }

  document.body.classList.toggle("fixed", !live);
  byId("numbers-key").hidden = isDiscreteNetwork;
  byId("undecided-key").hidden = !edges.some((edge) => edge.undecided);
  byId("cards").append(...cards);
  byId("clear").onclick = () => update({ findings: noFindings });
  addEventListener("hashchange", followLink);
  startToolbar(actions);
  startViewport();
  followLink();
}

start();
