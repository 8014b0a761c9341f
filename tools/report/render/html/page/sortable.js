// @ts-check
// A table that sorts and filters all of its rows, and draws only the first.

/**
 * `order` replaces the text in sorting; `indented` replaces it while the rows are in their own order. `why` gives
 * the reason if the text is "n/a", and is empty otherwise.
 * @template T
 * @typedef {{name: string, text: (row: T) => string, order?: (row: T) => number,
 *   indented?: (row: T) => string, why?: (row: T) => string}} TextColumn
 */

/**
 * Rows without a value come last in either direction.
 * @template T
 * @param {T[]} rows
 * @param {TextColumn<T> | Measure<T>} column
 * @param {number} sign
 */
function sortedBy(rows, column, sign) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  if ("text" in column && !column.order) {
    const groups = [...groupBy(rows, column.text)].sort(([a], [b]) => sign * compare(a, b));
    return groups.flatMap(([, same]) => same);
  }
  const keyed = rows.map((row) => ({ row, key: "text" in column ? column.order?.(row) ?? null : valueOf(column.cell(row)) }));
  keyed.sort((a, b) => a.key === null || b.key === null
    ? Number(a.key === null) - Number(b.key === null) : sign * (a.key - b.key));
  return keyed.map(({ row }) => row);
}

/**
 * @template T
 * @param {TextColumn<T> | Measure<T>} column
 * @param {T} row
 * @param {boolean} ownOrder
 */
function readTableCell(column, row, ownOrder) {
  if ("text" in column)
    return { text: (ownOrder && column.indented ? column.indented : column.text)(row), reason: column.why?.(row) ?? "" };
  return { text: cellText(column.cell(row), column.format), reason: reasonFor(column, row) };
}

/**
 * @template T
 * @param {TextColumn<T> | Measure<T>} column
 * @param {T} row
 * @param {boolean} ownOrder
 */
function drawTableCell(column, row, ownOrder) {
  const ALWAYS_FITS = 16, { text, reason } = readTableCell(column, row, ownOrder);
  if (!("text" in column)) return drawValue("td", column.cell(row), column.format, reason);
  if (reason) return withTip(element("td", "text na", text), () => reason);
  if (text.length <= ALWAYS_FITS) return element("td", "text", text);
  const box = element("td", "text", keepingItsEnd(text));
  return withTip(box, () => (isCut(box) ? column.text(row) : ""));
}

/**
 * Each reason once, with the columns that have it, so that it needs no pointer and gets on paper.
 * @template T
 * @param {T[]} rows
 * @param {(TextColumn<T> | Measure<T>)[]} columns
 * @param {string[]} told
 */
function drawTableReasons(rows, columns, told) {
  const cells = columns.flatMap((column) => rows.map((row) => ({ name: column.name, ...readTableCell(column, row, false) })))
    .filter(({ reason }) => reason && !told.some((text) => text.includes(reason)));
  return [...groupBy(cells, ({ reason }) => reason)].map(([reason, same]) => {
    const kinds = new Set(same.map(({ text }) => (text === "n/a" ? text : "not exact")));
    return caption(`${[...new Set(same.map(({ name }) => name))].join(", ")} (${[...kinds].sort().join(" or ")}): ${reason}.`);
  });
}

/**
 * @template T
 * @param {T[]} rows
 * @param {(TextColumn<T> | Measure<T>)[]} columns
 * @param {{firstRows?: number, keys?: number, aliases?: (row: T) => string, told?: string[]}} options
 *   The first `keys` columns tell the rows apart, the filter also finds `aliases`, and the notes in `told` give reasons already.
 */
function sortableTable(rows, columns, { firstRows = 25, keys = 1, aliases = () => "", told = [] } = {}) {
  const MORE_ROWS = 200, find = rowFinder(columns, aliases);
  let sorted = rows, found = rows, most = firstRows, clicks = 0, sortColumn = -1;
  const body = element("tbody"), status = element("span", "faint"), filter = element("input"), reasons = element("div");
  const more = button("Show more", () => { most += MORE_ROWS; draw(); });

  function draw() {
    found = find(sorted, filter.value);
    const shown = found.slice(0, most);
    body.replaceChildren(...shown.map((row) =>
      element("tr", "", ...columns.map((column) => drawTableCell(column, row, found === rows)))));
    oneTabStop(body);
    reasons.replaceChildren(...drawTableReasons(shown, columns, told));
    status.textContent = `${formatWhole(shown.length)} of ${counted(found.length, "row")}`;
    setUsable(more, found.length > most);
  }

  /** @param {number} index A third click restores the rows' own order. */
  function sortOn(index) {
    clicks = index === sortColumn ? (clicks + 1) % 3 : 1;
    sortColumn = index;
    const ascending = "text" in columns[index] === (clicks === 1);
    for (const heading of headings) heading.removeAttribute("aria-sort");
    if (clicks) headings[index].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    sorted = clicks ? sortedBy(rows, columns[index], ascending ? 1 : -1) : rows;
    draw();
  }

  const headings = columns.map((column, index) => {
    const control = button("", () => sortOn(index));
    control.append(element("span", "", column.name), element("small", "", ("cell" in column && column.detail) || "\u00a0"));
    return element("th", "text" in column ? "text" : "", control);
  });
  Object.assign(filter, { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  filter.addEventListener("input", draw);
  draw();
  const table = element("div", "scroll", element("table", "data", element("thead", "", element("tr", "", ...headings)), body));
  onPaper(table, () => tablesForPaper(columns.map((column) => ({
    name: column.name, detail: ("cell" in column && column.detail) || "", isText: "text" in column,
    cells: found.slice(0, most).map((row) => readTableCell(column, row, found === rows).text),
  })), keys));
  const controls = element("div", "controls", filter, status, more);
  controls.hidden = rows.length <= firstRows;
  return element("div", "", controls, table, reasons);
}
