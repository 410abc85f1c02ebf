// The controls above the graph, and the keys that stand for them.

import { everyVariable, isLagged, variables } from "../inference/network.js";
import { byId, listed, make, refill, typed } from "./elements.js";
import { hasAddress } from "./link.js";

const MOST_MATCHES = 8;
/** @type {Record<string, string | undefined>} */
const KEYS = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit", o: "observe", i: "intervene" };

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

export const isIntervening = () => byId("intervene").ariaPressed === "true";

/** @param {Actions} actions */
export function startToolbar(actions) {
  const modes = [byId("observe"), byId("intervene")];
  for (const mode of modes)
    mode.onclick = () => modes.forEach((own) => (own.ariaPressed = String(own === mode)));
  byId("as-list").onclick = () => {
    byId("as-list").ariaPressed = String(document.body.classList.toggle("list"));
    dispatchEvent(new Event("resize"));
  };
  byId("whole").onclick = () => actions.change({ around: [] });
  byId("depth").onchange = () =>
    actions.change({ depth: Math.max(0, Math.floor(Number(field("depth").value))) });
  byId("copy").hidden = !hasAddress;
  byId("copy").onclick = copyLink;
  byId("to-report").hidden = !document.getElementById("report");
  byId("to-report").onclick = () => byId("report").focus();

  const { compare } = new Intl.Collator("en", { numeric: true });
  const byName = [...everyVariable].sort((a, b) => compare(variables[a].name, variables[b].name));
  const targets = byName.filter((v) => !isLagged(v));
  byId("target").append(...targets.map((v) => make("option", { value: String(v) }, variables[v].name)));
  byId("target").onchange = () =>
    actions.change({ target: field("target").value ? Number(field("target").value) : null });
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
export function showScope({ around, depth }) {
  byId("scope").hidden = !around.length;
  field("depth").value = String(depth);
  refill(byId("centres"), listed(around.map((v) => [typed(variables[v].name)])));
}

/** Shows the link too, since a browser may keep a page from the clipboard. */
async function copyLink() {
  Object.assign(field("address"), {
    hidden: false,
    value: location.href,
    onblur: () => (byId("address").hidden = true),
  });
  field("address").select();
  try {
    await navigator.clipboard.writeText(location.href);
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
      item.onmousedown = (event) => (event.preventDefault(), choose(v));
      return item;
    });
    list.replaceChildren(
      ...(items.length ? items : [make("li", { className: "quiet" }, "No variable has that name.")]),
    );
    list.hidden = !input.value || document.activeElement !== input;
    input.ariaExpanded = String(!list.hidden);
    input.setAttribute("aria-activedescendant", items[active]?.id ?? "");
  };
  input.onblur = show;
  input.oninput = () => {
    const wanted = folded(input.value);
    /** @param {number} v */
    const rank = (v) =>
      variables[v].name === input.value ? -2 : names[v] === wanted ? -1 : names[v].indexOf(wanted);
    matches = byName.filter((v) => names[v].includes(wanted));
    matches = matches.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_MATCHES);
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
