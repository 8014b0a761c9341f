// @ts-check
// The tables that the report's sections write. Nothing here knows a particular measurement.

/**
 * A row starts with whether it lies within another's sum. A text in a column of numbers says why
 * there is none. A note without a label is a caption, and an empty label continues the note before.
 * @typedef {{name: string, detail: string, kind: string}} SheetColumn
 * @typedef {[boolean, ...(Cell | string)[]]} SheetRow
 * @typedef {{id: string, title: string, about: ?string, columns: SheetColumn[], rows: SheetRow[],
 *   notes: [?string, string][]}} Sheet
 */

/**
 * @param {SheetColumn} column
 * @returns {(value: number) => string}
 */
function sheetFormat({ kind, detail }) {
  if (kind === "seconds") return formatTime;
  if (kind === "nanoseconds") return (value) => formatTime(value / 1e9);
  if (kind === "bytes") return formatBytes;
  if (kind === "share") return (value) => `${(100 * value).toFixed(1)}%`;
  if (kind === "id") return String;
  // A prefix on top of the unit's own would give "256 k" MBytes/s.
  return /^[kKMGT]./.test(detail) ? (value) => (Math.abs(value) >= 100 ? formatWhole : formatCount)(value) : formatCount;
}

/**
 * @param {SheetColumn} column
 * @param {number} index
 * @returns {(TextColumn<SheetRow> | Measure<SheetRow>)[]}
 */
function sheetColumn(column, index) {
  const { name, detail, kind } = column;
  if (kind === "hidden") return [];
  if (kind === "text") return [{ name, text: (row) => String(row[index + 1] ?? "") }];
  return [{
    name, detail, format: sheetFormat(column),
    cell: (row) => (typeof row[index + 1] === "string" ? null : /** @type {Cell} */ (row[index + 1])),
    why: (row) => String(row[index + 1] ?? "it was not measured"),
  }];
}

/**
 * At first, only the sums.
 * @param {Sheet} sheet
 */
function drawSheetRows({ rows, columns }) {
  const shown = columns.flatMap(sheetColumn), sums = rows.filter(([minor]) => !minor);
  const holder = element("div", "", sortableTable(sums, shown));
  if (sums.length === rows.length) return [holder];
  const choice = chooser("Rows", ["Sums", "Every row"], () =>
    holder.replaceChildren(sortableTable(choice.selectedIndex ? rows : sums, shown)));
  return [element("div", "controls", choice), holder];
}

/** @param {Sheet} sheet */
function drawSheet(sheet) {
  const { about, rows, notes } = sheet;
  const captions = about && rows.length ? [[`${about[0].toUpperCase()}${about.slice(1)}.`]] : [];
  for (const [label, text] of notes) {
    if (label !== "") captions.push([]);
    captions[captions.length - 1].push((label ? `${label}: ` : "") + text.replace(/([^.])$/, "$1."));
  }
  return [...(rows.length ? drawSheetRows(sheet) : []), ...captions.map((sentences) => caption(...sentences))];
}

/** @param {(id: string) => boolean} wanted */
function sheetSections(wanted) {
  /** @type {Sheet[]} */
  const sheets = readData("tables");
  return sheets.filter(({ id }) => wanted(id)).map((sheet) =>
    ({ id: sheet.id, link: sheet.title, title: sheet.title, draw: () => drawSheet(sheet) }));
}
