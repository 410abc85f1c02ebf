// The box in which a value is typed, and what its text means.

const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED_NUMBER = {
  ".": /^[+-]?[1-9]\d{0,2}((,\d\d)*,\d{3}|([, '’])\d{3}(\3\d{3})*)(\.\d*)?$/,
  ",": /^[+-]?[1-9]\d{0,2}([. '’])\d{3}(\1\d{3})*(,\d*)?$/,
};
const ENTRY_KINDS = {
  number: { parse: parseNumber, example: "1234.5" },
  date: { parse: parseDate, example: "2024-12-31" },
  time: { parse: parseTime, example: "18:30" },
};
const FAR = 3.5; // standard deviations, for a network that does not know the span of its data

/** As a table's cells are read: 80,5 and $1,200 and (12) and 40%. Else NaN. @param {string} text @param {Entry} entry */
function parseNumber(text, { decimal }) {
  const bare = text
    .replace(/^\((.*)\)$/, "-$1")
    .replace(/^([\d.,]+[.,]\d+)-$/, "-$1")
    .replace(/^([+-]?)\p{Sc} ?| ?[\p{Sc}%]$/u, "$1");
  /** @param {"." | ","} mark */
  const withMark = (mark) => {
    const isGrouped = GROUPED_NUMBER[mark].test(bare);
    if (!isGrouped && bare.includes(mark === "." ? "," : ".")) return NaN;
    const plain = [...bare].map((c) => (c === mark ? "." : isGrouped && "., '’".includes(c) ? "" : c)).join("");
    return PLAIN_NUMBER.test(plain) ? Number(plain) : NaN;
  };
  const [first, second] = decimal === "," && bare.includes(",") ? [withMark(","), withMark(".")] : [withMark("."), withMark(",")];
  return Number.isNaN(first) ? second : first;
}

/** @param {string} text */
function parseTime(text) {
  const [, hours, minutes, seconds = 0] = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$/.exec(text) ?? [];
  return 3600 * Number(hours) + 60 * Number(minutes) + Number(seconds);
}

/** @param {string} text */
function parseDate(text) {
  const [, day, time = "0:00"] = /^(\d{4}-\d\d-\d\d)(?:[ T](.+))?$/.exec(text) ?? [];
  const midnight = new Date(day); // which takes February 30 for a day in March
  return midnight.toJSON()?.startsWith(day) ? midnight.getTime() / 1000 + parseTime(time) : NaN;
}

/** @param {string} text @param {Entry} entry */
const parseEntry = (text, entry) => ENTRY_KINDS[entry.kind].parse(text, entry);

/** What a text says of a variable, or else why it says nothing. @param {number} v @param {string} given @returns {Reading | string} */
function readEntry(v, given) {
  const entry = /** @type {Entry} */ (variables[v].entry);
  const text = given.normalize("NFKC").replaceAll("−", "-").trim();
  const [value, [low, high]] = [parseEntry(text, entry), entry.ends];
  if (Number.isNaN(value)) return `Type a ${entry.kind}, like ${ENTRY_KINDS[entry.kind].example}`;
  if (Math.abs(value) >= 1e100) return "That is too large";
  if (isContinuous(v)) return { value };
  if (value < (low ?? value)) return `The bins start at ${low}`;
  if (value > (high ?? value)) return `The bins end at ${high}`;
  return { value: binOf(entry.cuts, value), text: entry.kind === "number" ? String(value) : text };
}

/** A warning, for a value unlike any that the network knows. @param {number} v @param {Finding} finding @param {Answer} usual */
function outsideText(v, { value, text }, usual) {
  const { entry } = variables[v];
  if (!entry || !(text || isContinuous(v))) return "";
  const x = text ? parseEntry(text, entry) : value;
  const risk = text ? "It counts as any other value of its bin." : "The answers extrapolate, and may be far off.";
  if (!entry.span) return !text && Math.abs(x - usual.mean) > FAR * usual.sd ? ` lies far outside its usual range. ${risk}` : "";
  const [low, high] = entry.span;
  const range = entry.kind === "number" ? `, which run from about ${low} to ${high}` : "";
  return x < low || x > high ? ` lies outside the data${range}. ${risk}` : "";
}

/** A text that cannot be read stays, with the reason, and is no finding. @param {number} v @param {Actions} actions */
function makeBox(v, actions) {
  const { name, entry } = variables[v];
  const input = make("input", {
    placeholder: `type a ${entry?.kind}`,
    ariaLabel: `Value of ${name}`,
    autocomplete: "off",
  });
  const reason = make("span", { className: "reason", role: "alert" });
  input.dataset[isContinuous(v) ? "variable" : "binned"] = name;
  let isEdited = false;
  /** @param {string} why */
  const refuse = (why) => {
    input.setCustomValidity(why);
    write(reason, why);
  };
  const commit = () => {
    isEdited = false;
    const reading = input.value.trim() ? readEntry(v, input.value) : null;
    refuse(typeof reading === "string" ? reading : "");
    actions.enter(v, typeof reading === "string" ? null : reading);
  };
  input.oninput = () => (isEdited = true);
  input.onchange = input.onblur = () => whenReleased(() => isEdited && commit());
  input.onkeydown = ({ key }) => void (key === "Enter" && (isEdited || input.value) && commit());
  return {
    element: make("div", { className: "box" }, input, reason),
    input,
    /** @param {Finding | undefined} finding */
    show(finding) {
      if (isEdited || !input.validity.valid) return;
      input.value = finding?.text ?? (finding && isContinuous(v) ? String(finding.value) : "");
    },
    /** Forgets a text that was not entered. */
    reset() {
      isEdited = false;
      refuse("");
    },
  };
}
