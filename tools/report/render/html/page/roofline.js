// @ts-check
// Operations a second over operations a byte, both logarithmic, under the machine's ceilings.

/**
 * A bandwidth in B/s if it has a kernel; otherwise a peak in FLOP/s.
 * @typedef {{name: string, kernel: ?string, value: number, disturbed: boolean}} Roof
 */
/** @typedef {{host: string, ofRun: boolean, isa: string, threads: number, roofs: Roof[]}} Ceilings */

/**
 * The whole run has no region. `peak` names the roof that bounds it.
 * @typedef {{region: ?string, metric: string, peak: string, time: ?number, intensity: Cell,
 *   rate: Cell, reason: ?string}} RoofPoint
 */

const ROOFLINE = { width: 900, height: 420, left: 84, bottom: 42, top: 14, labels: 12, dots: 200 };

/** @param {number} rate */
function formatFlops(rate) {
  return scaled(rate, ["", "k", "M", "G", "T", "P"].map((prefix) => `${prefix}FLOP/s`));
}

/** @param {Roof} roof */
function roofLabel({ name, kernel, value, disturbed }) {
  const amount = kernel ? scaled(value, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]) : formatFlops(value);
  return `${name} ${amount}${disturbed ? " *" : ""}`;
}

/**
 * From a power of ten below the values to one above them.
 * @param {number[]} values
 * @param {number} from
 * @param {number} to
 */
function logAxis(values, from, to) {
  const low = Math.floor(Math.log10(Math.min(...values) / 1.2));
  const high = Math.ceil(Math.log10(Math.max(...values) * 1.2));
  const ticks = Array.from({ length: high - low + 1 }, (_, step) => 10 ** (low + step));
  /** @param {number} value */
  const at = (value) => from + (to - from) * (Math.log10(value) - low) / (high - low);
  return { at, ticks, least: 10 ** low, most: 10 ** high };
}

/** @typedef {ReturnType<typeof logAxis>} LogAxis */

/**
 * @param {LogAxis} x
 * @param {LogAxis} y
 */
function drawRoofGrid(x, y) {
  const { width, height, left, top } = ROOFLINE, floor = y.at(y.least);
  return shape("g", { class: "grid" },
    ...x.ticks.flatMap((tick) => [
      shape("line", { x1: x.at(tick), x2: x.at(tick), y1: top, y2: floor }),
      shape("text", { x: x.at(tick), y: floor + 16, "text-anchor": "middle" }, formatCount(tick))]),
    ...y.ticks.flatMap((tick) => [
      shape("line", { x1: left, x2: x.at(x.most), y1: y.at(tick), y2: y.at(tick) }),
      shape("text", { x: left - 6, y: y.at(tick) + 4, "text-anchor": "end" },
        formatFlops(tick).replace(/\.0+/, ""))]),
    shape("text", { x: (left + width) / 2, y: height - 6, "text-anchor": "middle" },
      "FLOP for each byte of memory traffic"));
}

/**
 * Slopes end at the highest peak, and peaks start at the highest slope.
 * @param {Roof[]} slopes
 * @param {Roof[]} peaks
 * @param {LogAxis} x
 * @param {LogAxis} y
 */
function drawRoofs(slopes, peaks, x, y) {
  const top = Math.max(...peaks.map(({ value }) => value));
  const steepest = Math.max(...slopes.map(({ value }) => value));
  return [...slopes, ...peaks].map((roof) => {
    const { kernel, name, value } = roof;
    const start = kernel ? Math.max(x.least, y.least / value) : value / steepest;
    const [x1, y1] = [x.at(start), y.at(kernel ? start * value : value)];
    const [x2, y2] = kernel ? [x.at(top / value), y.at(top)] : [x.at(x.most), y1];
    const angle = Math.atan2(y2 - y1, x2 - x1) * 180 / Math.PI;
    const place = kernel ? { x: 12, transform: `translate(${x1} ${y1}) rotate(${angle})`, "text-anchor": "start" }
      : { x: -6, transform: `translate(${x2} ${y2})`, "text-anchor": "end" };
    return withTip(shape("g", { class: kernel && name !== "memory" ? "roof cache" : "roof" },
      shape("line", { x1, y1, x2, y2 }),
      shape("text", { ...place, y: !kernel && value < top ? 14 : -4 }, roofLabel(roof))),
    () => (kernel ? `The ${kernel} kernel was the fastest here.` : `Peak in ${name} precision`));
  });
}

/**
 * The longest ones get their name, where it covers no other.
 * @param {{point: RoofPoint, intensity: number, rate: number}[]} dots Longest first.
 * @param {LogAxis} x
 * @param {LogAxis} y
 */
function drawRoofDots(dots, x, y) {
  const longest = dots[0]?.point.time || 1;
  /** @type {{from: number, to: number, cy: number}[]} */
  const taken = [];
  return dots.map(({ point, intensity, rate }) => {
    const cx = x.at(intensity), cy = y.at(rate), r = 3 + 6 * Math.sqrt((point.time ?? 0) / longest);
    const letters = [...scopeName(point)];
    const name = letters.length > 30 ? `${letters.slice(0, 12).join("")}…${letters.slice(-17).join("")}` : letters.join("");
    const room = 7 * name.length, flipped = cx + r + room > ROOFLINE.width;
    const from = flipped ? cx - r - 3 - room : cx + r + 3, to = from + room;
    const named = taken.length < ROOFLINE.labels &&
      !taken.some((other) => from < other.to && other.from < to && Math.abs(cy - other.cy) < 13);
    if (named) taken.push({ from, to, cy });
    const label = shape("text", { x: flipped ? to : from, y: cy + 4, "text-anchor": flipped ? "end" : "start" }, name);
    return withTip(shape("g", { class: point.region === null ? "dot whole" : "dot" }, shape("circle", { cx, cy, r }), named ? label : ""),
      () => `${scopeName(point)}\n${cellText(point.rate, formatFlops)} at ${cellText(point.intensity, formatCount)} FLOP/Byte`);
  });
}

/**
 * @param {Roof[]} roofs
 * @param {RoofPoint[]} points
 */
function drawRoofChart(roofs, points) {
  const { width, height, left, bottom, top } = ROOFLINE;
  const slopes = roofs.filter(({ kernel }) => kernel), peaks = roofs.filter(({ kernel }) => !kernel);
  const dots = points
    .map((point) => ({ point, intensity: valueOf(point.intensity) ?? 0, rate: valueOf(point.rate) ?? 0 }))
    .filter(({ rate }) => rate > 0)
    .sort((a, b) => (b.point.time ?? 0) - (a.point.time ?? 0)).slice(0, ROOFLINE.dots);
  const ridges = slopes.flatMap((slope) => peaks.map((peak) => peak.value / slope.value));
  const x = logAxis([Math.min(...ridges) / 4, Math.max(...ridges) * 2, ...dots.map((dot) => dot.intensity)],
    left, width - 20);
  const y = logAxis([...slopes.map(({ value }) => value * x.least * 1.2), ...peaks.map(({ value }) => value),
    ...dots.map((dot) => dot.rate)], height - bottom, top);
  return oneTabStop(element("div", "scroll",
    shape("svg", { class: "roofline", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Roofline" },
      drawRoofGrid(x, y), ...drawRoofs(slopes, peaks, x, y), ...drawRoofDots(dots, x, y))));
}

/**
 * The lower of the memory's roof and the point's peak, at its intensity.
 * @param {Roof[]} roofs
 * @param {RoofPoint} point
 */
function roofOver(roofs, point) {
  const memory = roofs.find(({ name }) => name === "memory"), peak = roofs.find(({ name }) => name === point.peak);
  const intensity = valueOf(point.intensity), rate = valueOf(point.rate);
  if (!memory || !peak || !intensity || rate === null) return null;
  const limit = Math.min(memory.value * intensity, peak.value);
  return { share: rate / limit, name: limit < peak.value ? "memory" : `${peak.name} peak` };
}

/**
 * @param {Roof[]} roofs
 * @param {RoofPoint[]} points
 */
function drawRoofTable(roofs, points) {
  /** @param {RoofPoint} point */
  const why = (point) => point.reason ?? "it has no operations, or the ceilings lack its peak or the memory";
  /** @type {(TextColumn<RoofPoint> | Measure<RoofPoint>)[]} */
  const columns = [
    { name: "Region", text: scopeName },
    { name: "Time", format: formatTime, cell: (point) => point.time, why },
    { name: "Intensity", detail: "FLOP/Byte", format: formatCount, cell: (point) => point.intensity, why },
    { name: "Rate", format: formatFlops, cell: (point) => point.rate, why },
  ];
  if (roofs.length)
    columns.push({ name: "Of its roof", format: formatShare, cell: (point) => roofOver(roofs, point)?.share ?? null, why },
      { name: "Roof", text: (point) => roofOver(roofs, point)?.name ?? "" });
  if (points.some(({ metric }) => metric !== "Operational intensity"))
    columns.push({ name: "Metric", text: (point) => point.metric });
  return sortableTable(points, columns);
}

/**
 * @param {Model} model
 * @returns {Node[]}
 */
function drawRoofline(model) {
  /** @type {{ceilings: ?Ceilings, host: ?string, points: RoofPoint[]}} */
  const { ceilings, host, points } = readData("roofline");
  if (!ceilings && !points.length) return [];
  const known = points.filter(({ rate }) => !isMissing(rate));
  const table = known.length ? [drawRoofTable(ceilings?.roofs ?? [], points)].flat() : [];
  const ofPoints = [
    !points.length ? "To see the regions here, measure with: perfrt run -g MEM_DP (or MEM_SP)."
      : !known.length ? `No region can be placed: ${points[0].reason}.`
      : "Memory traffic is that of whole sockets, and includes other programs'.",
    known.length && model.run.hosts > 1 ? `The figures are those of ${host}.` : "",
  ];
  if (!ceilings)
    return [caption("For the roofs, measure on the run's CPUs with: perfrt bench -o RESULT-DIRECTORY.", ...ofPoints), ...table];
  return [drawRoofChart(ceilings.roofs, points), caption(
    `Roofs of ${counted(ceilings.threads, "thread")} with ${ceilings.isa} on ${ceilings.host}` +
      (ceilings.ofRun ? "." : ", which is no host of this run."),
    ceilings.roofs.some(({ disturbed }) => disturbed) ? "* Measured beside other work, so perhaps too low." : "",
    ...ofPoints,
    known.length ? `Larger dots took longer; only the solid roofs bound them.` : "",
    known.some((point) => (roofOver(ceilings.roofs, point)?.share ?? 0) > 1.1)
      ? "Some lie above their roof: were the ceilings measured on the run's CPUs, and idle ones?" : "",
    known.length > ROOFLINE.dots ? `The ${ROOFLINE.dots} longest are drawn.` : ""), ...table];
}
