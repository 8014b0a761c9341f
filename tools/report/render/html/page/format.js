// @ts-check
// Numbers for people, the same in every locale.

/** @type {string[]} */
const REASONS = readData("reasons");

/**
 * Three significant digits, in the first unit that keeps the number below 1,000.
 * @param {number} value
 * @param {string[]} units
 */
function scaled(value, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const size = Math.abs(value);
  return `${size < 99.95 ? value.toFixed(1 + Number(size < 9.995)) : formatWhole(value)} ${units[unit]}`;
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

/** @param {number} share */
function formatFineShare(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/** @param {string} text */
function capitalized(text) {
  return text.replace(/^./, (letter) => letter.toUpperCase());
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

/** @param {Cell} cell */
function isMissing(cell) {
  return cell !== false && valueOf(cell) === null;
}

/** @param {Cell} cell */
function marksOf(cell) {
  return Array.isArray(cell) ? cell[1] : 0;
}

/** @param {Cell} cell */
function isLowerBound(cell) {
  return (marksOf(cell) & 2) > 0;
}

/** @param {Cell} cell Why it is missing or not exact; may be empty. */
function reasonOf(cell) {
  return (Array.isArray(cell) && REASONS[cell[2] ?? -1]) || "";
}

/**
 * @param {Cell} cell
 * @param {(value: number) => string} format
 */
function cellText(cell, format) {
  const value = valueOf(cell), marks = marksOf(cell);
  if (value === null) return cell === false ? "–" : "n/a";
  // One sign says it all: "<1%" is rough already, and as a lower bound it is nothing.
  const text = format(value), isTiny = text.startsWith("<");
  const sign = isTiny ? (marks & 2 ? ">" : "") : ["", "~", ">", "≳"][marks & 3];
  return (marks & 4 ? "!" : "") + sign + (isTiny && sign ? format(0) : text);
}

/**
 * Every view takes a reason from here. An n/a always has one.
 * @template T
 * @param {Measure<T>} measure
 * @param {T} row
 */
function reasonFor(measure, row) {
  const cell = measure.cell(row);
  return reasonOf(cell) || (isMissing(cell) ? measure.why(row) || "it is not in the record" : "");
}

/**
 * The value, and its reason if it has one.
 * @template T
 * @param {Measure<T>} measure
 * @param {T} row
 */
function explained(measure, row) {
  return [cellText(measure.cell(row), measure.format), reasonFor(measure, row)].filter(Boolean).join(": ");
}
