// @ts-check
// The page of a scaling study: for each group, its speed-up and where the time goes.

/**
 * A configuration. `least` and `most` are its runs' times, and `parts` are those of RANK_PARTS.
 * @typedef {{layout: string, label: string, cpus: number, runs: number, time: number, least: number,
 *   most: number, ideal: number, speedup: Cell, parts: Cell[]}} StudyPoint
 */

/**
 * The first point is the baseline.
 * @typedef {{label: string, program: string, command: string, sentence: string, points: StudyPoint[]}} StudyGroup
 */

/** @typedef {{title: string, weak: boolean, version: string, groups: StudyGroup[]}} Study */

/** @param {StudyPoint} point */
function pointName({ layout, label }) {
  return label ? `${layout} (${label})` : layout;
}

/**
 * Those of its slowest and its fastest run.
 * @param {StudyPoint} point
 */
function speedupRange({ speedup, time, least, most }) {
  return [most, least].map((own) => (valueOf(speedup) ?? NaN) * time / own);
}

/** @param {StudyPoint} point */
function describePoint(point) {
  const { runs, time, least, most, ideal, parts } = point, speedup = valueOf(point.speedup);
  /** @type {(texts: string[]) => string} */
  const range = (texts) => (runs > 1 ? ` (${texts.join(" to ")})` : "");
  return [
    `${pointName(point)}, ${counted(runs, "run")}`,
    `Time ${formatTime(time)}${range([least, most].map(formatTime))} · ` + (speedup === null
      ? `Speed-up n/a: ${reasonOf(point.speedup)}`
      : `Speed-up ${cellText(point.speedup, formatCount)}${range(speedupRange(point).map(formatCount))} of an ideal ` +
        `${formatCount(ideal)} · Efficiency ${formatShare(speedup / ideal)}`),
    parts.some(isMissing) ? `Where the time went is n/a: ${reasonOf(parts[0])}`
      : `For each CPU: ${parts.flatMap((cell, part) => (valueOf(cell) ? `${RANK_PARTS[part].name} ${cellText(cell, formatTime)}` : [])).join(" · ")}`,
  ].join("\n");
}

/**
 * Leaves out the values whose labels would touch, but never the last.
 * @param {number[]} values Rising.
 * @param {(value: number) => number} place
 * @param {number} room
 */
function spacedOut(values, place, room) {
  return [...new Set(values)].reduceRight((/** @type {number[]} */ kept, value) =>
    (kept.length && Math.abs(place(value) - place(kept[0])) < room ? kept : [value, ...kept]), []);
}

/**
 * Both axes are logarithmic, so that the ideal is straight and every doubling has the same room.
 * @param {StudyPoint[]} points
 * @param {string} name Of what is plotted.
 */
function drawSpeedups(points, name) {
  const WIDTH = 320, HEIGHT = 240, LEFT = 52, RIGHT = WIDTH - 20, TOP = 12, BOTTOM = HEIGHT - 40;
  const known = points.filter(({ speedup }) => !isMissing(speedup)), first = points[0], last = points[points.length - 1];
  const values = [...known.flatMap(speedupRange), 1, last.ideal];
  const low = Math.min(...values) / 1.1, high = Math.max(...values) * 1.1;
  /** @param {number} cpus */
  const x = (cpus) => LEFT + 12 + (RIGHT - LEFT - 12) * (Math.log(cpus / first.cpus) / Math.log(last.ideal) || 0);
  /** @param {number} speedup */
  const y = (speedup) => BOTTOM - (BOTTOM - TOP) * Math.log(speedup / low) / Math.log(high / low);
  const fine = high / low < 8 ? [0.3, 0.4, 0.6, 0.8, 1.25, 1.5, 3, 6] : [];
  const levels = [...Array.from({ length: 40 }, (_, i) => 2 ** (i - 10)), ...fine].sort((a, b) => a - b);
  const fastest = [...groupBy(known, ({ cpus }) => cpus).values()]
    .map((same) => same.reduce((best, point) => (point.time < best.time ? point : best)));
  const dots = new Map(known.map((point) => {
    const [worst, best] = speedupRange(point).map(y), cx = x(point.cpus), cy = y(valueOf(point.speedup) ?? 1);
    return [point, shape("g", { class: "dot" },
      shape("path", { d: `M${cx - 6} ${worst}h12M${cx} ${worst}V${best}M${cx - 6} ${best}h12` }),
      shape("circle", { cx, cy, r: 4 }), shape("circle", { class: "reach", cx, cy, r: 12 }))];
  }));
  const plot = shape("svg", { class: "speedups", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${name} against CPUs` },
    ...spacedOut(levels.filter((level) => level >= low && level <= high), y, 18).flatMap((level) => [
      shape("path", { class: "grid", d: `M${LEFT} ${y(level)}H${RIGHT}` }),
      shape("text", { x: LEFT - 4, y: y(level) + 4, "text-anchor": "end" }, formatCount(level))]),
    ...spacedOut(points.map(({ cpus }) => cpus), x, 8 * formatWhole(last.cpus).length + 6).map((cpus) =>
      shape("text", { x: x(cpus), y: BOTTOM + 16, "text-anchor": "middle" }, formatWhole(cpus))),
    shape("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 6, "text-anchor": "middle" }, "CPUs"),
    shape("text", { transform: `translate(11 ${(TOP + BOTTOM) / 2}) rotate(-90)`, "text-anchor": "middle" }, name),
    shape("path", { class: "ideal", d: `M${x(first.cpus)} ${y(1)}L${x(last.cpus)} ${y(last.ideal)}` }),
    shape("polyline", { points: fastest.map(({ cpus, speedup }) => `${x(cpus)},${y(valueOf(speedup) ?? 1)}`).join(" ") }),
    ...dots.values());
  return { plot, dots };
}

/**
 * @param {StudyGroup} group
 * @param {boolean} weak
 */
function drawStudyGroup({ command, sentence, points }, weak) {
  const { plot, dots } = drawSpeedups(points, weak ? "Scaled speed-up" : "Speed-up");
  const rows = element("div", "rank-rows"), details = readout();
  /** @param {StudyPoint} point */
  const stretch = (point) => (weak ? 1 : point.ideal);
  const longest = Math.max(...points.map((point) => point.time * stretch(point)));
  const buttons = points.map((point) => {
    const scale = stretch(point) / longest;
    const row = element("button", "", element("span", "", pointName(point)),
      stackedBar(point.parts.some(isMissing) ? [["unknown", point.time * scale]]
        : point.parts.map((cell, part) => [RANK_PARTS[part].fill, (valueOf(cell) ?? 0) * scale])),
      element("span", "", formatTime(point.time)));
    const select = () => {
      markCurrent(rows, row);
      for (const [other, dot] of dots) dot.classList.toggle("chosen", other === point);
      details.textContent = describePoint(point);
    };
    for (const type of ["focus", "click"]) row.addEventListener(type, select);
    dots.get(point)?.addEventListener("click", select);
    return withHoverTip(asStop(row), () => describePoint(point));
  });
  oneTabStop(rows).append(...buttons);
  buttons[buttons.length - 1].click();
  const keys = RANK_PARTS.filter((_, part) => points.some(({ parts }) => valueOf(parts[part])));
  return [
    element("p", "", sentence), element("p", "faint", element("code", "", command)),
    element("div", "study",
      element("div", "", element("h3", "", "Speed-up"), plot,
        caption("The dashed line is the ideal. A whisker spans the slowest and the fastest run.")),
      element("div", "", element("h3", "", "Where the time goes"),
        element("div", "controls", ...keys.map(({ fill, name }) => keyEntry(fill, name)),
          points.some(({ parts }) => parts.some(isMissing)) ? keyEntry("unknown", "n/a") : ""),
        rows, details,
        ...[...new Set(points.flatMap(({ parts }) => parts.filter(isMissing).map(reasonOf)))].map((reason) => caption(`n/a: ${reason}.`)),
        caption(weak ? "A bar is the wall time." : "A bar is the wall time times the CPUs.", "With ideal scaling, all are equally long."))),
  ];
}

/** @param {Study} study */
function drawStudy({ title, weak, version, groups }) {
  const [table, ...others] = sheetSections();
  const programs = [...new Set(groups.map(({ program }) => program))].join(", ");
  const points = groups.flatMap((group) => group.points), runs = points.reduce((sum, point) => sum + point.runs, 0);
  document.title = `${programs} · ${title.toLowerCase()} · perfrt`;
  document.querySelector("main")?.append(element("header", "", element("div", "",
    element("h1", "", programs, " ", element("span", "faint", title.toLowerCase())),
    element("p", "faint", `${counted(runs, "run")} in ${counted(points.length, "configuration")} · written by perfrt ${version}`))));
  const charts = groups.map((group, g) =>
    ({ id: `group-${g}`, title: group.label || "How it scales", draw: () => drawStudyGroup(group, weak) }));
  for (const section of [...charts, { ...table, title: "Times" }, ...others]) addSection(section, section.draw(), section.title);
}
