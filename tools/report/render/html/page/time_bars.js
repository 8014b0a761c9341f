// @ts-check
// Where the time went, in up to four ways. Each bar is a whole, with nothing left out.

/**
 * A piece without a name is one of RANK_PARTS, and one without a fill gets the next colour.
 * @typedef {{name: ?string, fill: ?string, time: Cell}} TimePiece
 * @typedef {{kind: string, whole: Cell, pieces: TimePiece[]}} TimeBar
 */

/** @param {number} count */
function idleThreadsLeftOut(count) {
  return count ? `, without ${counted(count, "idle thread")} while others lived` : "";
}

/**
 * @param {TimeBar} bar
 * @param {Model} model
 */
function timeBarWords({ kind, whole }, { run, regions }) {
  const time = cellText(whole, formatTime);
  if (kind === "activity") return ["By activity", `${time} of wall time, as the mean over threads`];
  if (kind === "function") return ["By function", `${time} of the threads' CPU time, without callees`];
  if (kind === "region")
    return ["By region", `${time} of all threads' time${idleThreadsLeftOut(regions.idleThreads)}; self times`];
  return ["On and off the CPU", `${time} of all threads' time${run.sleepers ? `; off the CPU, ${run.sleepers}` : ""}`];
}

/**
 * A share of a lower bound would be no bound of anything, so there is none.
 * @param {Cell} time
 * @param {Cell} whole
 * @param {(share: number) => string} format
 */
function shareText(time, whole, format) {
  const [part, all] = [time, whole].map(valueOf);
  return part === null || !all || isLowerBound(whole) ? "" : cellText([part / all, marksOf(time)], format);
}

/**
 * @param {TimeBar} bar
 * @param {Model} model
 */
function drawTimeBar(bar, model) {
  const { whole, kind } = bar, [title, about] = timeBarWords(bar, model);
  let hues = 0;
  const pieces = bar.pieces.map(({ name, fill, time }) => ({
    name: name ?? RANK_PARTS.find((part) => part.fill === fill)?.name ?? "", fill: fill ?? `hue${hues++}`, time,
  }));
  const entries = pieces.map(({ name, fill, time }) => keyEntry(fill,
    element("b", "", shareText(time, whole, formatShare)), " ",
    kind === "function" ? briefName(name, 48) : kind === "state" ? capitalized(name) : name || '""', " ",
    element("span", "faint", cellText(time, formatTime))));
  return element("div", "time-bar", element("h3", "", title, " ", element("span", "faint", about)),
    stackedBar(pieces.map(({ fill, time }) => [fill, (valueOf(time) ?? 0) / (valueOf(whole) ?? 1)])),
    element("p", "", ...entries));
}

/** @param {Model} model */
function drawTimeBars(model) {
  const { timeBars } = model, bounds = timeBars.map(({ whole }) => whole).filter(isLowerBound);
  if (!timeBars.length)
    return [element("p", "", `n/a: ${model.threads.map(whyUnmeasured).find(Boolean) ?? "no thread's time was recorded"}.`)];
  const reason = [...bounds, model.run.cpuTime].map(reasonOf).find(Boolean) ?? "some of it was not measured";
  return [...timeBars.map((bar) => drawTimeBar(bar, model)),
    caption(bounds.length ? `A whole with > is a lower bound, so it has no shares: ${reason}.` : "")];
}
