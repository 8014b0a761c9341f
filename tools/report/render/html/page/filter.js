// @ts-check
// Finding rows by what a user types, or copies from elsewhere on the page.

/**
 * "Rank 52, t4" and "r52 thread 4" both become "rank=52" and "thread=4".
 * @param {string} text
 */
function withWholeIds(text) {
  /** @type {Record<string, string>} */
  const LONG = { r: "rank", t: "thread" };
  return text.toLowerCase().replace(/\b(rank|r|thread|t|pid)\s*(\d+)\b/g, (_, kind, number) => `${LONG[kind] ?? kind}=${number}`);
}

/**
 * A number matches only as a whole, so that 5 does not find 52.
 * @param {string} word
 */
function wordPattern(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`${/^\d/.test(word) ? "(?<!\\d)" : ""}${literal}${/\d$/.test(word) ? "(?!\\d)" : ""}`);
}

/**
 * @template T
 * @param {(TextColumn<T> | Measure<T>)[]} columns
 * @param {(row: T) => string} aliases Further words for a row.
 * @returns {(rows: T[], query: string) => T[]} The rows that have each word of the query.
 */
function rowFinder(columns, aliases) {
  /** @type {Map<T, {typed: string, whole: string}>} */
  const known = new Map();
  /** @param {T} row */
  function wordsOf(row) {
    let words = known.get(row);
    if (words) return words;
    const typed = columns.map((column) => {
      const text = "text" in column ? column.text(row) : column.format === String ? cellText(column.cell(row), String) : "";
      return /^\d+$/.test(text) ? `${column.name} ${text}` : text;
    }).concat(aliases(row)).join(" · ").toLowerCase();
    known.set(row, (words = { typed, whole: withWholeIds(typed) }));
    return words;
  }
  return (rows, query) => {
    const wanted = query.trim().toLowerCase();
    if (!wanted) return rows;
    const patterns = withWholeIds(wanted).split(/[\s,()]+/).map(wordPattern);
    const found = rows.filter((row) => patterns.every((pattern) => pattern.test(wordsOf(row).whole)));
    // A single word may be half typed.
    return found.length || /\s/.test(wanted) ? found : rows.filter((row) => wordsOf(row).typed.includes(wanted));
  };
}
