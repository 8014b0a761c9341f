// @ts-check
// What each thread did over time: a lane a thread, or in a large run one for several processes.

/** @typedef {{binSeconds: number, byThread: boolean, events: string[], unsampled: ?string, problems: string[]}} Timeline */

/**
 * CPU use, then the rate of each event, with a cell a bin.
 * @typedef {{name: string, series: Cell[][]}} Lane
 */

/**
 * What the chart can show. Memory and bytes come in this shape, with a lane a process or host.
 * @typedef {{name: string, unit: string, lanes: {name: string, cells: Cell[]}[]}} LaneMeasure
 */

/**
 * @param {number} value
 * @param {string} unit
 */
function formatMeasure(value, unit) {
  if (unit === "share") return formatShare(value);
  if (unit === "count") return `${formatCount(value)} per second`;
  return (value ? scaled(value, ["B", "kB", "MB", "GB", "TB"]) : "0 B") + (unit === "rate" ? " per second" : "");
}

/** @param {number} span Of an axis, which gets as many round numbers as the window has room for. */
function tickStep(span) {
  const rough = span / (innerWidth < 700 ? 4 : 8), power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
}

/** @param {number} seconds */
function drawTimeAxis(seconds) {
  const step = tickStep(seconds);
  const axis = element("div", "lane axis");
  for (let tick = 0; (tick + 0.5) * step < seconds; tick++) {
    // In a narrow window, a label in the last fifth would stick out of the page.
    const label = element("span", tick * step > 0.8 * seconds ? "late" : "", formatTime(tick * step));
    label.style.left = `${(100 * tick * step) / seconds}%`;
    axis.append(label);
  }
  return axis;
}

/**
 * One gradient with a hard stop at each bin, as an element a bin would make the page slow.
 * @param {Cell[]} cells
 * @param {number} high
 */
function laneBackground(cells, high) {
  const stops = cells.map((cell, bin) => {
    const value = valueOf(cell);
    const colour = value !== null
      ? `color-mix(in srgb, var(--hot) ${Math.min(100, Math.max(0, (100 * value) / high)).toFixed()}%, var(--cold))`
      : isMissing(cell) ? "var(--unknown)" : "transparent";
    return `${colour} 0 ${(100 * (bin + 1)) / cells.length}%`;
  });
  return `linear-gradient(90deg, ${stops.join()})`;
}

/** @param {Model} model */
function drawTimeline({ run }) {
  /** @type {Timeline} */
  const timeline = readData("timeline");
  /** @type {Lane[]} */
  const lanes = readData("lanes");
  if (!lanes.length) return [caption("This run has no timeline; perfrt run --timeline 100ms takes one.")];
  const { binSeconds, byThread, events, problems } = timeline;
  const bins = lanes[0].series[0].length;
  if (!bins) return problems.map((problem) => caption(problem));
  const key = element("span", "controls"), chart = element("div", "lanes"), details = readout(), cursor = element("i", "cursor");
  /** @type {HTMLElement[]} */
  let strips = [];
  let chosen = { lane: 0, bin: bins >> 1 };

  /** @type {LaneMeasure[]} */
  const measures = ["CPU use", ...events].map((name, series) => ({
    name, unit: series ? "count" : "share", lanes: lanes.map((lane) => ({ name: lane.name, cells: lane.series[series] })),
  })).concat(readData("resources"));

  /** @param {{lane: number, bin: number}} place */
  function describe({ lane, bin }) {
    const { unit, lanes: shown } = measures[measure.selectedIndex], cell = shown[lane].cells[bin];
    return `${shown[lane].name}, at ${formatTime(bin * binSeconds)}\n${measure.value}: ` + (cell === false ? "not running"
      : cellText(cell, (value) => formatMeasure(value, unit)) + (isMissing(cell) ? ": not sampled" : ""));
  }

  /** @type {(lane: number, bin: number) => {lane: number, bin: number}} */
  const within = (lane, bin) =>
    ({ lane: Math.max(0, Math.min(strips.length - 1, lane)), bin: Math.max(0, Math.min(bins - 1, Math.floor(bin))) });

  /** @type {(lane: number, bin: number) => void} */
  function select(lane, bin) {
    chosen = within(lane, bin);
    cursor.style.left = `${(100 * (chosen.bin + 0.5)) / bins}%`;
    strips[chosen.lane].append(cursor);
    details.textContent = describe(chosen);
  }

  function draw() {
    const { unit, lanes: shown } = measures[measure.selectedIndex];
    const cells = shown.flatMap((lane) => lane.cells);
    const high = (unit !== "share" && cells.map(valueOf).reduce((a, b) => Math.max(a ?? 0, b ?? 0), 0)) || 1;
    key.replaceChildren(heatKey(measure.selectedIndex ? "0" : "idle", formatMeasure(high, unit)),
      cells.includes(false) ? element("span", "key", element("i", "absent"), "not running") : "",
      cells.some(isMissing) ? element("span", "key", element("i", "unknown"), "n/a: not sampled") : "");
    strips = shown.map((lane, index) => {
      const strip = element("div", "lane");
      /** @param {MouseEvent} event */
      const binAt = ({ clientX }) => (bins * (clientX - strip.getBoundingClientRect().left)) / strip.offsetWidth;
      strip.style.setProperty("--bins", laneBackground(lane.cells, high));
      strip.addEventListener("click", (event) => select(index, binAt(event)));
      return withHoverTip(strip, (event) => describe(within(index, binAt(event))));
    });
    chart.replaceChildren(...strips.flatMap((strip, lane) => [element("span", "", shown[lane].name), strip]),
      element("span"), drawTimeAxis(bins * binSeconds));
    select(chosen.lane, chosen.bin);
  }

  /** @type {(lanes: number, steps: number) => () => void} */
  const move = (down, steps) => () => {
    select(chosen.lane + down, chosen.bin + steps);
    cursor.scrollIntoView({ block: "nearest" });
  };
  Object.assign(chart, { tabIndex: 0, role: "application", ariaLabel: "Timeline. Arrow keys move." });
  onKeys(chart, {
    ArrowUp: move(-1, 0), ArrowDown: move(1, 0), ArrowLeft: move(0, -1), ArrowRight: move(0, 1),
    PageUp: move(0, -16), PageDown: move(0, 16), Home: move(0, -bins), End: move(0, bins),
  });
  const measure = chooser("Measure", measures.map(({ name }) => name), draw);
  draw();
  return [element("div", "controls", measure, key), element("div", "", chart, details), caption(timeline.unsampled ?? ""),
    caption("What happened between two samples is spread evenly over that time.",
      byThread ? "" : "A lane is the mean over its threads, processes or hosts.", run.hosts > 1 ? "Hosts are aligned by their clocks." : ""),
    ...problems.map((problem) => caption(problem))];
}
