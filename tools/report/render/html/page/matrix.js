// @ts-check
// The communication matrix: a row a sender, a column a receiver. A cell for several pairs has the shade of
// its heaviest, so that a thin diagonal or one hot pair is as plain among 10,000 ranks as among 10.

/**
 * @param {MatrixView} view
 * @param {number} first
 * @param {number} ranks
 * @param {"left" | "top"} side
 */
function drawRankAxis({ step, count }, first, ranks, side) {
  const span = step * count, every = Math.max(1, tickStep(span));
  const axis = element("div", `ranks-${side}`);
  for (let rank = Math.ceil(first / every) * every; rank < Math.min(ranks, first + span); rank += every) {
    const label = element("span", "", String(rank));
    label.style[side] = `${(100 * (rank + 0.5 - first)) / span}%`;
    axis.append(label);
  }
  return axis;
}

/**
 * One path for each shade, as an element a cell would make the page slow.
 * @param {Map<number, [number, Flow][]>} shades
 * @param {number} count
 */
function drawMatrixCells(shades, count) {
  const size = count <= 32 ? 0.94 : 1, margin = (1 - size) / 2;
  return shape("svg", { viewBox: `0 0 ${count} ${count}`, "shape-rendering": "crispEdges" }, ...[...shades].map(([shade, cells]) =>
    shape("path", { class: `shade${shade}`, d: cells.map(([cell]) =>
      `M${(cell % count) + margin} ${Math.floor(cell / count) + margin}h${size}v${size}h-${size}z`).join("") })));
}

/**
 * @param {Map<number, [number, Flow][]>} shades
 * @param {(amount: number) => string} format
 */
function drawShadeKey(shades, format) {
  return [...shades].sort(([a], [b]) => b - a).map(([shade, cells]) => {
    const amounts = cells.map(([, flow]) => flow.most).sort((a, b) => a - b);
    return keyEntry(`shade${shade}`, [...new Set([amounts[0], amounts[amounts.length - 1]].map(format))].join(" – "));
  });
}

/** @param {Traffic} traffic */
function drawMatrixChart(traffic) {
  const { ranks, block } = traffic, flows = readFlows(traffic), ZOOM = 4, FEWEST_CELLS = 8;
  const LABEL_PIXELS = 60;
  let pixels = Math.min(innerWidth - 140, 640);
  /** @type {((amount: number) => string)[]} */
  const formats = [formatBytes, formatCount];
  const picture = shape("svg", { "aria-hidden": "true" }), marker = shape("g", { class: "marker" });
  const plot = element("div", "plot", picture), frame = element("div", "matrix-frame");
  const across = element("div"), down = element("div"), key = element("div", "keys");
  const details = readout(), heaviest = element("div", "heaviest");
  /** @type {number[]} The ranks across each level of zoom, down to the one that is shown. */
  const spans = [ranks];
  let view = { top: 0, left: 0, step: 1, count: 1 }, cursor = { from: 0, to: 0 };
  /** @type {Map<number, Flow>} */
  let cells = new Map();

  /** @type {(amount: number, isBound: boolean) => string} */
  const amountText = (amount, isBound) => (isBound ? ">" : "") +
    (measure.selectedIndex ? counted(amount, "message") : formatBytes(amount));
  /** @param {Flow} flow */
  const pairText = ({ from, to, most }) =>
    `${from} → ${to}: ${amountText(most, doubtsOfSenders(traffic, from, 1).some.length > 0)}`;
  /** @param {number} cell */
  const cornerOf = (cell) =>
    ({ from: view.top + Math.floor(cell / view.count) * view.step, to: view.left + (cell % view.count) * view.step });
  /** @param {number} cell */
  const pairOf = (cell) => cells.get(cell) ?? cornerOf(cell);
  /** @param {number} cells */
  const percent = (cells) => `${(100 * cells) / view.count}%`;
  const canZoomIn = () => view.step > block || view.count > FEWEST_CELLS;

  /** @param {number} cell */
  function describe(cell) {
    const { from, to } = cornerOf(cell), flow = cells.get(cell);
    const { some, unknown } = doubtsOfSenders(traffic, from, view.step);
    const [senders, receivers] = [from, to].map((first) => rankRange(first, Math.min(ranks, first + view.step) - 1));
    const amount = flow ? amountText(flow.sum, some.length > 0) : unknown ? "n/a" : some.length ? "none seen" : "nothing";
    return [`From ${senders} to ${receivers}: ${amount}`,
      ...(flow && view.step > 1 ? [`${flow.pairs > 1 ? `The heaviest of ${formatWhole(flow.pairs)} pairs` : "The only pair"} is ${pairText(flow)}`] : []),
      ...doubtSentences(some)].join("\n");
  }

  function drawDoubts() {
    return Array.from({ length: view.count }, (_, row) => doubtsOfSenders(traffic, view.top + row * view.step, view.step))
      .flatMap(({ some, unknown }, row) => !some.length ? []
        : shape("rect", { class: unknown ? "unknown" : "partial", y: percent(row), width: "100%", height: percent(1) }));
  }

  /** @param {(amount: number) => number} shadeOf */
  function drawAmounts(shadeOf) {
    return [...cells].map(([cell, { most, from }]) => shape("text", {
      class: shadeOf(most) > 1 ? "on-hot" : "", x: percent((cell % view.count) + 0.5), y: percent(Math.floor(cell / view.count) + 0.5),
    }, (doubtsOfSenders(traffic, from, 1).some.length ? ">" : "") + formats[measure.selectedIndex](most)));
  }

  function draw() {
    const span = spans[spans.length - 1];
    const step = Math.max(block, 2 ** Math.ceil(Math.log2(span / (pixels < 400 ? 80 : 160)))), count = Math.ceil(span / step);
    /** @param {number} rank */
    const startFor = (rank) => step * Math.max(0, Math.min(Math.floor(rank / step) - (count >> 1), Math.ceil(ranks / step) - count));
    view = { top: startFor(cursor.from), left: startFor(cursor.to), step, count };
    cells = flowsInView(flows[measure.selectedIndex], view);
    const shadeOf = shadeScale([...cells.values()].map((flow) => flow.most));
    const shades = groupBy([...cells], ([, flow]) => shadeOf(flow.most)), doubts = drawDoubts();
    // Stripes lie over the cells, unless those have numbers, which carry the mark themselves.
    const filled = drawMatrixCells(shades, count);
    picture.replaceChildren(...(count * LABEL_PIXELS <= pixels ? [...doubts, filled, ...drawAmounts(shadeOf)] : [filled, ...doubts]), marker);
    across.replaceChildren(drawRankAxis(view, view.left, ranks, "left"));
    down.replaceChildren(drawRankAxis(view, view.top, ranks, "top"));
    key.replaceChildren(
      element("b", "", step > 1 ? `Heaviest pair of ${step} × ${step} ranks` : measure.value),
      ...drawShadeKey(shades, formats[measure.selectedIndex]), keyEntry("nothing", "nothing"),
      ...[["partial", "> some may be missing"], ["unknown", "n/a"]]
        .filter(([name]) => doubts.some((row) => row.classList.contains(name))).map(([name, text]) => keyEntry(name, text)));
    setUsable(zoomIn, canZoomIn());
    setUsable(zoomOut, spans.length > 1);
    select(cursor);
  }

  /** @param {{from: number, to: number}} pair */
  function select({ from, to }) {
    const within = (/** @type {number} */ rank) => Math.max(0, Math.min(ranks - 1, Math.floor(rank) || 0));
    cursor = { from: within(from), to: within(to) };
    const cell = cellOfPair(view, cursor), row = Math.floor(cell / view.count), column = cell % view.count;
    if (cell < 0) return draw();
    // The ring leaves a small cell in sight.
    marker.replaceChildren(...["under", "over"].map((layer) => view.count > 32
      ? shape("circle", { class: layer, cx: percent(column + 0.5), cy: percent(row + 0.5), r: 10 })
      : shape("rect", { class: layer, x: percent(column), y: percent(row), width: percent(1), height: percent(1) })));
    [sender.value, receiver.value] = [String(cursor.from), String(cursor.to)];
    details.textContent = describe(cell);
  }

  /** @param {boolean} closer */
  function zoom(closer) {
    if (closer && canZoomIn()) spans.push(Math.max(FEWEST_CELLS * block, Math.ceil(spans[spans.length - 1] / ZOOM)));
    else if (!closer && spans.length > 1) spans.pop();
    draw();
  }

  function chooseMeasure() {
    const MOST_LISTED = 5, top = [...flows[measure.selectedIndex]].sort((a, b) => b.most - a.most).slice(0, MOST_LISTED);
    heaviest.replaceChildren(element("b", "", block > 1 ? "Heaviest pairs, one a block" : "Heaviest pairs"),
      ...top.map((flow) => button(pairText(flow), () => select(flow))));
    if (spans.length === 1) cursor = top[0];
    draw();
  }

  /** @param {MouseEvent} event */
  function cellAt({ clientX, clientY }) {
    const { x, y, width } = picture.getBoundingClientRect();
    const [row, column] = [clientY - y, clientX - x].map((offset) =>
      Math.max(0, Math.min(view.count - 1, Math.floor((view.count * offset) / width))));
    return row * view.count + column;
  }

  /** @type {(rows: number, columns: number) => void} */
  const move = (rows, columns) => {
    select({ from: cursor.from + rows * view.step, to: cursor.to + columns * view.step });
    select(pairOf(cellOfPair(view, cursor)));
  };
  /** @param {string} label */
  const rankInput = (label) => {
    const input = Object.assign(element("input"), { type: "number", min: "0", max: String(ranks - 1), ariaLabel: label });
    input.addEventListener("change", () => select({ from: Number(sender.value), to: Number(receiver.value) }));
    return input;
  };
  const measure = chooser("Measure", ["Bytes", "Messages"], chooseMeasure);
  const zoomIn = button("Zoom in", () => zoom(true)), zoomOut = button("Zoom out", () => zoom(false));
  const sender = rankInput("Sender"), receiver = rankInput("Receiver");
  zoomIn.hidden = zoomOut.hidden = ranks <= FEWEST_CELLS;

  Object.assign(plot, { tabIndex: 0, role: "application", ariaLabel: "Communication matrix. Arrow keys move, Enter zooms in, Escape zooms out." });
  withHoverTip(plot, (event) => describe(cellAt(event))).addEventListener("click", (event) => {
    const cell = cellAt(event);
    if (cell === cellOfPair(view, cursor)) zoom(true);
    else select(pairOf(cell));
  });
  onKeys(plot, {
    ArrowUp: () => move(-1, 0), ArrowDown: () => move(1, 0), ArrowLeft: () => move(0, -1), ArrowRight: () => move(0, 1),
    Enter: () => zoom(true), Escape: () => zoom(false),
  });
  onWidth(plot, pixels, (width) => { pixels = width; draw(); });
  frame.classList.toggle("few", ranks <= 4);
  frame.append(element("span", "across", "Receiver"), across, element("span", "down", "Sender"), down, plot);
  chooseMeasure();
  return [
    element("div", "controls", measure, element("span", "", "From ", sender, " to ", receiver), zoomIn, zoomOut),
    element("div", "matrix", frame, element("div", "beside", details, key, heaviest)),
  ];
}

function drawMatrix() {
  /** @type {Traffic} */
  const traffic = readData("traffic");
  if (!traffic.ranks) return [];
  const { ranks, block, cells, doubts, outside: [bytes, messages] } = traffic;
  const notes = [
    ...doubtSentences(doubts).map((sentence) => caption(sentence)),
    caption(messages ? `Not drawn: ${formatBytes(bytes)} in ${counted(messages, "message")} to processes outside the sender's MPI_COMM_WORLD.` : ""),
  ];
  if (!cells.length && ranks === 1 && !messages) return [];
  if (!cells.length)
    return [element("p", "", doubtsOfSenders(traffic, 0, ranks).unknown ? "n/a: no rank's messages were measured."
      : doubts.length ? "No point-to-point message between ranks was seen." : "No rank sent another a point-to-point message."), ...notes];
  return [...drawMatrixChart(traffic), caption(
    "Point-to-point payload, as the senders counted it; collective and one-sided calls are not in it.",
    ranks > 8 ? "Choose a cell, and choose it again to zoom in." : "",
    block > 1 ? `To keep the page small, pairs were merged into blocks of ${block} × ${block} ranks, ` +
      "of which each keeps its sum and its heaviest pair. JSON has every pair." : ""), ...notes];
}
