// @ts-check
// A table that sorts and filters all of its rows, and draws only the first.

/**
 * `order` replaces the text in sorting; `indented` replaces it while the rows are in their own order.
 * @template T
 * @typedef {{name: string, text: (row: T) => string, order?: (row: T) => number, prose?: boolean,
 *   indented?: (row: T) => string}} TextColumn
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
function drawTableCell(column, row, ownOrder) {
  if ("text" in column) {
    const text = (ownOrder && column.indented ? column.indented : column.text)(row);
    const box = element("td", column.prose ? "text prose" : "text", text);
    return !column.prose && column.text(row).length > 40 ? withTip(box, () => column.text(row)) : box;
  }
  const cell = column.cell(row);
  const box = element("td", cell === null ? "na" : "", cellText(cell, column.format));
  return cell === null ? withTip(box, () => column.why(row)) : box;
}

/**
 * @template T
 * @param {T[]} rows
 * @param {(TextColumn<T> | Measure<T>)[]} columns
 */
function sortableTable(rows, columns) {
  const FIRST_ROWS = 25, MORE_ROWS = 200;
  let sorted = rows, most = FIRST_ROWS, clicks = 0, sortColumn = -1;
  const body = element("tbody"), status = element("span", "faint"), filter = element("input");
  const more = button("Show more", () => { most += MORE_ROWS; draw(); });

  function draw() {
    const wanted = filter.value.trim().toLowerCase();
    const found = !wanted ? sorted : sorted.filter((row) =>
      columns.some((column) => "text" in column && column.text(row).toLowerCase().includes(wanted)));
    body.replaceChildren(...found.slice(0, most).map((row) =>
      element("tr", "", ...columns.map((column) => drawTableCell(column, row, found === rows)))));
    status.textContent = `${formatWhole(Math.min(most, found.length))} of ${counted(found.length, "row")}`;
    more.hidden = found.length <= most;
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
  const table = element("table", "data", element("thead", "", element("tr", "", ...headings)), body);
  const controls = element("div", "controls", filter, status, more);
  controls.hidden = rows.length <= FIRST_ROWS;
  return element("div", "", controls, element("div", "scroll", table));
}
