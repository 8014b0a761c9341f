// @ts-check
// Each rank's time as a stacked bar. In a large run a row stands for several ranks and shows the extreme
// one, so that no outlier is averaged away.

/**
 * A row has a rank, or -1; a process id; its threads; and its parts in the order of reduce/efficiency.h. `size` is the
 * job's, and `absent` says why a rank has no row.
 * @typedef {{rows: [number, number, number, Cell[]][], size: number, absent: string}} RankTimes
 */

/**
 * One rank; or, without parts, all from `first` to `last`, which have no row because they are `absent`.
 * @typedef {{first: number, last: number, label: string, threads: number, parts: Cell[], absent?: string}} RankTime
 */

const RANK_PARTS = [
  { name: "Useful", noun: "useful time", fill: "useful" },
  { name: "MPI", noun: "time in MPI", fill: "mpi" },
  { name: "OpenMP waiting", noun: "OpenMP waiting", fill: "waiting" },
  { name: "OpenMP idle", noun: "OpenMP idle time", fill: "idle" },
  { name: "Start and end", noun: "time to start and end", fill: "ends" },
];

/** @param {RankTimes} data */
function readRankTimes({ rows, size, absent }) {
  /** @type {RankTime[]} */
  const ranks = [];
  let next = 0;
  /** @param {number} end */
  const fillUpTo = (end) => end > next &&
    ranks.push({ first: next, last: end - 1, label: rankRange(next, end - 1), threads: 0, parts: [], absent });
  // A part that no rank has, such as OpenMP's in a run without it, does not apply.
  const applies = RANK_PARTS.map((_, part) => !part || rows.some((row) => valueOf(row[3][part])));
  const namesakes = groupBy(rows, ([rank]) => rank);
  for (const [rank, pid, threads, parts] of rows) {
    const label = rank < 0 ? `pid ${pid}` : `rank ${rank}${namesakes.get(rank)?.[1] ? ` pid ${pid}` : ""}`;
    fillUpTo(rank);
    next = Math.max(next, rank + 1);
    ranks.push({ first: rank, last: rank, label, threads, parts: parts.map((cell, part) => applies[part] && cell) });
  }
  fillUpTo(size);
  return ranks;
}

/** @param {RankTime} rank */
function lacksTime({ parts }) {
  return !parts.length || parts.some(isMissing);
}

/** @param {RankTime} rank */
function knownTime({ parts }) {
  return parts.reduce((/** @type {number} */ sum, part) => sum + (valueOf(part) ?? 0), 0);
}

/**
 * The rank with the highest part times `sign`; without any value, the first.
 * @param {RankTime[]} ranks
 * @param {number} part
 * @param {number} sign
 */
function extremeRank(ranks, part, sign) {
  /** @param {RankTime} rank */
  const score = ({ parts }) => sign * (valueOf(parts[part] ?? null) ?? -sign * Infinity);
  return ranks.reduce((best, rank) => (score(rank) > score(best) ? rank : best));
}

/** @param {RankTime} rank */
function describeRank(rank) {
  const { label, threads, parts, absent } = rank;
  if (!parts.length) return `${label}\nn/a: ${absent}`;
  const hasShares = !parts.some(isMissing) && !parts.some(isLowerBound) && knownTime(rank) > 0;
  const amounts = parts.flatMap((cell, part) => cell === false ? [] : `${RANK_PARTS[part].name} ${cellText(cell, formatTime)}` +
    (hasShares ? ` (${formatShare((valueOf(cell) ?? 0) / knownTime(rank))})` : ""));
  const doubts = parts.filter(reasonOf).map((cell) => `${isMissing(cell) ? "n/a" : "Not exact"}: ${reasonOf(cell)}`);
  return [`${label}, ${counted(threads, "thread")}`, amounts.join(" · "), ...new Set(doubts)].join("\n");
}

/**
 * Names both extremes.
 * @param {RankTime[]} ranks
 * @param {number} part
 */
function spreadSentence(ranks, part) {
  /** @param {RankTime} rank */
  const time = (rank) => valueOf(rank.parts[part] ?? null) ?? NaN;
  const known = ranks.filter((rank) => time(rank) >= 0).sort((a, b) => time(b) - time(a));
  if (known.length < 2) return "";
  const most = known[0], least = known[known.length - 1];
  const median = (time(known[(known.length - 1) >> 1]) + time(known[known.length >> 1])) / 2;
  const marks = known.reduce((all, { parts }) => all | marksOf(parts[part]), 0);
  /** @param {RankTime} rank */
  const text = (rank) => cellText(rank.parts[part], formatTime);
  const who = known.length < ranks.length ? `Of the ${formatWhole(known.length)} that were measured, ` : `Of these ${formatWhole(known.length)}, `;
  if (text(most) === text(least)) return `${who}each has ${text(most)} of ${RANK_PARTS[part].noun}.`;
  return `${who}${most.label} has the most ${RANK_PARTS[part].noun}, ${text(most)}, and ${least.label} the least, ${text(least)}.` +
    (known.length > 2 ? ` The median is ${cellText([median, marks], formatTime)}.` : "");
}

function drawRankTimes() {
  /** @type {RankTimes} */
  const data = readData("rankTimes");
  if (!data.rows.length) return [];
  const ranks = readRankTimes(data), MOST_ROWS = innerWidth < 700 ? 16 : 32;
  const reasons = [...new Set(ranks.flatMap(({ parts, absent }) => absent ?? parts.filter(isMissing).map(reasonOf)))];
  if (!ranks.some(knownTime)) {
    const told = reasonOf(readData("efficiency").scopes[0]?.elapsed ?? null);
    return reasons.filter((reason) => reason && reason !== told).map((reason) => element("p", "", `n/a: ${reason}.`));
  }
  const parts = [...RANK_PARTS.keys()].filter((part) => ranks.some((rank) => rank.parts.length && rank.parts[part] !== false));
  const choices = parts.flatMap((part) => [{ part, sign: 1 }, { part, sign: -1 }]);
  const longest = ranks.reduce((most, rank) => Math.max(most, knownTime(rank)), 0);
  const rows = oneTabStop(element("div", "rank-rows")), spread = element("p"), details = readout(), note = caption();
  const levels = [ranks];
  let chosen = extremeRank(ranks, parts[0], 1);

  /**
   * @param {RankTime[]} band
   * @param {RankTime} extreme Of all that are shown.
   */
  function drawRow(band, extreme) {
    const { part, sign } = choices[choice.selectedIndex], rank = extremeRank(band, part, sign);
    const [first, last] = [band[0], band[band.length - 1]], several = band.length > 1;
    const lacking = band.filter(lacksTime).reduce((sum, one) => sum + one.last - one.first + 1, 0);
    /** @type {[string, number][]} */
    const pieces = rank.parts.map((cell, which) => [RANK_PARTS[which].fill, (valueOf(cell) ?? 0) / longest]);
    if (lacksTime(rank)) pieces.push(["unknown", 1 - knownTime(rank) / longest]);
    const name = !several ? rank.label : first.first < 0 ? `${first.label} – ${last.label}` : rankRange(first.first, last.last);
    const row = element("button", rank === extreme && ranks.length > 1 ? "extreme" : "",
      element("span", "", name, several && lacking ? ` (${formatWhole(lacking)} n/a)` : ""), stackedBar(pieces),
      element("span", "", !rank.parts.length ? "" : `${several ? rank.label : RANK_PARTS[part].name}: `, cellText(rank.parts[part] ?? null, formatTime)));
    const select = () => {
      chosen = rank;
      markCurrent(rows, row);
      details.textContent = describeRank(rank);
    };
    row.addEventListener("focus", select);
    row.addEventListener("click", () => {
      select();
      if (several) zoom(() => levels.push(band));
    });
    return { row: withHoverTip(asStop(row), () => describeRank(rank)), select, band };
  }

  function draw() {
    const shown = levels[levels.length - 1], { part, sign } = choices[choice.selectedIndex];
    const extreme = extremeRank(shown, part, sign), drawn = bands(shown, MOST_ROWS).map((band) => drawRow(band, extreme));
    rows.replaceChildren(...drawn.map(({ row }) => row), element("div", "", drawTimeAxis(longest)));
    spread.textContent = spreadSentence(shown, part);
    note.textContent = drawn.length < shown.length
      ? `A row stands for several ranks, and shows the one with the ${choice.value.replace(/^./, (letter) => letter.toLowerCase())}. Choose it to open it.` : "";
    setUsable(back, levels.length > 1);
    const current = drawn.find(({ band }) => band.includes(chosen)) ?? drawn[0];
    current.select();
    return current.row;
  }

  /** @param {() => unknown} change */
  function zoom(change) {
    const hadFocus = rows.contains(document.activeElement);
    change();
    const row = draw();
    if (hadFocus) row.focus();
  }

  const zoomOut = () => zoom(() => levels.length > 1 && levels.pop()), back = button("Zoom out", zoomOut);
  const choice = chooser("Look for", choices.map(({ part, sign }) => `${sign > 0 ? "Most" : "Least"} ${RANK_PARTS[part].noun}`), () => {
    const { part, sign } = choices[choice.selectedIndex];
    chosen = extremeRank(levels[levels.length - 1], part, sign);
    draw();
  });
  choice.hidden = ranks.length === 1;
  back.hidden = ranks.length <= MOST_ROWS;
  onKeys(rows, { Escape: zoomOut });
  draw();
  return [
    element("div", "controls", choice, back, ...parts.map((part) => keyEntry(RANK_PARTS[part].fill, RANK_PARTS[part].name)),
      ranks.some(lacksTime) ? keyEntry("unknown", "n/a") : ""),
    spread, rows, details, note, ...reasons.map((reason) => caption(reason && `n/a: ${reason}.`)),
    caption(ranks.some((rank) => rank.threads > 1) ? "Times are the mean over a rank's threads, so that they add up to its wall time." : ""),
  ];
}
