// @ts-check
// The parts made of words: the heading, the findings and the notes.

/**
 * The threads' time as one bar, with a key.
 * @param {Run} run
 */
function drawSplit({ split, sleepers, hasShares }) {
  const HUES = [215, 28, 280, 350, 160, 100];
  const whole = split.reduce((sum, { time }) => sum + (valueOf(time) ?? 0), 0);
  const bar = element("div", "bar"), key = element("p", "key");
  for (const { part, name, time } of split) {
    const share = (valueOf(time) ?? 0) / whole, piece = element("span", ""), swatch = element("i", "");
    for (const node of [piece, swatch]) node.style.setProperty("--hue", String(HUES[part]));
    piece.style.setProperty("flex-grow", String(1000 * share));
    bar.append(piece);
    const text = `${name} ${cellText(time, formatTime)}`;
    key.append(element("span", "", swatch, hasShares ? `${text} (${formatShare(share)})` : text));
  }
  if (sleepers) key.append(element("span", "", `${counted(sleepers, "idle thread")} left out`));
  return element("div", "split", bar, key);
}

/** @param {Model} model */
function drawHeading({ run }) {
  const started = new Date(run.start * 1000).toISOString().replace("T", " ").slice(0, 19);
  /** @type {(value: string, label: string) => HTMLElement} */
  const figure = (value, label) => element("span", "", element("b", "", value), element("span", "faint", label));
  return element("header", "",
    run.failure ? element("p", "failure", element("b", "", "Failed: "), run.failure) : "",
    element("div", "",
      element("h1", "", run.name),
      run.tags && element("p", "", run.tags),
      element("p", "", element("code", "", run.command)),
      element("p", "faint", `Started ${started} UTC`, run.settings && " · ", element("code", "", run.settings))),
    element("div", "figures",
      figure(cellText(run.time, formatTime), "wall time"),
      figure(cellText(run.cpuTime, formatTime), "CPU time"),
      figure(formatWhole(run.hosts), run.hosts === 1 ? "host" : "hosts"),
      figure(formatWhole(run.processes), run.processes === 1 ? "process" : "processes"),
      figure(formatWhole(run.threads), run.threads === 1 ? "thread" : "threads")),
    run.split.length ? drawSplit(run) : "");
}

/** @param {Finding} finding */
function drawFinding({ rule, texts, remedy, count }) {
  const FIRST = 3;
  const title = rule.replace(/[-_]/g, " ").replace(/\b(cpu|mpi|numa)/g, (word) => word.toUpperCase());
  const lines = texts.map((text) => element("p", "", text));
  if (count > texts.length)
    lines.push(element("p", "faint", `and ${formatWhole(count - texts.length)} more, which --all lists`));
  const card = element("div", "finding",
    element("h3", "", title[0].toUpperCase() + title.slice(1)), ...lines.slice(0, FIRST));
  if (count > FIRST)
    card.append(element("details", "",
      element("summary", "", `${formatWhole(count - FIRST)} more`), ...lines.slice(FIRST)));
  card.append(element("p", "", element("b", "", "Remedy: "), remedy));
  return card;
}

/** @param {Model} model */
function drawFindings({ run }) {
  if (run.findings.length) return run.findings.map(drawFinding);
  if (run.failure) return [];
  return [element("p", "healthy", "Nothing stands out in what was measured.")];
}

/** @param {Model} model */
function drawNotes({ run }) {
  const marks = [
    ["n/a", "not measured; point at it for the reason"],
    ["~", "an estimate"],
    [">", "a lower bound: some of it was not measured"],
    ["–", "does not apply, as for a region that a thread never entered"],
  ];
  /** @type {Sheet[]} */
  const sheets = readData("tables");
  const notes = sheets.find(({ id }) => id === "notes")?.notes ?? [];
  const entries = [...notes, ...marks].flatMap(([label, text]) =>
    [element("dt", "", label ?? ""), element("dd", "", text)]);
  return [element("dl", "", ...entries), caption(`Written by perfrt ${run.version}.`)];
}
