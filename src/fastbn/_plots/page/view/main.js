// The page's one state, and what is redrawn when each part of it changes.

function start() {
  const first = infer(noFindings);
  const live = typeof first !== "string";
  const stored = (content.priors ?? []).map(answerOf);
  if (live) {
    first.answers = first.answers.map((own, v) => (own.stderr !== null && stored[v]?.stderr === null ? stored[v] : own));
    if (first.answers.every(({ stderr }) => stderr === null)) first.samples = 0;
  }
  const priors = live ? first.answers : stored;
  // A lagged variable is certain from the start, so its range is that of its values in the table.
  const usual = priors.map((prior, v) => (variables[v].usual ? answerOf(variables[v].usual) : prior));
  /** @type {View} */
  const view = { findings: noFindings, selected: null, target: null, state: 0, around: [], depth: 1 };
  /** @type {Posterior | Failure} */
  let posterior = first;

  /** @type {Actions} */
  const actions = {
    enter(v, reading) {
      const finding = reading && { ...reading, set: wouldSet(v) };
      if (live) update({ findings: withFinding(view.findings, v, finding) });
      else actions.select(v);
    },
    select(v, wanted = false) {
      update(cards[v].hidden ? { selected: v, around: [v] } : { selected: v });
      revealDetails(!wanted);
      if (!wanted) return;
      reveal(cards[v]);
      parts[v].heading.focus({ preventScroll: true });
    },
    change: (changes) => update(changes),
    follow(fragment) {
      const { view: saved, unread } = readLink(fragment, priors);
      resetBoxes();
      update(live ? saved : { ...saved, findings: noFindings, target: null }, unread);
    },
  };
  const parts = variables.map((_, v) => makeCard(v, usual[v], actions));
  const cards = parts.map(({ card }) => card);
  const resetBoxes = () => parts.forEach(({ typing }) => typing?.reset());

  /** @param {Partial<View>} changes @param {string[]} unread */
  function update(changes, unread = []) {
    Object.assign(view, changes);
    /** @param {(keyof View)[]} keys */
    const changed = (...keys) => keys.some((key) => key in changes);
    if (changed("target") && !changed("state") && view.target !== null) view.state = firstState(priors[view.target]);
    if (changed("findings")) {
      posterior = entered(view.findings).length ? infer(view.findings) : first;
      const answers = typeof posterior === "string" ? priors : posterior.answers;
      parts.forEach(({ show }, v) => show(answers[v], priors[v], view.findings.get(v)));
      showFindings(view.findings, actions);
      showMessages(view.findings, posterior, usual, unread);
    }
    if (changed("findings", "target", "state")) {
      showTarget(view, typeof posterior === "string" ? null : posterior.answers, usual, actions);
    }
    if (changed("selected", "target", "around")) showDetails(view, live, usual, actions);
    if (changed("around", "depth")) {
      showScope(view);
      layOut(cards, view);
    }
    mark(cards, view);
    writeLink(view);
  }

  const followAddress = () => actions.follow(location.hash.slice(1));
  document.body.classList.toggle("fixed", !live);
  byId("numbers-key").hidden = isDiscreteNetwork;
  byId("undecided-key").hidden = !edges.some((edge) => edge.undecided);
  byId("cards").append(...cards);
  byId("clear").onclick = () => (resetBoxes(), update({ findings: noFindings }));
  addEventListener("hashchange", followAddress);
  watchClicks();
  startToolbar(view, actions);
  startViewport();
  followAddress();
}

start();
