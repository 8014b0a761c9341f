// @ts-check
// The communication matrix's numbers: who sent how much to whom, summed for any square of ranks.

/**
 * Senders from a first to a last whose messages are known in part (true) or not at all, and why.
 * @typedef {[number, number, boolean, string]} Doubt
 */

/**
 * A cell covers `block` senders and as many receivers. It has its heaviest pair's sender, less the
 * previous cell's; the receiver, less the sender; its bytes and its messages. One with several pairs goes on
 * with their number, the most bytes and messages of one, and how far the second lies from the first.
 * @typedef {{ranks: number, block: number, outside: number[], doubts: Doubt[], cells: number[][]}} Traffic
 */

/**
 * Bytes or messages between some ranks. `from` sent the `most` of one pair, to `to`.
 * @typedef {{sum: number, pairs: number, most: number, from: number, to: number}} Flow
 */

/**
 * `count` cells each way, of `step` ranks, from the sender `top` and the receiver `left`.
 * @typedef {{top: number, left: number, step: number, count: number}} MatrixView
 */

/**
 * The flows of bytes, and those of messages.
 * @param {Traffic} traffic
 */
function readFlows({ cells }) {
  /** @type {Flow[][]} */
  const flows = [[], []];
  let from = 0;
  for (const [down, aside, bytes, messages, pairs = 1, mostBytes = bytes, mostMessages = messages, lower = 0, further = 0] of cells) {
    from += down;
    flows[0].push({ sum: bytes, pairs, most: mostBytes, from, to: from + aside });
    flows[1].push({ sum: messages, pairs, most: mostMessages, from: from + lower, to: from + aside + further });
  }
  return flows;
}

/**
 * The view's cell that holds a pair, counted row by row; or -1.
 * @param {MatrixView} view
 * @param {{from: number, to: number}} pair
 */
function cellOfPair({ top, left, step, count }, { from, to }) {
  const row = Math.floor((from - top) / step), column = Math.floor((to - left) / step);
  return Math.min(row, column) < 0 || Math.max(row, column) >= count ? -1 : row * count + column;
}

/**
 * @param {Flow[]} flows
 * @param {MatrixView} view
 */
function flowsInView(flows, view) {
  /** @type {Map<number, Flow>} */
  const cells = new Map();
  for (const flow of flows) {
    const cell = cellOfPair(view, flow);
    if (cell < 0) continue;
    const known = cells.get(cell);
    cells.set(cell, !known ? flow
      : { ...(flow.most > known.most ? flow : known), sum: known.sum + flow.sum, pairs: known.pairs + flow.pairs });
  }
  return cells;
}

/**
 * What is in doubt of some senders, and whether nothing at all is known of them.
 * @param {Traffic} traffic
 * @param {number} first
 * @param {number} count
 */
function doubtsOfSenders({ doubts, ranks }, first, count) {
  const last = Math.min(first + count, ranks) - 1;
  /** @type {Doubt[]} */
  const some = doubts.filter(([a, b]) => a <= last && b >= first)
    .map(([a, b, partial, why]) => [Math.max(a, first), Math.min(b, last), partial, why]);
  const unknown = some.reduce((sum, [a, b, partial]) => sum + (partial ? 0 : b - a + 1), 0);
  return { some, unknown: unknown > last - first };
}

/**
 * @param {number} first
 * @param {number} last
 */
function rankRange(first, last) {
  return first === last ? `rank ${first}` : `ranks ${first}–${last}`;
}

/**
 * A sentence for each reason.
 * @param {Doubt[]} doubts
 */
function doubtSentences(doubts) {
  const MOST_NAMED = 4;
  return [...groupBy(doubts, ([, , partial, why]) => partial + why).values()].map((same) => {
    const [, , partial, why] = same[0], named = same.slice(0, MOST_NAMED).map(([a, b]) => rankRange(a, b)).join(", ");
    const more = same.slice(MOST_NAMED).reduce((sum, [a, b]) => sum + b - a + 1, 0);
    return `${partial ? "Lower bounds (>)" : "n/a"} for ${named}${more ? ` and ${formatWhole(more)} more` : ""}: ${why}.`;
  });
}

/**
 * Sorts amounts into shades, of which each spans the same factor and the last ends at the largest. That
 * factor has a floor, so that nearly equal amounts look alike.
 * @param {number[]} amounts
 */
function shadeScale(amounts) {
  const SHADES = 5, LEAST_FACTOR = 1.5;
  const high = amounts.reduce((a, b) => Math.max(a, b), 1), low = amounts.reduce((a, b) => Math.min(a, b || 1), high);
  const width = Math.max(Math.log(LEAST_FACTOR), Math.log(high / low) / SHADES);
  /** @param {number} amount */
  return (amount) => Math.max(0, SHADES - 1 - Math.floor(Math.log(high / amount) / width));
}
