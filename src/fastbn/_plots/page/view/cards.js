// A variable's card: a bar for each state, or a mean, a density and an interval; and a box, if a value can be typed.

/** @typedef {(answer: Answer, prior: Answer, finding: Finding | undefined) => void} Show */

/** @param {number} v @param {Answer} usual what sets a continuous card's scale @param {Actions} actions */
function makeCard(v, usual, actions) {
  const { name, box, highlight, entry } = variables[v];
  const heading = make(
    "button",
    { className: "name", title: name, onclick: () => actions.select(v) },
    typed(name),
  );
  const badge = make("span", { className: "badge" });
  const body = make("div", { className: "body" });
  const card = make("div", { className: "card", role: "group", ariaLabel: name }, heading, badge, body);
  card.classList.toggle("continuous", isContinuous(v));
  card.classList.toggle("highlight", highlight);
  card.dataset.node = name;
  card.style.cssText = `--width: ${box[0]}px; --height: ${box[1]}px; --heading: ${box[2]}px`;
  const typing = entry && makeBox(v, actions);
  if (typing) card.append(typing.element);
  /** @type {Actions["enter"]} */
  const enter = (...given) => (typing?.reset(), actions.enter(...given));
  const showBody =
    typing && isContinuous(v) ? fillNumber(v, body, usual, typing.input) : fillStates(v, body, enter);
  /** @type {Show} */
  const show = (answer, prior, finding) => {
    const kind = !finding ? "" : isLagged(v) ? "given" : finding.set ? "set" : "observed";
    if (!kind) delete card.dataset.finding;
    else if (card.dataset.finding !== kind) card.dataset.finding = kind;
    write(badge, kind || (answer.stderr === null ? "" : `sampled ${errorText(v, answer.stderr)}`));
    card.dataset.stderr = String(answer.stderr ?? 0);
    showBody(answer, prior, finding);
    typing?.show(finding);
  };
  return { card, heading, show, typing };
}

/** @param {number} p */
const percentage = (p) => `${(100 * p).toFixed(1)}%`;

/** Text that is rewritten is laid out again, even if it is the same. @param {HTMLElement} element @param {string} text */
function write(element, text) {
  if (element.textContent === text) return;
  if (text && element.firstChild) element.firstChild.nodeValue = text;
  else element.textContent = text;
}

/** @param {number} v @param {number} stderr */
const errorText = (v, stderr) =>
  `±${isContinuous(v) ? amount(stderr, 10 * stderr) : percent(stderr).replace("<", "")}`;

/** @param {number} v @param {HTMLElement} body @param {Actions["enter"]} enter @returns {Show} */
function fillStates(v, body, enter) {
  const { name, states } = variables[v];
  /** @type {Finding | undefined} */
  let current;
  /** A second click clears a finding, unless it is to change its kind. @param {number} state */
  const click = (state) => {
    if (current?.value !== state) enter(v, { value: state });
    else enter(v, current.set === wouldSet(v) ? null : current);
  };
  const rows = states.map((label, state) => {
    const [change, value] = ["change", "value"].map((className) => make("span", { className }));
    const text = make("span", { className: "label" }, typed(label));
    const button = make("button", { className: "state" }, text, change, value);
    button.onclick = () => click(state);
    Object.assign(button.dataset, { variable: name, state: label });
    body.append(button);
    return { button, change, value, sizes: "" };
  });
  return (answer, prior, finding) => {
    current = finding;
    rows.forEach(({ button, change, value }, state) => {
      const [now, before] = [answer.probabilities[state], prior.probabilities[state]];
      const points = Math.abs(100 * (now - before));
      const moved =
        !finding && points >= 0.05 && points > 200 * Math.hypot(answer.stderr ?? 0, prior.stderr ?? 0);
      button.dataset.probability = String(now);
      const pressed = String(finding?.value === state);
      if (button.ariaPressed !== pressed) button.ariaPressed = pressed;
      const sizes = `${moved ? percentage(before) : 0} 2px, ${percentage(now)} 100%`;
      if (rows[state].sizes !== sizes) button.style.backgroundSize = rows[state].sizes = sizes;
      button.title = `${states[state]}: ${Number((100 * now).toPrecision(4))}%; prior ${percent(before)}`;
      change.classList.toggle("down", now < before);
      write(change, moved ? signed(now - before, points.toFixed(points < 9.95 ? 1 : 0)) : "");
      write(value, percent(now, answer.stderr !== null));
    });
  };
}

/** @param {number} v @param {HTMLElement} body @param {Answer} usual @param {HTMLElement} input @returns {Show} */
function fillNumber(v, body, usual, input) {
  const [change, mean, interval] = ["change", "mean", "interval"].map((className) =>
    make("span", { className }),
  );
  const density = makeDensity(v, usual);
  const line = make("div", { className: "line" }, mean, change);
  body.append(line, density.element, interval);
  const spread = spreadOf(usual);
  return (answer, prior, finding) => {
    const shift = answer.mean - prior.mean;
    const noise = Math.max(spread / 200, 2 * Math.hypot(answer.stderr ?? 0, prior.stderr ?? 0));
    /** @param {number} x */
    const text = (x) => amount(x, Math.min(spread, 10 * spreadOf(answer)) || spread);
    /** @param {number} x */
    const end = (x) => (variables[v].support.whole || x === variables[v].support.atom ? String(x) : text(x));
    write(mean, finding ? String(finding.value) : `mean ${text(answer.mean)}`);
    write(
      change,
      !finding && Math.abs(shift) > noise ? signed(shift, amount(Math.abs(shift), 10 * spread)) : "",
    );
    write(
      interval,
      finding
        ? `usually ${end(usual.low)} to ${end(usual.high)}`
        : `90%: ${end(answer.low)} to ${end(answer.high)}`,
    );
    for (const own of [line, interval]) own.style.setProperty("--letters", String(own.textContent.length));
    change.classList.toggle("down", shift < 0);
    density.show(answer, isLagged(v) ? usual : prior);
    Object.assign(input.dataset, { mean: answer.mean, sd: answer.sd, low: answer.low, high: answer.high });
    input.dataset.stderr = String(answer.stderr ?? 0);
  };
}
