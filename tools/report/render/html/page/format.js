// @ts-check
// Numbers for people, the same in every locale.

/**
 * Three significant digits, in the first unit that keeps the number below 1,000.
 * @param {number} value
 * @param {string[]} units
 */
function scaled(value, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const size = Math.abs(value);
  return `${value.toFixed(Number(size < 99.95) + Number(size < 9.995))} ${units[unit]}`;
}

/** @param {number} seconds */
function formatTime(seconds) {
  return seconds ? scaled(seconds * 1e9, ["ns", "µs", "ms", "s"]) : "0 s";
}

/** @param {number} value */
function formatWhole(value) {
  return Math.round(value).toLocaleString("en-US");
}

/** @param {number} value */
function formatCount(value) {
  if (Math.abs(value) >= 1e4) return scaled(value / 1000, ["k", "M", "G", "T", "P", "E"]);
  return Math.abs(value) >= 100 ? formatWhole(value) : String(Number(value.toPrecision(3)));
}

/** @param {number} bytes */
function formatBytes(bytes) {
  return bytes < 1000 ? `${bytes} B` : scaled(bytes / 1000, ["kB", "MB", "GB", "TB", "PB"]);
}

/** @param {number} share */
function formatShare(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

/**
 * @param {number} count
 * @param {string} one
 */
function counted(count, one, several = `${one}s`) {
  return `${formatWhole(count)} ${count === 1 ? one : several}`;
}

/**
 * @param {Cell} cell
 * @returns {?number}
 */
function valueOf(cell) {
  return Array.isArray(cell) ? cell[0] : cell === false ? null : cell;
}

/**
 * @param {Cell} cell
 * @param {(value: number) => string} format
 */
function cellText(cell, format) {
  if (cell === null) return "n/a";
  if (cell === false) return "–";
  if (!Array.isArray(cell)) return format(cell);
  return (cell[1] & 4 ? "!" : "") + (cell[1] & 2 ? ">" : "") + (cell[1] & 1 ? "~" : "") + format(cell[0]);
}

/**
 * The value or, after an n/a, its reason.
 * @template T
 * @param {Measure<T>} measure
 * @param {T} row
 */
function explained(measure, row) {
  const cell = measure.cell(row);
  return cellText(cell, measure.format) + (cell === null ? `: ${measure.why(row)}` : "");
}
