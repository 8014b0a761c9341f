// @ts-check
// One measure for every thread: a row a process, a column a thread. In a large run a cell stands
// for several threads and shows the extreme one, so that no outlier is averaged away.

/**
 * At most `most` runs of neighbours.
 * @template T
 * @param {T[]} items
 * @param {number} most
 */
function bands(items, most) {
  const size = Math.ceil(items.length / most);
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

/**
 * The thread with the highest value times `sign`; without any value, one that says why.
 * @param {Thread[]} threads
 * @param {Measure<Thread>} measure
 * @param {number} sign
 */
function extremeThread(threads, measure, sign) {
  /** @param {Thread} thread */
  const score = (thread) => {
    const cell = measure.cell(thread), value = valueOf(cell);
    return value !== null ? sign * value : cell === null ? -Number.MAX_VALUE : -Infinity;
  };
  return threads.reduce((best, thread) => (score(thread) > score(best) ? thread : best));
}

/**
 * @param {Process[]} processes
 * @param {Measure<Thread>} measure
 * @param {number} sign
 * @param {(processes: Process[]) => void} zoom
 */
function drawHeatTable(processes, measure, sign, zoom) {
  const MOST_ROWS = 32, MOST_COLUMNS = 64, MOST_LABELLED = 16;
  /** @param {Process[]} some */
  const threadsOf = (some) => some.flatMap((process) => process.threads).filter((thread) => !thread.summed);
  const threads = threadsOf(processes);
  const rows = bands(processes, MOST_ROWS);
  const columns = bands([...groupBy(threads, (thread) => thread.index)].sort(([a], [b]) => a - b), MOST_COLUMNS);
  const columnOf = new Map(columns.flatMap((band, column) => band.map(([index]) => [index, column])));
  const values = threads.flatMap((thread) => valueOf(measure.cell(thread)) ?? []);
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), measure === CPU_USE ? 1 : low);
  const labelled = columns.length <= MOST_LABELLED;

  /** @param {Thread[]} [some] */
  const drawCell = (some) => {
    if (!some) return element("td");
    const thread = extremeThread(some, measure, sign);
    const cell = measure.cell(thread), value = valueOf(cell);
    const box = element("td", cell === null ? "na" : "", labelled || value === null ? cellText(cell, measure.format) : "");
    if (value !== null) heat(box, high > low ? (value - low) / (high - low) : 0);
    return withTip(box, () => `${thread.process.label}, ${threadName(thread)} (${thread.kind})\n` +
      `${measure.name}: ${explained(measure, thread)}` +
      (some.length > 1 ? `\nThe ${sign > 0 ? "highest" : "lowest"} of ${counted(some.length, "thread")}` : ""));
  };
  const headings = columns.map((band) => {
    const kinds = new Set(band.flatMap(([, some]) => some.map((thread) => thread.kind)));
    const heading = element("th", "", `${labelled ? "t" : ""}${band[0][0]}${band.length > 1 ? "+" : ""}`,
      element("small", "", labelled && kinds.size === 1 ? [...kinds][0] : ""));
    heading.style.width = `${100 / columns.length}%`;
    return heading;
  });
  const lines = rows.map((band) => {
    const cells = groupBy(threadsOf(band), (thread) => columnOf.get(thread.index));
    const [first, last] = [band[0], band[band.length - 1]];
    const range = `${first.label} – ${first.rank >= 0 && last.rank >= 0 ? last.rank : last.label}`;
    const line = element("tr", band.length > 1 ? "zooms" : "",
      element("th", "", band.length > 1 ? range : first.label), ...columns.map((_, column) => drawCell(cells.get(column))));
    if (band.length > 1) line.addEventListener("click", () => zoom(band));
    return line;
  });
  return {
    table: element("table", rows.length > 12 ? "heat dense" : "heat",
      element("thead", "", element("tr", "", element("th"), ...headings)), element("tbody", "", ...lines)),
    key: values.length ? heatKey(measure.format(low), measure.format(high)) : "",
    merged: processes.length > rows.length || columnOf.size > columns.length,
  };
}

/** @param {Model} model */
function drawHeatMap(model) {
  const { layout } = model;
  /** @type {Measure<Thread>[]} */
  const regions = pathsOf(layout.regions).map((path, column) => ({
    name: `Time in ${path}`, format: formatTime, why: () => "no call finished",
    cell: (thread) => thread.cells[layout.counts + column],
  }));
  const measures = [...threadMeasures(model), ...regions];
  const controls = element("div", "controls"), key = element("span"), map = element("div");
  let shown = model.processes;

  function draw(processes = shown) {
    shown = processes;
    const drawn = drawHeatTable(shown, measures[measure.selectedIndex], extreme.selectedIndex ? -1 : 1, draw);
    extreme.hidden = !drawn.merged;
    back.hidden = shown === model.processes;
    key.replaceChildren(drawn.key);
    map.replaceChildren(element("div", "scroll", drawn.table), caption(
      drawn.merged ? "A cell stands for several threads; click a row of several processes to open it." : "",
      model.threads.some((thread) => thread.summed) ? "Summed threads are left out." : "",
      regions.length < model.regions.total
        ? `${regions.length} of ${counted(model.regions.total, "region")} can be chosen, the longest first.` : "",
      omissions(model)));
  }

  const names = measures.map(({ name, detail }) => (detail ? `${name} (${detail})` : name));
  const measure = chooser("Measure", names, () => draw());
  const extreme = chooser("Value of a cell", ["Highest", "Lowest"], () => draw());
  const back = button("All processes", () => draw(model.processes));
  const useful = measures.findIndex((one) => model.threads.some((thread) => one.cell(thread) !== null));
  measure.selectedIndex = Math.max(0, useful);
  controls.append(measure, extreme, back, key);
  draw();
  return [controls, map];
}
