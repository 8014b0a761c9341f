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
    return value !== null ? sign * value : isMissing(cell) ? -Number.MAX_VALUE : -Infinity;
  };
  return threads.reduce((best, thread) => (score(thread) > score(best) ? thread : best));
}

/**
 * From the least to the most, so that a few percent show; but nearly equal values must look alike.
 * @param {number[]} values
 * @param {number} leastSpan
 */
function heatRange(values, leastSpan = 0) {
  const LEAST_SPAN = 0.05;
  const low = values.reduce((a, b) => Math.min(a, b), Infinity), most = values.reduce((a, b) => Math.max(a, b), low);
  return { low, high: Math.max(most, low + leastSpan, low + LEAST_SPAN * Math.abs(low)) };
}

/**
 * @param {Process[]} processes
 * @param {{measure: Measure<Thread>, sign: number, byColumn: boolean, isBystander: (thread: Thread) => boolean}} view
 *   A bystander's value would stretch the scale, so it gets no colour.
 * @param {(processes: Process[]) => void} zoom
 */
function drawHeatTable(processes, { measure, sign, byColumn, isBystander }, zoom) {
  const MOST_ROWS = 32, MOST_COLUMNS = 64, MOST_LABELLED = 16;
  /** @param {Process[]} some */
  const threadsOf = (some) => some.flatMap((process) => process.threads).filter((thread) => !thread.summed);
  const rows = bands(processes, MOST_ROWS);
  const columns = bands([...groupBy(threadsOf(processes), (thread) => thread.index)].sort(([a], [b]) => a - b), MOST_COLUMNS);
  const columnOf = new Map(columns.flatMap((band, column) => band.map(([index]) => [index, column])));
  const labelled = columns.length <= MOST_LABELLED;
  const grid = rows.map((band) => {
    const cells = groupBy(threadsOf(band), (thread) => columnOf.get(thread.index));
    return columns.map((_, column) => cells.get(column))
      .map((some) => some && { thread: extremeThread(some, measure, sign), count: some.length });
  });
  /** @param {typeof grid[0]} cells */
  const rangeOf = (cells) =>
    heatRange(cells.flatMap((cell) => (cell && !isBystander(cell.thread) ? valueOf(measure.cell(cell.thread)) ?? [] : [])),
      measure.leastSpan);
  const overall = rangeOf(grid.flat());
  const ranges = columns.map((_, column) => (byColumn ? rangeOf(grid.map((cells) => cells[column])) : overall));

  /** @type {(shown: typeof grid[0][0], column: number) => HTMLElement} */
  const drawCell = (shown, column) => {
    if (!shown) return element("td");
    const { thread, count } = shown, cell = measure.cell(thread), value = valueOf(cell), { low, high } = ranges[column];
    const box = element("td", isMissing(cell) ? "na" : "", labelled || value === null ? cellText(cell, measure.format) : "");
    if (value !== null && isBystander(thread)) box.className = "bystander";
    else if (value !== null) heat(box, high > low ? (value - low) / (high - low) : 0);
    return withTip(box, () => `${threadLabel(thread)}\n${measure.name}: ${explained(measure, thread)}` +
      (count > 1 ? `\nThe ${sign > 0 ? "highest" : "lowest"} of ${counted(count, "thread")}` : ""));
  };
  const headings = columns.map((band) => {
    const kinds = new Set(band.flatMap(([, some]) => some.map((thread) => thread.kind)));
    const heading = element("th", "", `${labelled ? "t" : ""}${band[0][0]}${band.length > 1 ? "+" : ""}`,
      element("small", "", labelled && kinds.size === 1 ? [...kinds][0] : ""));
    heading.style.width = `${100 / columns.length}%`;
    return heading;
  });
  const lines = rows.map((band, row) => {
    const [first, last] = [band[0], band[band.length - 1]];
    const range = `${first.label} – ${first.rank >= 0 && last.rank >= 0 ? last.rank : last.label}`;
    return element("tr", "", element("th", "", band.length > 1 ? asStop(button(range, () => zoom(band))) : first.label),
      ...grid[row].map(drawCell));
  });
  const table = oneTabStop(element("table", `heat ${rows.length > 12 ? "dense" : ""} ${labelled ? "" : "wide"}`,
    element("thead", "", element("tr", "", element("th"), ...headings)), element("tbody", "", ...lines)));
  return {
    table, manyWays: rows.length > 1 && columns.length > 1,
    keys: [!isFinite(overall.low) ? "" : byColumn ? heatKey("least", "most") : heatKey(measure.format(overall.low), measure.format(overall.high)),
      table.querySelector(".bystander") ? element("span", "key", element("i", "bystander"), "idle") : ""],
    merged: processes.length > rows.length || columnOf.size > columns.length,
    /** @param {Process} process */
    stopOf: (process) => stopsIn(lines[rows.findIndex((band) => band.includes(process))])[0],
  };
}

/** @param {Model} model */
function drawHeatMap(model) {
  const { layout } = model;
  /** @type {Measure<Thread>[]} */
  const regions = pathsOf(layout.regions).map((path, column) => ({
    // A list cuts what it cannot show at the end.
    name: `Time in ${path.length > 40 ? path.replace(/^.* › /s, "… › ") : path}`, format: formatTime,
    cell: (thread) => thread.cells[layout.counts + column], why: (thread) => whyUnmeasured(thread) || "no call finished",
  }));
  const measures = [...threadMeasures(model), ...regions];
  /** @param {Thread} thread */
  const isBystander = (thread) => thread.index > 0 && isIdle(thread) && regions.every(({ cell }) => cell(thread) === false);
  const key = element("span", "controls"), map = element("div"), levels = [model.processes];

  function draw() {
    const drawn = drawHeatTable(levels[levels.length - 1], {
      measure: measures[measure.selectedIndex], sign: extreme.selectedIndex ? -1 : 1, byColumn: scale.selectedIndex > 0, isBystander,
    }, zoomIn);
    extreme.hidden = !drawn.merged;
    scale.hidden = !drawn.manyWays;
    setUsable(back, levels.length > 1);
    key.replaceChildren(...drawn.keys);
    map.replaceChildren(element("div", "scroll", drawn.table), caption(
      drawn.merged ? "A cell stands for several threads. Choose a range of processes to open it." : "",
      model.threads.some((thread) => thread.summed) ? "Summed threads are left out." : "",
      regions.length < model.regions.total
        ? `${regions.length} of ${counted(model.regions.total, "region")} can be chosen, the longest first.` : "",
      omissions(model)));
    return drawn;
  }

  /** @param {Process[]} band */
  function zoomIn(band) {
    levels.push(band);
    draw().stopOf(band[0])?.focus();
  }

  function zoomOut() {
    const hadFocus = map.contains(document.activeElement), left = levels.length > 1 && levels.pop();
    const stop = left && draw().stopOf(left[0]);
    if (stop && hadFocus) stop.focus();
  }

  const names = measures.map(({ name, detail }) => (detail ? `${name} (${detail})` : name));
  const measure = chooser("Measure", names, draw), extreme = chooser("Value of a cell", ["Highest", "Lowest"], draw);
  const scale = chooser("Scale", ["One scale", "A scale a column"], draw), back = button("Zoom out", zoomOut);
  const useful = measures.findIndex((one) => model.threads.some((thread) => !isMissing(one.cell(thread))));
  measure.selectedIndex = Math.max(0, useful);
  onKeys(map, { Escape: zoomOut });
  back.hidden = !draw().table.querySelector("button");
  return [element("div", "controls", measure, extreme, scale, back, key), map];
}
