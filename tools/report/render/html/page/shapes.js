// @ts-check
// What the charts of ranks share. They are drawn in SVG, which prints also with backgrounds off, and
// their fills differ in texture as well as in colour.

/** The patterns that page.css fills shapes with. */
function drawTextures() {
  const strokes = {
    mpi: "M-1 1l2-2M0 6l6-6M5 7l2-2", waiting: "M3 0v6", idle: "M2 3h2", ends: "M0 3h6",
    unknown: "M0 0l6 6M0 6l6-6", partial: "M-1 5l2 2M0 0l6 6M5-1l2 2",
  };
  return shape("svg", { class: "textures", "aria-hidden": "true" }, ...Object.entries(strokes).map(([name, d]) =>
    shape("pattern", { id: `texture-${name}`, width: 6, height: 6, patternUnits: "userSpaceOnUse" },
      shape("rect", { width: 6, height: 6 }), shape("path", { d }))));
}

/**
 * @param {string} fill A class.
 * @param {(Node | string)[]} text
 */
function keyEntry(fill, ...text) {
  return element("span", "entry",
    shape("svg", { "aria-hidden": "true" }, shape("rect", { class: fill, width: "100%", height: "100%" })),
    element("span", "", ...text));
}

/**
 * Pieces side by side, each with a class and its share of the width.
 * @param {[string, number][]} pieces
 */
function stackedBar(pieces) {
  let start = 0;
  return shape("svg", { class: "stack", "aria-hidden": "true" }, ...pieces.filter(([, share]) => share > 0).map(([fill, share]) =>
    shape("rect", { class: fill, x: `${100 * ((start += share) - share)}%`, width: `${100 * share}%`, height: "100%" })));
}

/**
 * Marks one of a chart's rows as the one that its readout tells of.
 * @param {HTMLElement} rows
 * @param {HTMLElement} row
 */
function markCurrent(rows, row) {
  chooseStop(rows, row);
  for (const other of stopsIn(rows)) other.ariaCurrent = String(other === row);
}

/** Says what is chosen in a chart, also to a screen reader. */
function readout() {
  return Object.assign(element("p", "details"), { ariaLive: "polite" });
}

/**
 * Unlike `disabled`, this lets a button keep the focus.
 * @param {HTMLElement} control
 * @param {boolean} usable
 */
function setUsable(control, usable) {
  control.ariaDisabled = String(!usable);
}

/**
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions By the key's name.
 */
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
  });
}
