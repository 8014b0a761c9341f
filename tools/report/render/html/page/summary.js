// @ts-check
// The parts made of words: the heading, the findings and the notes.

/** @param {Run} run */
function programName({ program, command }) {
  return program ?? (command.split(" ")[0].replace(/.*\/|'/g, "") || "A run");
}

/** @param {Run} run */
function drawEnding({ outcome, failure, status, part }) {
  const word = { failed: "Failed", running: "Still running", finished: "Finished", unknown: "End unknown" }[outcome];
  const rest = outcome === "failed" ? failure
    : outcome === "running" ? "the figures are those so far"
    : outcome === "unknown" ? failure ?? "no record says how it ended"
    : (status === false ? "its exit status was not seen" : `exit status ${valueOf(status)}`) + (failure ? `, but ${failure}` : "");
  return element("p", `ending ${outcome}`, element("b", "", part ? `This part: ${word.toLowerCase()}. ` : `${word}: `),
    part ? capitalized(rest ?? "") : rest ?? "");
}

/** @param {Model} model */
function drawHeading({ run }) {
  const started = new Date(run.start * 1000).toISOString().replace("T", " ").slice(0, 19);
  /** @type {(value: Cell, format: (value: number) => string, label: string) => HTMLElement} */
  const figure = (value, format, label) => element("span", "", drawValue("b", value, format), element("span", "faint", label));
  return element("header", "",
    element("div", "",
      element("h1", "", programName(run), " ", element("span", "faint", [run.isNamed && run.name, run.tags].filter(Boolean).join(" · "))),
      element("p", "", element("code", "", run.command))),
    oneTabStop(element("div", "figures",
      figure(run.time, formatTime, "wall time"),
      figure(run.cpuTime, formatTime, "CPU time"),
      figure(run.hosts, formatWhole, run.hosts === 1 ? "host" : "hosts"),
      figure(run.processes, formatWhole, run.processes === 1 ? "process" : "processes"),
      figure(run.threads, formatWhole, run.threads === 1 ? "thread" : "threads"),
      run.shortCommands ? figure(run.shortCommands, formatWhole, `short command${run.shortCommands === 1 ? "" : "s"}`) : "")),
    run.part ? element("p", "part", element("b", "", `Only ${run.part}. `),
      "This page shows a part of the run, and “the run” below means that part.") : "",
    element("div", "status", drawEnding(run),
      element("p", "faint", `Started ${started} UTC`, run.settings && " · ", element("code", "", run.settings))));
}

/** @param {Finding} finding */
function drawFinding({ rule, texts, remedy, count }) {
  const FIRST = 3;
  const title = rule.replace(/[-_]/g, " ").replace(/\b(cpu|gpu|mpi|numa)/g, (word) => word.toUpperCase())
    .replace(/\bopenmp\b/, "OpenMP").replace(/\bio\b/, "I/O");
  const lines = texts.map((text) => element("p", "", text));
  if (count > texts.length)
    lines.push(element("p", "faint", `and ${formatWhole(count - texts.length)} more, which --all lists`));
  const card = element("div", "finding",
    element("h3", "", capitalized(title)), ...lines.slice(0, FIRST));
  if (count > FIRST)
    card.append(element("details", "",
      element("summary", "", `${formatWhole(count - FIRST)} more`), ...lines.slice(FIRST)));
  card.append(element("p", "", element("b", "", "Remedy: "), ...withCode(remedy)));
  return card;
}

/**
 * @param {string} id
 * @param {string} text
 */
function linkTo(id, text) {
  return Object.assign(element("a", "", text), { href: `#${id}` });
}

/**
 * @param {TimeBar} code
 * @param {Run} run
 * @returns {(Node | string)[][]}
 */
function hottestFunction({ pieces, whole }, { findings, hints }) {
  const place = pieces.findIndex(({ name, fill }) => !fill && !STAND_INS[name ?? ""]), hottest = pieces[place];
  if (!hottest) return [];
  const unseen = pieces.slice(0, place).find(({ name }) => name === "(not sampled)" || name === "(unrecorded)");
  // Beside a fault, the hottest function may well be a loop that waits.
  return [[unseen ? "Of the code that was sampled, the hottest function is "
    : findings.length || hints.length || place ? "The hottest function is " : "To make it faster, start with ",
  element("code", "", briefName(hottest.name ?? "", 60)),
  `, which takes ${shareText(hottest.time, whole, formatShare) || cellText(hottest.time, formatTime)} of the CPU time. `,
  unseen ? `A hotter one may hide in ${unseen.name}. ` : "", linkTo("flame", "See who calls it"), "."]];
}

/**
 * Where the most is to be gained, even in a run without a fault.
 * @param {Model} model
 * @returns {(Node | string)[][]}
 */
function nextSteps({ timeBars, run }) {
  const code = timeBars.find(({ kind }) => kind === "function");
  const areFunctionsMinor = run.hints.some(({ share }) => share > 0.5);
  const steps = areFunctionsMinor ? [] : code ? hottestFunction(code, run) : [withCode(run.whyNoProfile)];
  /** @type {{scopes: (Efficiency | undefined)[], cpuWaiting: ?number}} */
  const { scopes: [efficiency], cpuWaiting } = readData("efficiency");
  const [share] = efficiency?.factors[0] ?? [null];
  if (efficiency && efficiency.worst >= 0 && (valueOf(share) ?? 1) < 0.995)
    steps.push([`${efficiency.factors[1][0] === false ? "The" : "Between MPI's start and end, the"} parallel efficiency is ` +
      `${cellText(share, formatShare)}. Mending its worst factor, ${factorName(efficiency.worst)}, ` +
      `would save ${cellText(efficiency.factors[efficiency.worst][1], formatTime).replace(" ", "\u00a0")}. ` +
      (cpuWaiting ? "Waiting for CPUs distorts both figures. " : ""), linkTo("efficiency", "See the factors"), "."]);
  return steps;
}

/**
 * The innermost regions that were open at the end.
 * @param {Region[]} paths
 */
function drawOpenRegions(paths) {
  const MOST = 3, open = pathsOf(paths).filter((_, i) => paths[i].open);
  const innermost = open.filter((path, i) => !open[i + 1]?.startsWith(`${path} › `));
  if (!open.length) return [];
  return [element("p", "step", "When it ended, calls of these regions were unfinished:"),
    ...innermost.slice(0, MOST).map((path) => element("p", "", element("code", "", path))),
    caption(innermost.length > MOST ? `And ${innermost.length - MOST} more, which the table of regions marks with *.` : "")];
}

/** @param {Model} model */
function drawFindings(model) {
  const { outcome, findings, hints } = model.run;
  if (outcome === "failed")
    return [element("p", "", "Find the cause of the failure first: the figures cover the run only as far as it came."),
      ...drawOpenRegions(model.regions.paths), ...findings.map(drawFinding)];
  return [...findings.map(drawFinding),
    ...hints.map(({ text, next }) => element("p", "step", element("b", "", `${capitalized(text)}. `), "To look further: ", ...withCode(next), ".")),
    ...(findings.length || hints.length ? [] : [element("p", "healthy", "No fault stands out in what was measured.")]),
    ...nextSteps(model).map((parts) => element("p", "step", ...parts))];
}

/** @param {Model} model */
function drawNotes({ run }) {
  const marks = [
    ["n/a", "not measured; point at it, tap it, or reach it with Tab and the arrow keys for the reason"],
    ["~", "an estimate"],
    [">", "a lower bound: some of it was not measured"],
    ["≳", "an estimate of a lower bound"],
    ["!", "from a counter that may have wrapped unseen"],
    ["–", "does not apply, as for a region that a thread never entered"],
  ];
  /** @type {Sheet[]} */
  const sheets = readData("tables");
  const notes = sheets.find(({ id }) => id === "notes")?.notes ?? [];
  const entries = [...notes, ...marks].flatMap(([label, text]) =>
    [element("dt", "", label ?? ""), element("dd", "", ...withCode(text))]);
  return [element("dl", "", ...entries), caption(`Run ${run.name}. Written by perfrt ${run.version}.`)];
}
