// Pan and zoom. Panning is the browser's own scrolling, so touch, keys and focus all move the view.

const MARGIN = 20;
const [LEAST_LEGIBLE, READABLE, LARGEST_FIT, LARGEST] = [0.55, 0.8, 1.25, 3];
/** A finger needs the cards at their full size. */
const isTouch = () => matchMedia("(pointer: coarse), (max-width: 480px)").matches;
const MAP_MS = 2500;
const DRAG = 4; // a pointer that moves less has clicked

const [stage, sizer] = [byId("stage"), byId("sizer")];
/** @type {Point} */
let area = [1, 1];
let zoom = 1;

const fitting = () =>
  Math.min(
    LARGEST_FIT,
    (stage.offsetWidth - 2) / (area[0] + 2 * MARGIN),
    (stage.offsetHeight - 2) / (area[1] + 2 * MARGIN),
  );

/** @returns {Point} */
function middle() {
  const { left, top } = stage.getBoundingClientRect();
  return [left + stage.clientWidth / 2, top + stage.clientHeight / 2];
}

/** The graph's point under a point of the screen. @param {Point} point @returns {Point} */
function under([x, y]) {
  const { left, top } = sizer.getBoundingClientRect();
  return [(x - left) / zoom - MARGIN, (y - top) / zoom - MARGIN];
}

/** Zooms, with the graph's point `focus` under the screen's point `at`. @param {number} wanted */
function zoomTo(wanted, at = middle(), focus = under(at)) {
  zoom = Math.max(Math.min(fitting(), LEAST_LEGIBLE), Math.min(wanted, LARGEST));
  // Not as custom properties: every card would inherit them, and be styled again at each step of a pinch.
  sizer.style.width = `${(area[0] + 2 * MARGIN) * zoom}px`;
  sizer.style.height = `${(area[1] + 2 * MARGIN) * zoom}px`;
  byId("canvas").style.scale = String(zoom);
  const [x, y] = under(at);
  stage.scrollBy((focus[0] - x) * zoom, (focus[1] - y) * zoom);
  updateMap();
}

/** The map shows while the view moves, and then fades from the cards that it covers. */
function updateMap() {
  const { left, top } = stage.getBoundingClientRect();
  const [x, y] = under([left, top]);
  const frame = { x, y, width: stage.clientWidth / zoom, height: stage.clientHeight / zoom };
  for (const [name, value] of Object.entries(frame)) byId("frame").setAttribute(name, String(value));
  byId("map").classList.toggle("needless", zoom <= fitting() * 1.001);
  for (const fading of byId("map").getAnimations()) fading.cancel();
  byId("map").animate({ opacity: [1, 1, 0], offset: [0, 0.8, 1] }, MAP_MS);
}

/** Shows the whole if its text can then be read, and otherwise the part around `focus`. @param {Point} size @param {Point} focus */
function showArea(size, focus) {
  area = size;
  sizer.style.cssText = `--across: ${size[0]}px; --down: ${size[1]}px; --margin: ${MARGIN}px`;
  byId("map").setAttribute("viewBox", `0 0 ${size}`);
  const wanted = isTouch() ? Math.max(fitting(), 1) : fitting() >= LEAST_LEGIBLE ? fitting() : READABLE;
  zoomTo(wanted, middle(), focus);
}

/** @param {HTMLElement} card */
function reveal(card) {
  zoomTo(Math.max(zoom, isTouch() ? 1 : READABLE));
  const { left, top, width, height } = card.getBoundingClientRect();
  const [x, y] = middle();
  stage.scrollBy(left + width / 2 - x, top + height / 2 - y);
  stage.scrollIntoView({ block: "nearest" });
}

/** @param {TouchEvent} event */
function pinch({ touches: [a, b] }) {
  /** @type {Point} */
  const at = [(a.clientX + b.clientX) / 2, (a.clientY + b.clientY) / 2];
  return { at, spread: Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) };
}

/** @param {PointerEvent} down */
function drag(down) {
  const target = /** @type {HTMLElement} */ (down.target);
  const onScrollbar =
    target === stage && (down.offsetX >= stage.clientWidth || down.offsetY >= stage.clientHeight);
  if (down.pointerType !== "mouse" || down.button !== 0 || target.closest("input") || onScrollbar) return;
  const [x, y] = [stage.scrollLeft + down.clientX, stage.scrollTop + down.clientY];
  stage.onpointermove = (move) => {
    if (!move.buttons) return void (stage.onpointermove = null);
    // Once the stage holds the pointer, letting go clicks on no card.
    if (Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) > DRAG)
      stage.setPointerCapture(move.pointerId);
    if (stage.hasPointerCapture(move.pointerId)) stage.scrollTo(x - move.clientX, y - move.clientY);
  };
}

function startViewport() {
  byId("zoom-in").onclick = () => zoomTo(zoom * 1.3);
  byId("zoom-out").onclick = () => zoomTo(zoom / 1.3);
  byId("fit").onclick = () => zoomTo(fitting());
  stage.onscroll = updateMap;
  stage.onpointerdown = drag;
  addEventListener("resize", () => zoomTo(zoom));
  stage.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a pinch on a trackpad comes with ctrlKey
    event.preventDefault();
    zoomTo(zoom * Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 120), [event.clientX, event.clientY]);
  });
  let zoomPerPixel = 0;
  stage.addEventListener("touchstart", (event) => {
    if (event.touches.length === 2) zoomPerPixel = zoom / pinch(event).spread;
  });
  stage.addEventListener("touchmove", (event) => {
    if (event.touches.length !== 2) return;
    if (event.cancelable) event.preventDefault();
    zoomTo(zoomPerPixel * pinch(event).spread, pinch(event).at);
  });
}
