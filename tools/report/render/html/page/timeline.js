// @ts-check
// What each thread did over time: a lane a thread, or in a large run one for several processes.

/** @typedef {{binSeconds: number, byThread: boolean, events: string[], problems: string[]}} Timeline */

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
    const label = element("span", "", formatTime(tick * step));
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
      : cell === null ? "var(--unknown)" : "transparent";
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
  const key = element("span", "controls"), chart = element("div", "lanes");

  /** @type {LaneMeasure[]} */
  const measures = ["CPU use", ...events].map((name, series) => ({
    name, unit: series ? "count" : "share", lanes: lanes.map((lane) => ({ name: lane.name, cells: lane.series[series] })),
  })).concat(readData("resources"));

  function draw() {
    const { unit, lanes: shown } = measures[measure.selectedIndex];
    /** @param {number} value */
    const format = (value) => formatMeasure(value, unit);
    const cells = shown.flatMap((lane) => lane.cells);
    const high = (unit !== "share" && cells.map(valueOf).reduce((a, b) => Math.max(a ?? 0, b ?? 0), 0)) || 1;
    key.replaceChildren(heatKey("0", format(high)),
      cells.includes(null) ? element("span", "key", element("i", "unknown"), "n/a: not sampled") : "");
    chart.replaceChildren(...shown.flatMap(({ name, cells: all }) => {
      const strip = element("div", "lane");
      strip.style.background = laneBackground(all, high);
      return [element("span", "", name), withTip(strip, (event) => {
        const bin = Math.max(0, Math.min(bins - 1, Math.floor((bins * event.offsetX) / strip.offsetWidth)));
        const cell = all[bin];
        return `${name}, at ${formatTime(bin * binSeconds)}\n` +
          (cell === false ? "not running" : cellText(cell, format) + (cell === null ? ": not sampled" : ""));
      })];
    }), element("span"), drawTimeAxis(bins * binSeconds));
  }

  const measure = chooser("Measure", measures.map(({ name }) => name), draw);
  draw();
  return [element("div", "controls", measure, key), chart,
    caption("What happened between two samples is spread evenly over that time.",
      byThread ? "" : "A lane is the mean over its threads, processes or hosts.", run.hosts > 1 ? "Hosts are aligned by their clocks." : ""),
    ...problems.map((problem) => caption(problem))];
}
