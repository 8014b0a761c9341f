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
    summed: Math.max(0, -index), process, index, time, cpuTime, split, cells,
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
    regions: readData("regions"), timeBars: readData("timeBars"), layout, processes,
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

/** What the page's sums are of. */
function wholeName() {
  return readData("run").part ? "This part" : "Whole run";
}

/** @param {{region: ?string}} row */
function scopeName({ region }) {
  return region === null ? wholeName() : region || '""';
}

/** @param {Thread} thread */
function threadName(thread) {
  return thread.summed ? `sum of ${counted(thread.summed, "thread")}` : `thread ${thread.index}`;
}

/** @param {Thread} thread */
function threadLabel(thread) {
  return `${thread.process.label} ${threadName(thread)} (${thread.kind})`;
}

/** @param {Process} process */
function whyUnfinished({ state, time }) {
  if (state === "running") return "the process is still running";
  return state === "killed" ? reasonOf(time) || "the process was killed, and nothing read this at its end" : "";
}

/** @param {Thread} thread */
function whyUnmeasured(thread) {
  return thread.problem || reasonOf(thread.cpuTime) || reasonOf(thread.time) || whyUnfinished(thread.process);
}

/** @type {Measure<Thread>} */
const WALL_TIME = {
  name: "Wall time", format: formatTime, cell: (thread) => thread.time,
  why: (thread) => whyUnmeasured(thread) || "the thread's start or end was not seen",
};

/** @type {Measure<Thread>} */
const CPU_USE = {
  name: "CPU use", detail: "of wall time", leastSpan: 0.05, format: formatShare,
  cell: ({ cpuTime, time }) => (isLowerBound(cpuTime) || isMissing(cpuTime) || typeof time !== "number" || !time
    ? null : (valueOf(cpuTime) ?? 0) / time),
  why: (thread) => reasonFor(WALL_TIME, thread) || whyUnmeasured(thread) || "its CPU time was not measured",
};

/** @param {Thread} thread */
function isIdle(thread) {
  return (valueOf(CPU_USE.cell(thread)) ?? 1) < 0.01;
}

/** @param {Thread} thread */
function whyNoCpus(thread) {
  return thread.cpus ? "" : whyUnmeasured(thread) || "its affinity was never read";
}

/** @type {Measure<Thread>[]} */
const TIME_SPLIT = [["User", "mode"], ["Kernel", "mode"], ["Waiting", "for a CPU"], ["Blocked", ""]].map(
  ([name, detail], part) => ({ name, detail, format: formatTime, cell: (thread) => thread.split[part], why: WALL_TIME.why }));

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
    (total.metric ? "one of its inputs was not measured in whole" : "it could not be read");
}

/**
 * @param {Model} model
 * @returns {Measure<Thread>[]}
 */
function threadMeasures(model) {
  const counts = countMeasures(model, (thread) => thread.cells, whyUnmeasured, false);
  const split = model.threads.some((thread) => thread.split.some((cell) => !isMissing(cell))) ? TIME_SPLIT : [];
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
