// @ts-check
// Paper cannot scroll or unfold. So while the page prints, a table is set in as many parts as its columns need.

// In letters of the size that page.css gives, on A4 or Letter.
const PAPER = { width: 104, gap: 2, longestText: 34 };

/**
 * @param {{name: string, detail: string, isText: boolean, cells: string[]}[]} columns
 * @param {number} keys So many of the first are in every part.
 */
function tablesForPaper(columns, keys) {
  const BOLD = 1.1;
  const sized = columns.map((column) => {
    const heading = Math.max(...`${column.name} ${column.detail}`.split(" ").map((word) => BOLD * word.length));
    const cells = column.cells.reduce((most, text) => Math.max(most, text.length), 0);
    const width = Math.min(PAPER.longestText, Math.max(heading, cells)) + PAPER.gap;
    return { ...column, width, wraps: Math.max(heading, cells) > PAPER.longestText };
  });
  const parts = [sized.slice(0, keys)];
  for (const column of sized.slice(keys)) {
    const last = parts[parts.length - 1];
    if (last.length > keys && last.reduce((sum, { width }) => sum + width, column.width) > PAPER.width)
      parts.push([...sized.slice(0, keys), column]);
    else last.push(column);
  }
  /** @param {typeof sized[0]} column */
  const classOf = ({ isText, wraps }) => `${isText ? "text" : ""} ${wraps ? "wraps" : ""}`;
  return parts.map((part) => element("table", "data",
    element("thead", "", element("tr", "", ...part.map((column) =>
      element("th", classOf(column), column.name, element("small", "", column.detail || "\u00a0"))))),
    element("tbody", "", ...part[0].cells.map((_, row) =>
      element("tr", "", ...part.map((column) => element("td", classOf(column), column.cells[row])))))));
}

/**
 * @param {HTMLElement} shown
 * @param {() => HTMLElement[]} printed What takes its place.
 */
function onPaper(shown, printed) {
  addEventListener("beforeprint", () => {
    const copy = element("div", "on-paper", ...printed());
    shown.before(copy);
    addEventListener("afterprint", () => copy.remove(), { once: true });
  });
}

addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details")].filter(({ open }) => !open);
  for (const one of folded) one.open = true;
  addEventListener("afterprint", () => folded.forEach((one) => (one.open = false)), { once: true });
});
