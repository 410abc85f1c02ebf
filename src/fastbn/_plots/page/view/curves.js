// How a variable depends on each parent: a small chart for each, from what _plots/dependence.py worked out.

const CHART = { width: 280, height: 96, left: 52, right: 12, top: 6, bottom: 18 };
const LINE_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444"];
const MOST_TICKS = 4; // labels under one chart

/** All the charts share one vertical scale. @param {number} v @param {Dependence} dependence @returns {Child[]} */
function curveCharts(v, { caption, lines, panels }) {
  const { width, height, left, right, top, bottom } = CHART;
  const values = panels.flatMap((panel) => [...panel.lines, ...panel.band].flat());
  const [low, high] = isContinuous(v) ? [Math.min(...values), Math.max(...values)] : [0, Math.max(...values)];
  /** @param {number} value */
  const down = (value) => top + ((height - top - bottom) * (high - value)) / (high - low || 1);
  const charts = panels.map(({ places, labels, lines: heights, band }, k) => {
    const [first, last] = labels.length ? [-0.5, labels.length - 0.5] : [places[0], places[places.length - 1]];
    const across = places.map((x) => left + ((width - left - right) * (x - first)) / (last - first || 1));
    /** @param {number[]} own */
    const points = (own) => own.map((value, i) => `${across[i]},${down(value)}`);
    const marks = [shape("path", { class: "axes", d: `M${left},${top}V${height - bottom}H${width - right}` })];
    if (band.length) {
      const [lows, highs] = band.map(points);
      const d = labels.length ? lows.map((from, i) => `M${from}L${highs[i]}`).join("") : `M${[...lows, ...highs.reverse()].join(" ")}Z`;
      marks.push(shape("path", { class: labels.length ? "ranges" : "band", d }));
    }
    heights.forEach((own, line) => {
      const d = labels.length ? points(own).map((point) => `M${point}h0`).join("") : `M${points(own).join(" ")}`;
      marks.push(shape("path", { class: labels.length ? "dots" : "curve", d, stroke: LINE_COLOURS[line] }));
    });
    for (const value of [low, high]) {
      const text = isContinuous(v) ? amount(value, 3 * (high - low)) : `${Math.round(100 * value)}%`;
      marks.push(shape("text", { x: left - 4, y: down(value) + 4, "text-anchor": "end" }, text));
    }
    const ticks = labels.length ? [...labels.keys()].filter((i) => i % Math.ceil(labels.length / MOST_TICKS) === 0) : [0, places.length >> 1, places.length - 1];
    const letters = Math.floor(34 / ticks.length);
    for (const i of ticks) {
      const text = labels[i] ?? amount(places[i], 3 * (last - first));
      const anchor = !labels.length && i === places.length - 1 ? "end" : "middle";
      const short = labels.length && text.length > letters ? `${text.slice(0, letters - 1)}…` : text;
      marks.push(shape("text", { x: across[i], y: height - 4, "text-anchor": anchor }, short, shape("title", {}, text)));
    }
    const { name } = variables[variables[v].parents[k]];
    const chart = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${variables[v].name} against ${name}` }, ...marks);
    return make("figure", { className: "curves" }, chart, make("figcaption", {}, typed(name)));
  });
  const keys = lines.map((label, line) => {
    const key = make("span", { className: "key" }, typed(label));
    key.style.borderColor = LINE_COLOURS[line];
    return key;
  });
  return [quiet(caption), ...(keys.length > 1 ? [make("p", {}, ...keys)] : []), ...charts];
}
