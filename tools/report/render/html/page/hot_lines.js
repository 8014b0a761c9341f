// @ts-check
// The hottest lines, in their source.

/** @typedef {{number: number, code: string, within?: string, time?: Cell, share?: Cell}} SourceLine */
/** @typedef {{path: string, problem: ?string, lines: SourceLine[]}} SourceFile */

/** @param {SourceLine} line */
function shareOfLine({ share }) {
  return valueOf(share ?? null) ?? 0;
}

/**
 * @param {SourceLine[]} lines They follow each other.
 * @param {string} path
 * @param {number} most The share of the hottest line of all.
 */
function drawExcerpt(lines, path, most) {
  const hottest = lines.reduce((a, b) => (shareOfLine(b) > shareOfLine(a) ? b : a));
  const indent = Math.min(...lines.map(({ code }) => code.search(/\S/)).filter((column) => column >= 0));
  const rows = lines.map((line) => {
    const row = element("tr", "",
      element("td", "", line.share ? cellText(line.share, formatFineShare) : ""),
      element("td", "time", line.time ? cellText(line.time, formatTime) : ""),
      element("th", "", String(line.number)), element("td", "", element("code", "", line.code.slice(indent))));
    if (line.share) row.style.setProperty("--heat", `${8 + (32 * shareOfLine(line)) / most}%`);
    return row;
  });
  const scroller = Object.assign(element("div", "scroll", element("table", "", ...rows)), { tabIndex: 0 });
  const heading = element("h3", "", briefName(hottest.within ?? "", 80), " ", element("span", "faint", path));
  return { share: shareOfLine(hottest), node: element("div", "excerpt", heading, scroller) };
}

/** @returns {Node[]} The excerpts, and why others are missing. */
function drawHotLines() {
  /** @type {SourceFile[]} */
  const files = readData("source");
  const most = Math.max(...files.flatMap(({ lines }) => lines.map(shareOfLine)));
  const excerpts = files.flatMap(({ path, lines }) => {
    const runs = groupBy(lines.map((line, i) => ({ line, run: String(line.number - i) })), ({ run }) => run);
    return [...runs].map(([, run]) => drawExcerpt(run.map(({ line }) => line), path, most));
  });
  const missing = groupBy(files.filter(({ problem }) => problem), ({ problem }) => problem);
  return [...excerpts.sort((a, b) => b.share - a.share).map(({ node }) => node), ...[...missing].map(([problem, same]) =>
    caption(`No source from ${same.map(({ path }) => path).join(", ")}: ${problem}.`))];
}
