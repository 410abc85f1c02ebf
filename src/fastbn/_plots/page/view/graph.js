// The cards in their places, and the edges between them.

/** @type {(Element | null)[]} */
let arrows = [];

/** @param {HTMLElement[]} cards @param {View} view */
function layOut(cards, { around, depth }) {
  const layout = around.length
    ? arrange(neighbourhood(around, depth))
    : (content.layout ?? arrange(new Set(everyVariable)));
  /** @type {Element[]} */
  const outlines = [];
  layout.centres.forEach((centre, v) => {
    cards[v].hidden = !centre;
    if (!centre) return;
    const [width, height] = variables[v].box;
    const [x, y] = [centre[0] - width / 2, centre[1] - height / 2];
    Object.assign(cards[v].style, { left: `${x}px`, top: `${y}px` });
    outlines.push(shape("rect", { x, y, width, height }));
  });
  arrows = layout.routes.map((route, i) => route && arrow(edges[i], route));
  byId("edges").replaceChildren(...arrows.flatMap((own) => own ?? []));
  byId("bands").replaceChildren(
    ...layout.bands.map(([title, left, top, width, height]) => {
      const band = make("div", {}, title);
      band.style.cssText = `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`;
      return band;
    }),
  );
  byId("outlines").replaceChildren(...outlines);
  showArea(layout.size, layout.centres[around[0] ?? busiest()] ?? [0, 0]);
}

/** Where a network too large for the screen opens. */
function busiest() {
  const degrees = variables.map(({ highlight }) => (highlight ? edges.length : 0));
  for (const { parent, child } of edges) [parent, child].forEach((v) => degrees[v]++);
  return degrees.indexOf(Math.max(...degrees));
}

/** @param {Edge} edge @param {Point[]} route */
function arrow({ undecided, ofClock, highlight, label }, route) {
  const [[x, y], tip] = route.slice(-2);
  const [sideX, sideY] = [0.45 * (tip[1] - y), 0.45 * (x - tip[0])];
  const curve = shape("path", { d: `M${route[0]}C${route.slice(1, -1).join(" ")}` });
  const head = shape("polygon", { points: `${tip} ${x + sideX},${y + sideY} ${x - sideX},${y - sideY}` });
  const group = shape("g", {}, curve, head);
  group.classList.toggle("undecided", undecided);
  group.classList.toggle("of-clock", ofClock);
  group.classList.toggle("highlight", highlight);
  if (label) {
    const path = /** @type {SVGPathElement} */ (curve);
    const middle = path.getPointAtLength(path.getTotalLength() / 2);
    group.append(shape("text", { x: middle.x, y: middle.y }, label));
  }
  return group;
}

/** Marks the selected variable and the target, and fades the edges that an intervention cuts. @param {HTMLElement[]} cards @param {View} view */
function mark(cards, { findings, selected, target }) {
  cards.forEach((card, v) => {
    card.classList.toggle("selected", v === selected);
    card.classList.toggle("target", v === target);
  });
  edges.forEach(({ parent, child }, i) => {
    arrows[i]?.classList.toggle("cut", findings.get(child)?.set === true);
    arrows[i]?.classList.toggle("near", parent === selected || child === selected);
  });
}
