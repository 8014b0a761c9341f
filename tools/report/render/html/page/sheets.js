// @ts-check
// The tables that the report's sections write. Nothing here knows a particular measurement.

/**
 * A row starts with whether it lies within another's sum. The first `keys` columns tell the rows apart.
 * A note without a label is a caption, and an empty label continues the note before.
 * @typedef {{name: string, detail: string, kind: string}} SheetColumn
 * @typedef {[boolean, ...(Cell | string)[]]} SheetRow
 * @typedef {{id: string, title: string, about: ?string, keys: number, columns: SheetColumn[], rows: SheetRow[],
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
  return [{ name, detail, format: sheetFormat(column), cell: (row) => /** @type {Cell} */ (row[index + 1]), why: () => "" }];
}

/**
 * At first, only the sums.
 * @param {Sheet} sheet
 */
function drawSheetRows({ rows, columns, keys, notes }) {
  const shown = columns.flatMap(sheetColumn), sums = rows.filter(([minor]) => !minor);
  // What matters most comes first, so few rows will do.
  const options = {
    firstRows: sums.length > 20 ? 12 : 20, keys: columns.slice(0, keys).flatMap(sheetColumn).length || 1,
    told: notes.map(([, text]) => text),
  };
  const holder = element("div", "", sortableTable(sums, shown, options));
  if (sums.length === rows.length) return [holder];
  const choice = chooser("Rows", ["Sums", "Every row"], () =>
    holder.replaceChildren(sortableTable(choice.selectedIndex ? rows : sums, shown, options)));
  return [element("div", "controls", choice), holder];
}

/** @param {Sheet} sheet */
function drawSheet(sheet) {
  const { about, rows, notes } = sheet;
  const captions = about && rows.length ? [[`${capitalized(about)}.`]] : [];
  for (const [label, text] of notes) {
    if (label !== "") captions.push([]);
    captions[captions.length - 1].push((label ? `${label}: ` : "") + text.replace(/([^.])$/, "$1."));
  }
  return [...(rows.length ? drawSheetRows(sheet) : []), ...captions.map((sentences) => caption(...sentences))];
}

/** @returns {Section[]} */
function sheetSections() {
  /** @type {Sheet[]} */
  const sheets = readData("tables");
  return sheets.map((sheet) => ({ id: sheet.id, title: sheet.title, draw: () => drawSheet(sheet) }));
}
