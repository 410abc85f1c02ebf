// The shape of a number's distribution, on its card.

const SLICES = 36;

/** @param {number} v @param {Answer} usual which sets the axis, unless an answer lies beyond it */
function makeDensity(v, usual) {
  const { atom } = variables[v].support;
  const [before, now, spike, mark] = ["before", "now", "spike", "mark"].map((name) => shape("path", { class: name }));
  const picture = shape("svg", { viewBox: `0 0 ${SLICES} 1`, preserveAspectRatio: "none" }, now, before, spike, mark);
  const share = make("span", { className: "share" });
  const reach = 0.25 * (usual.high - usual.low) || usual.sd || 1;
  const ends = [usual.low - reach, usual.high + reach].map((x) => Math.max(x, variables[v].support.least ?? x));
  /** @param {Answer} answer */
  const atAtom = ({ draws }) => (atom === null ? 0 : (draws.lastIndexOf(atom) - draws.indexOf(atom) + Number(draws.includes(atom))) / draws.length || 0);

  /** @param {Answer} answer @param {Answer} prior */
  const show = (answer, prior) => {
    const low = Math.min(ends[0], answer.low, answer.mean, atom ?? Infinity);
    const width = (Math.max(ends[1], answer.high, answer.mean, atom ?? -Infinity) - low) / SLICES;
    /** Each is as tall as the picture, and leaves out the point mass. @param {Answer} own */
    const outline = (own) => {
      const mass = atAtom(own);
      const upTo = Array.from({ length: SLICES + 1 }, (_, k) => {
        const x = low + (k || -1e-6) * width;
        return chanceUpTo(v, own, x) - (atom !== null && x >= atom ? mass : 0);
      });
      const raw = upTo.slice(1).map((p, k) => p - upTo[k]);
      const heights = own.draws.length ? raw.map((p, k) => 2 * p + (raw[k - 1] ?? p) + (raw[k + 1] ?? p)) : raw;
      const peak = Math.max(...heights) / (0.95 - 0.5 * mass);
      const points = heights.map((p, k) => `${k + 0.5},${(1 - p / peak).toFixed(3)}`);
      return peak > 1e-9 ? `M0.5,1L${points.join(" ")}V1` : "";
    };
    /** @param {number} x @param {number} height */
    const upright = (x, height) => `M${((x - low) / width).toFixed(2)},1v${-height}`;
    const mass = atAtom(answer);
    before.setAttribute("d", answer === prior ? "" : outline(prior));
    now.setAttribute("d", outline(answer));
    spike.setAttribute("d", mass ? upright(atom ?? 0, mass) : "");
    mark.setAttribute("d", upright(answer.mean, answer.sd ? 0.45 : 1));
    write(share, mass ? `${percent(mass, true)} are ${atom}` : "");
  };
  return { element: make("div", { className: "scale" }, picture, share), show };
}
