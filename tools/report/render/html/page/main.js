// @ts-check
// The page's sections, in order. One that draws nothing is left out.

/**
 * Neighbours that are `half` share a line in a wide window.
 * @typedef {{id: string, title: string, half?: boolean, ofProcesses?: boolean, draw: (model?: any) => Node[]}} Section
 */

/**
 * Each chapter has one link. A pattern stands for the tables with such ids that no earlier one has taken.
 * @param {boolean} small Whether the run has few CPUs and threads.
 * @returns {Record<string, (Section | RegExp)[]>}
 */
function chapters(small) {
  const ofProcesses = true;
  return {
    "": [
      { id: "time", title: "Where the time went", half: true, draw: drawTimeBars },
      { id: "findings", title: "What to do", half: true, draw: drawFindings }],
    Efficiency: [
      { id: "efficiency", title: "How well the run used its CPUs", draw: drawEfficiency }, /^region_efficiencies$/,
      { id: "rank-times", title: "Where each rank's time went", draw: drawRankTimes }],
    Code: [
      { id: "flame", title: "Which code took the CPU time", draw: drawFlame },
      /^functions$/, /^lines$/, /^(callers|libraries|functions_.*)$/],
    Regions: [
      { id: "icicle", title: "Which regions took the wall time", ofProcesses, draw: drawIcicle },
      { id: "regions", title: "Regions", ofProcesses, draw: drawRegionTable }, /^parallel_regions$/],
    MPI: [/^mpi_sites$/, { id: "matrix", title: "Who sent how much to whom", draw: drawMatrix }, /^(ranks|mpi_.*)$/],
    Timeline: [{ id: "timeline", title: "Timeline", ofProcesses, draw: drawTimeline }],
    Threads: [
      { id: "machine", title: "Where the threads ran", half: small, ofProcesses, draw: drawMachine },
      { id: "heat", title: "How the threads compare", half: small, ofProcesses, draw: drawHeatMap },
      { id: "processes", title: "Processes", ofProcesses, draw: drawProcessTable },
      { id: "threads", title: "Threads", ofProcesses, draw: drawThreadTable }, /^(short-commands|gpus)$/],
    "Memory and I/O": [/^(?!(sockets|notes)$)/],
    Counters: [
      /^sockets$/, { id: "roofline", title: "Roofline", draw: drawRoofline },
      { id: "totals", title: wholeName(), draw: drawTotals }],
    Notes: [{ id: "notes", title: "Notes", draw: drawNotes }],
  };
}

/**
 * @param {Section} section
 * @param {Node[]} parts
 * @param {string} link May be empty.
 */
function addSection({ id, title, half }, parts, link) {
  const section = element("section", half ? "half" : "", element("h2", "", title), ...parts);
  document.querySelector("main")?.append(Object.assign(section, { id }));
  if (link) document.querySelector("nav")?.append(linkTo(id, link));
}

function drawReport() {
  const model = readModel(), { run } = model;
  const small = model.machine.cpus.length <= 16 &&
    model.processes.length <= 12 && model.processes.every((process) => process.threads.length <= 8);
  const sheets = new Set(sheetSections().map((sheet) => (sheet.id !== "lines" ? sheet
    : { ...sheet, title: "The hottest lines", draw: () => [...drawHotLines(), ...sheet.draw()] })));
  /** @param {RegExp} ids */
  const takeSheets = (ids) => [...sheets].filter((sheet) => ids.test(sheet.id) && sheets.delete(sheet));
  document.title = [programName(run), run.isNamed && run.name, run.part && `only ${run.part}`, "perfrt"].filter(Boolean).join(" · ");
  document.querySelector("main")?.append(drawHeading(model));
  for (let [link, entries] of Object.entries(chapters(small)))
    for (const section of entries.flatMap((entry) => (entry instanceof RegExp ? takeSheets(entry) : entry))) {
      const parts = run.processes || !section.ofProcesses ? section.draw(model) : [];
      if (!parts.length) continue;
      addSection(section, parts, link);
      link = "";
    }
  // It stays in sight, wherever a reader enters the page.
  if (run.part) document.querySelector("nav b")?.after(element("strong", "", `Only ${run.part}`));
}

document.body.append(drawTextures());
if (readData("study")) drawStudy(readData("study"));
else drawReport();
