// @ts-check
// From the embedded data to processes and threads, and what can be measured of them.

/**
 * @param {string} name
 * @returns {any}
 */
function readData(name) {
  return JSON.parse(document.getElementById(`data-${name}`)?.textContent ?? "null");
}

/**
 * @param {[ProcessRow, ...ThreadRow[]]} rows
 * @param {number} position
 * @param {string[]} texts
 * @returns {Process}
 */
function readProcess([own, ...rows], position, texts) {
  const [rank, pid, host, program, state, time, mpi] = own;
  /** @type {Process} */
  const process = {
    label: rank < 0 ? `${texts[program]} ${pid}` : `rank ${rank}`,
    host: texts[host] || "an unknown host", program: texts[program], state: texts[state],
    rank, pid, time, mpi, position, threads: [],
  };
  process.threads = rows.map(([index, kind, cpus, placement, problem, time, cpuTime, split, ...cells]) => ({
    kind: texts[kind], cpus: texts[cpus], placement: texts[placement], problem: texts[problem],
    summed: Math.max(0, -index), process, index, time, cpuTime, cells,
    split: split.slice(0, 4), splitReasons: [texts[split[4]], texts[split[5]]],
  }));
  return process;
}

/** @returns {Model} */
function readModel() {
  /** @type {Layout} */
  const layout = readData("layout");
  /** @type {[ProcessRow, ...ThreadRow[]][]} */
  const rows = readData("processes");
  const processes = rows.map((row, position) => readProcess(row, position, layout.texts));
  // A rank's wrapper script and its children have the same rank.
  for (const same of groupBy(processes, (process) => process.label).values())
    for (const process of same.length > 1 ? same : []) process.label += ` ${process.program}`;
  return {
    run: readData("run"), totals: readData("totals"), machine: readData("machine"),
    regions: readData("regions"), layout, processes,
    threads: processes.flatMap((process) => process.threads),
  };
}

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

/**
 * The whole call path of each region in a depth-first list.
 * @param {{name: string, depth: number}[]} regions
 */
function pathsOf(regions) {
  /** @type {string[]} */
  const paths = [];
  return regions.map(({ name, depth }) =>
    (paths[depth] = (depth ? `${paths[depth - 1]} › ` : "") + (name || '""')));
}

/** @param {{region: ?string}} row */
function scopeName({ region }) {
  return region === null ? "Whole run" : region || '""';
}

/** @param {Thread} thread */
function threadName(thread) {
  return thread.summed ? `sum of ${counted(thread.summed, "thread")}` : `thread ${thread.index}`;
}

/** @param {Process} process */
function whyUnfinished({ state }) {
  if (state === "running") return "the process is still running";
  return state === "killed" ? "the process was killed or crashed" : "";
}

/** @param {Thread} thread */
function whyUnmeasured(thread) {
  return thread.problem || whyUnfinished(thread.process);
}

/** @type {Measure<Thread>} */
const WALL_TIME = {
  name: "Wall time", format: formatTime, cell: (thread) => thread.time,
  why: (thread) => whyUnmeasured(thread) || "the thread's start or end was not seen",
};

/** @type {Measure<Thread>} */
const CPU_USE = {
  name: "CPU use", detail: "of wall time", format: formatShare,
  cell: ({ cpuTime, time }) => (cpuTime !== null && typeof time === "number" && time ? cpuTime / time : null),
  why: (thread) => typeof thread.time !== "number"
    ? WALL_TIME.why(thread) : whyUnmeasured(thread) || "its CPU time was not measured",
};

/** @type {Measure<Thread>[]} */
const TIME_SPLIT = [["User", "mode"], ["Kernel", "mode"], ["Waiting", "for a CPU"], ["Blocked", ""]].map(
  ([name, detail], part) => ({
    name, detail, format: formatTime, cell: (thread) => thread.split[part],
    why: (thread) => thread.splitReasons[part >> 1] || WALL_TIME.why(thread),
  }));

/**
 * A measure for each event and metric that has a column.
 * @template T
 * @param {Model} model
 * @param {(row: T) => Cell[]} cellsOf
 * @param {(row: T) => string} why
 * @param {boolean} summed Whether a row's events are sums over threads.
 * @returns {Measure<T>[]}
 */
function countMeasures(model, cellsOf, why, summed) {
  return model.totals.filter((total) => total.measured).map((total, column) => ({
    name: total.name,
    detail: [total.unit, summed && !total.metric ? "sum" : ""].filter(Boolean).join(", "),
    format: total.time ? formatTime : formatCount,
    cell: (row) => cellsOf(row)[column],
    why: (row) => why(row) || whyNoTotal(total),
  }));
}

/** @param {Total} total */
function whyNoTotal(total) {
  return total.reason ??
    (total.metric ? "an input is missing, or the formula divides by 0" : "it could not be read");
}

/**
 * @param {Model} model
 * @returns {Measure<Thread>[]}
 */
function threadMeasures(model) {
  const counts = countMeasures(model, (thread) => thread.cells, whyUnmeasured, false);
  const split = model.threads.some((thread) => thread.split.some((cell) => cell !== null)) ? TIME_SPLIT : [];
  return [CPU_USE, WALL_TIME, ...split, ...counts.slice(0, model.layout.counts)];
}

/**
 * What was left out of the threads' rows to keep the file small.
 * @param {Model} model
 */
function omissions({ layout, totals }) {
  const columns = totals.filter((total) => total.measured).length - layout.counts;
  const parts = [
    layout.stride > 1 ? `all but one process in ${layout.stride}` : "",
    columns ? counted(columns, "event or metric", "events and metrics") : "",
  ].filter(Boolean);
  return parts.length ? `Left out for size: ${parts.join(", and ")}; --all includes them.` : "";
}
