// @ts-check
// The tables of regions, processes, threads and totals.

/** @param {Region} region */
function whyNoSpread(region) {
  return valueOf(region.calls) ? "some of its threads were summed or lost" : "no call finished";
}

/** @type {(name: string, detail: string, format: (value: number) => string, cell: (region: Region) => Cell) => Measure<Region>} */
const regionMeasure = (name, detail, format, cell) =>
  ({ name, detail, format, cell, why: (region) => reasonOf(region.time) || whyNoSpread(region) });

const REGION_TIMES = [
  regionMeasure("Time", "sum", formatTime, (region) => region.time),
  regionMeasure("Self", "sum", formatTime, (region) => region.self),
  regionMeasure("Threads", "", formatWhole, (region) => region.threads),
  regionMeasure("Calls", "sum", formatCount, (region) => region.calls),
  regionMeasure("Time", "min", formatTime, (region) => region.min),
  regionMeasure("Time", "mean", formatTime, (region) => region.mean),
  regionMeasure("Time", "max", formatTime, (region) => region.max),
  regionMeasure("Elapsed", "", formatTime, (region) => region.elapsed),
];

/** @param {Regions} regions */
function omittedRegions({ paths, total }) {
  return paths.length < total
    ? `The ${formatWhole(paths.length)} longest of ${counted(total, "call path")}; --all includes every one.` : "";
}

/** @param {Model} model */
function drawRegionTable(model) {
  const { paths } = model.regions;
  if (!paths.length) return [];
  const names = new Map(pathsOf(paths).map((path, i) => [paths[i], path]));
  /** @param {Region} region */
  const marks = (region) => region.suffix + (region.open ? " *" : "");
  /** @type {TextColumn<Region>} */
  const name = {
    name: "Region", text: (region) => names.get(region) + marks(region),
    indented: (region) => "\u2003".repeat(region.depth) + (region.name || '""') + marks(region),
  };
  /** @type {TextColumn<Region>} */
  const slowest = {
    name: "Max on", text: (region) => region.slowest ?? "n/a",
    why: (region) => (region.slowest ? "" : reasonOf(region.max) || whyNoSpread(region)),
  };
  /** @type {Measure<Region>[]} */
  const counts = countMeasures(model, (region) => region.counts, (region) => (valueOf(region.calls) ? "" : whyNoSpread(region)), true);
  return [sortableTable(paths, [name, ...REGION_TIMES, slowest, ...counts]), caption(
    "Sums are over threads; min, mean and max are of one thread's time.",
    "In Elapsed, threads that follow one another add up. Choose a heading to sort.",
    paths.some((region) => region.open) ? "* A call is unfinished. Times include it so far; calls and metrics do not." : "",
    paths.some((region) => region.suffix.includes("(all)")) ? "(all) Its counts are sums over all threads of its process." : "",
    omittedRegions(model.regions))];
}

/** @param {Process} process */
function processAliases({ host, pid, program }) {
  return `host ${host} pid ${pid} ${program}`;
}

/** @param {Model} model */
function drawProcessTable(model) {
  if (model.run.processes < 2) return [];
  /** @type {(TextColumn<Process> | Measure<Process>)[]} */
  const columns = [
    { name: "Process", text: (process) => process.label, order: (process) => process.position },
    { name: "Host", text: (process) => process.host },
    { name: "Program", text: (process) => process.program },
    { name: "State", text: (process) => process.state },
    { name: "Wall time", format: formatTime, cell: (process) => process.time, why: whyUnfinished },
  ];
  if (model.processes.some((process) => process.mpi !== false))
    columns.push({ name: "In MPI", detail: "longest thread", format: formatTime, cell: (process) => process.mpi, why: whyUnfinished });
  return [sortableTable(model.processes, columns, { aliases: processAliases })];
}

/** @param {Model} model */
function drawThreadTable(model) {
  /** @type {(TextColumn<Thread> | Measure<Thread>)[]} */
  const columns = [
    { name: "Process", text: (thread) => thread.process.label, order: (thread) => thread.process.position },
    { name: "Thread", text: (thread) => (thread.summed ? threadName(thread) : String(thread.index)) },
    ...(model.run.hosts > 1 ? [{ name: "Host", text: (/** @type {Thread} */ thread) => thread.process.host }] : []),
    { name: "Kind", text: (thread) => thread.kind },
    { name: "CPUs", text: (thread) => thread.cpus || "n/a", why: whyNoCpus },
    ...threadMeasures(model),
    { name: "Placement", text: (thread) => thread.placement },
  ];
  return [sortableTable(model.threads, columns, { keys: 2, aliases: ({ process }) => processAliases(process) }), caption(omissions(model))];
}

/** @param {Model} model */
function drawTotals({ totals }) {
  if (!totals.length) return [];
  const rows = totals.map((total) => {
    const basis = total.metric ? "from the sums and the elapsed time" : "sum over all threads";
    const value = cellText(total.value, total.time ? formatTime : formatCount);
    return element("tr", "",
      element("td", "text wraps", total.name),
      element("td", "", value, !isMissing(total.value) && total.unit ? ` ${total.unit}` : ""),
      element("td", "text prose", reasonOf(total.value) || (isMissing(total.value) ? whyNoTotal(total) : basis)));
  });
  return [element("div", "scroll", element("table", "data", element("tbody", "", ...rows)))];
}
