// The controls above the graph, and the keys that stand for them.

/** @type {Record<string, string | undefined>} */
const KEYS = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit", o: "observe", i: "intervene" };

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** Whether a finding entered now is an intervention. @param {number} v */
const wouldSet = (v) => byId("intervene").ariaPressed === "true" && !isLagged(v);

/** @param {View} view @param {Actions} actions */
function startToolbar(view, actions) {
  const modes = [byId("observe"), byId("intervene")];
  for (const mode of modes)
    mode.onclick = () => modes.forEach((own) => (own.ariaPressed = String(own === mode)));
  byId("as-list").onclick = () => {
    byId("as-list").ariaPressed = String(document.body.classList.toggle("list"));
    dispatchEvent(new Event("resize"));
  };
  byId("whole").onclick = () => actions.change({ around: [] });
  byId("depth").onchange = () => {
    const depth = Math.max(0, Math.floor(Number(field("depth").value)));
    whenReleased(() => actions.change({ depth }));
  };
  byId("copy").hidden = !hasAddress;
  byId("copy").onclick = () => copyLink(sharedLink(view));
  byId("address").onblur = () => (byId("shared").hidden = true);
  addEventListener("paste", (event) => {
    const fragment = fragmentIn(event.clipboardData?.getData("text") ?? "");
    if (!fragment) return;
    event.preventDefault();
    actions.follow(fragment);
  });
  byId("to-report").hidden = !document.getElementById("report");
  byId("to-report").onclick = () => {
    byId("report").focus({ preventScroll: true });
    byId("report").scrollIntoView({ block: "start" });
  };

  const { compare } = new Intl.Collator("en", { numeric: true });
  const byName = [...everyVariable].sort((a, b) => compare(variables[a].name, variables[b].name));
  const targets = byName.filter((v) => !isLagged(v));
  byId("target").append(...targets.map((v) => make("option", { value: String(v) }, variables[v].name)));
  byId("target").onchange = () =>
    actions.change({ target: field("target").value ? Number(field("target").value) : null });
  byId("state").onchange = () =>
    actions.change({ state: /** @type {HTMLSelectElement} */ (byId("state")).selectedIndex });
  startSearch(byName, actions);

  addEventListener("keydown", (event) => {
    if (event.key === "Escape") return byId("panel").focus();
    const isTyping = /** @type {HTMLElement} */ (event.target).matches("input, select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "/") {
      event.preventDefault();
      field("find").select();
    }
    const id = KEYS[event.key];
    if (id) byId(id).click();
  });
}

/** @param {View} view */
function showScope({ around, depth }) {
  byId("scope").hidden = !around.length;
  field("depth").value = String(depth);
  refill(byId("centres"), listed(around.map((v) => [typed(variables[v].name)])));
}

/** Shows the link too, since a browser may keep a page from the clipboard. @param {string} link */
async function copyLink(link) {
  byId("shared").hidden = false;
  byId("how-to-open").hidden = !link.startsWith("#");
  field("address").value = link;
  field("address").select();
  try {
    await navigator.clipboard.writeText(link);
    byId("copy").textContent = "Copied";
    setTimeout(() => (byId("copy").textContent = "Copy link"), 2000);
  } catch {
    // The link is selected, for the reader to copy.
  }
}

/** @param {number[]} byName @param {Actions} actions */
function startSearch(byName, actions) {
  const [input, list] = [field("find"), byId("matches")];
  /** @param {string} text */
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
  const names = variables.map(({ name }) => folded(name));
  /** @type {number[]} */
  let matches = [];
  let active = 0;
  /** @param {number} v */
  const choose = (v) => {
    input.value = "";
    input.blur();
    actions.select(v, true);
  };
  const show = () => {
    const items = matches.map((v, i) => {
      const item = make(
        "li",
        { id: `match-${i}`, role: "option", ariaSelected: String(i === active) },
        typed(variables[v].name),
      );
      item.onclick = () => choose(v);
      return item;
    });
    list.replaceChildren(
      ...(items.length ? items : [make("li", { className: "quiet" }, "No variable has that name.")]),
    );
    list.hidden = !input.value || document.activeElement !== input;
    input.ariaExpanded = String(!list.hidden);
    input.setAttribute("aria-activedescendant", items[active]?.id ?? "");
    items[active]?.scrollIntoView({ block: "nearest" });
  };
  list.onmousedown = (event) => event.preventDefault(); // or the box would lose the focus, and hide the list
  input.onblur = input.onfocus = show;
  input.oninput = () => {
    const fragment = fragmentIn(input.value);
    if (fragment && /%7D$/i.test(fragment)) {
      input.value = "";
      actions.follow(fragment);
    }
    const wanted = folded(input.value);
    /** @param {number} v */
    const rank = (v) =>
      variables[v].name === input.value ? -2 : names[v] === wanted ? -1 : names[v].indexOf(wanted);
    matches = byName.filter((v) => names[v].includes(wanted));
    matches = matches.sort((a, b) => rank(a) - rank(b));
    active = 0;
    show();
  };
  input.onkeydown = (event) => {
    if (!input.value || !matches.length || !["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") return choose(matches[active]);
    active = (active + (event.key === "ArrowDown" ? 1 : matches.length - 1)) % matches.length;
    show();
  };
}
