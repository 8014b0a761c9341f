// @ts-check
// Texts that explain an element, for the mouse, the keyboard and touch alike.

/** @type {?() => void} Shows the tip of the element that has the focus. */
let showFocusedTip = null;

/**
 * @param {string} text An empty one hides the tip.
 * @param {{left: number, top: number, bottom: number}} beside What it must not cover.
 */
function showTip(text, beside = { left: 0, top: 0, bottom: 0 }) {
  const tip = /** @type {HTMLElement} */ (document.getElementById("tip"));
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const fits = beside.bottom + 4 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(0, Math.min(beside.left, room))}px`;
  tip.style.top = `${fits ? beside.bottom + 4 : beside.top - tip.offsetHeight - 4}px`;
}

/**
 * Only for the mouse, so the chart's readout must give the same text.
 * @template {HTMLElement | SVGElement} E
 * @param {E} target
 * @param {(event: PointerEvent) => string} text
 */
function withHoverTip(target, text) {
  target.addEventListener("pointermove", (event) => {
    const pointer = /** @type {PointerEvent} */ (event), { clientX, clientY } = pointer;
    showTip(text(pointer), { left: clientX + 12, top: clientY - 4, bottom: clientY + 14 });
  });
  for (const type of ["pointerleave", "click"]) target.addEventListener(type, () => showTip(""));
  return target;
}

/**
 * It must lie in a group of oneTabStop().
 * @template {HTMLElement | SVGElement} E
 * @param {E} target
 * @param {() => string} text
 */
function withTip(target, text) {
  const show = () => showTip(text(), target.getBoundingClientRect());
  withHoverTip(asStop(target), text).setAttribute("aria-describedby", "tip");
  for (const type of ["focus", "click"]) target.addEventListener(type, () => (showFocusedTip = show)());
  target.addEventListener("blur", dismissTip);
  return target;
}

function dismissTip() {
  showFocusedTip = null;
  showTip("");
}

addEventListener("scroll", () => showFocusedTip?.(), { capture: true });
addEventListener("keydown", ({ key }) => key === "Escape" && dismissTip());

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} target
 */
function asStop(target) {
  target.classList.add("stop");
  target.tabIndex = -1;
  return target;
}

/**
 * @param {Element} group
 * @returns {HTMLElement[]}
 */
function stopsIn(group) {
  return /** @type {HTMLElement[]} */ ([...group.querySelectorAll(".stop")]);
}

/**
 * @param {Element} group
 * @param {?EventTarget} chosen The one of its stops that Tab reaches.
 */
function chooseStop(group, chosen) {
  const stops = stopsIn(group);
  if (stops.some((stop) => stop === chosen))
    for (const stop of stops) stop.tabIndex = stop === chosen ? 0 : -1;
}

/**
 * The nearest in the nearest row above or below.
 * @param {HTMLElement[]} stops
 * @param {Element} from
 * @param {number} sign 1 for below.
 */
function stopAcross(stops, from, sign) {
  const here = from.getBoundingClientRect(), x = here.left + Math.min(here.width / 2, 40);
  let best = null, least = Infinity;
  for (const stop of stops) {
    const { top, bottom, left, right } = stop.getBoundingClientRect();
    const gap = sign > 0 ? top - here.bottom : here.top - bottom;
    const distance = 1e4 * Math.round(gap / 8) + Math.max(0, left - x, x - right);
    if (gap > -2 && distance < least) [best, least] = [stop, distance];
  }
  return best;
}

/** @param {Event} event */
function walkStops(event) {
  const { key, altKey, ctrlKey, metaKey } = /** @type {KeyboardEvent} */ (event);
  const stops = stopsIn(/** @type {Element} */ (event.currentTarget)), at = stops.findIndex((stop) => stop === event.target);
  /** @type {Record<string, () => ?HTMLElement>} */
  const ways = {
    ArrowLeft: () => stops[at - 1], ArrowRight: () => stops[at + 1], Home: () => stops[0], End: () => stops[stops.length - 1],
    ArrowUp: () => stopAcross(stops, stops[at], -1), ArrowDown: () => stopAcross(stops, stops[at], 1),
  };
  if (at < 0 || !ways[key] || altKey || ctrlKey || metaKey) return;
  event.preventDefault();
  ways[key]()?.focus();
}

/** @param {Event} event */
function rememberStop({ currentTarget, target }) {
  chooseStop(/** @type {Element} */ (currentTarget), target);
}

/**
 * Tab reaches one of the group's stops, and the arrow keys the others. Call it again when they change.
 * @template {Element} E
 * @param {E} group
 */
function oneTabStop(group) {
  group.addEventListener("keydown", walkStops);
  group.addEventListener("focusin", rememberStop);
  chooseStop(group, group.querySelector(".stop"));
  return group;
}

/**
 * A cell's text, with its reason if it has one.
 * @param {"td" | "b"} tag
 * @param {Cell} cell
 * @param {(value: number) => string} format
 * @param {string} reason
 */
function drawValue(tag, cell, format, reason = reasonOf(cell)) {
  const box = element(tag, isMissing(cell) ? "na" : reason && "inexact", cellText(cell, format));
  return reason ? withTip(box, () => reason) : box;
}

/**
 * A text that loses its middle where it does not fit, since a path has its name at the end.
 * @param {string} text
 */
function keepingItsEnd(text) {
  const LONGEST_END = 40, USUAL_END = 16, letters = [...text];
  const name = [.../(?:^|\/|› |\u2003)((?:(?!\/|› |\u2003).)*)$/s.exec(text)?.[1] ?? ""].length;
  const cut = Math.max(0, letters.length - (name && name <= LONGEST_END ? name : USUAL_END));
  return element("span", "cut", element("span", "", letters.slice(0, cut).join("")),
    element("span", "", element("bdi", "", letters.slice(cut).join(""))));
}

/** @param {Element} box It holds the result of keepingItsEnd(). */
function isCut(box) {
  return [...box.querySelectorAll(".cut > span")].some((part) => part.scrollWidth > part.clientWidth);
}
