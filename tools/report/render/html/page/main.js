// @ts-check
// The page's sections, in order. One that draws nothing is left out.

// These follow the table of functions, and share its link.
const OF_FUNCTIONS = /^(callers|libraries|functions_.*)$/;

/** @type {{id: string, link: string, title: string, half?: boolean, draw: (model: Model) => Node[]}[]} */
const SECTIONS = [
  { id: "findings", link: "Findings", title: "Findings", draw: drawFindings },
  { id: "efficiency", link: "Efficiency", title: "How well the run used its CPUs", draw: drawEfficiency },
  ...sheetSections((id) => id === "region_efficiencies").map((section) => ({ ...section, link: "" })),
  { id: "rank-times", link: "Ranks' time", title: "Where each rank's time went", draw: drawRankTimes },
  { id: "matrix", link: "Traffic", title: "Who sent how much to whom", draw: drawMatrix },
  ...sheetSections((id) => id === "mpi_sites"),
  { id: "flame", link: "Flame graph", title: "Which code took the CPU time", draw: drawFlame },
  ...sheetSections((id) => id === "lines").map((section) =>
    ({ ...section, title: "The hottest lines", draw: () => [...drawHotLines(), ...section.draw()] })),
  { id: "machine", link: "Machine", title: "Where the threads ran", half: true, draw: drawMachine },
  { id: "heat", link: "Balance", title: "How the threads compare", half: true, draw: drawHeatMap },
  { id: "icicle", link: "Time", title: "Which regions took the wall time", draw: drawIcicle },
  { id: "timeline", link: "Timeline", title: "Timeline", draw: drawTimeline },
  ...sheetSections((id) => id === "functions"),
  ...sheetSections((id) => OF_FUNCTIONS.test(id)).map((section) => ({ ...section, link: "" })),
  ...sheetSections((id) => !["lines", "functions", "region_efficiencies", "mpi_sites", "notes"].includes(id) && !OF_FUNCTIONS.test(id))
    .map((section) => (section.id.startsWith("mpi_") ? { ...section, link: "" } : section)),
  { id: "roofline", link: "Roofline", title: "Roofline", draw: drawRoofline },
  { id: "regions", link: "Regions", title: "Regions", draw: drawRegionTable },
  { id: "processes", link: "Processes", title: "Processes", draw: drawProcessTable },
  { id: "threads", link: "Threads", title: "Threads", draw: drawThreadTable },
  { id: "totals", link: "Totals", title: "Whole run", draw: drawTotals },
  { id: "notes", link: "Notes", title: "Notes", draw: drawNotes },
];

const OF_PROCESSES = ["machine", "heat", "icicle", "timeline", "regions", "processes", "threads"];

/**
 * @param {{id: string, link: string, title: string, half?: boolean}} section
 * @param {Node[]} parts
 */
function addSection({ id, link, title, half }, parts) {
  if (!parts.length) return;
  const section = element("section", half ? "half" : "", element("h2", "", title), ...parts);
  document.querySelector("main")?.append(Object.assign(section, { id }));
  if (link) document.querySelector("nav")?.append(Object.assign(element("a", "", link), { href: `#${id}` }));
}

function drawReport() {
  const model = readModel();
  const small = model.machine.cpus.length <= 16 &&
    model.processes.length <= 12 && model.processes.every((process) => process.threads.length <= 8);
  document.title = `${model.run.name} · perfrt`;
  document.querySelector("main")?.append(drawHeading(model));
  for (const section of SECTIONS)
    if (model.run.processes || !OF_PROCESSES.includes(section.id))
      addSection({ ...section, half: section.half && small }, section.draw(model));
}

document.body.append(drawTextures());
if (readData("study")) drawStudy(readData("study"));
else drawReport();
