// @ts-check
// The profile as a tree, and what can be asked of it. Nothing here recurses, as stacks can be deep.

/**
 * @typedef {{name: string, kind: "all" | "region" | "code" | "stand-in" | "merged" | "narrow",
 *   library?: string, fullName?: string, file?: string, line?: number}} Frame
 */

/**
 * A row has its caller's row, from 1 or 0 for none; its frame, or -1 for what is merged away; and
 * its self time and samples.
 * @typedef {{partial: boolean, fewSamples: number, frames: Frame[],
 *   nodes: [number, number, number, number][]}} FlameData
 */

/** @typedef {{time: number, samples: number}} Cost */

/**
 * `repeats` is how deep a function called itself. `matched` is the time that the search finds in it.
 * @typedef {{frame: Frame, parent: ?Call, children: Call[], self: Cost, total: Cost,
 *   repeats: number, matched: number}} Call
 */

/**
 * @param {Frame} frame
 * @param {?Call} parent
 * @returns {Call}
 */
function newCall(frame, parent) {
  return { frame, parent, children: [], self: { time: 0, samples: 0 }, total: { time: 0, samples: 0 }, repeats: 1, matched: 0 };
}

/**
 * @param {Cost} sum
 * @param {Cost} part
 */
function addCost(sum, part) {
  sum.time += part.time;
  sum.samples += part.samples;
}

/**
 * A function that calls itself becomes one call.
 * @param {FlameData} data
 * @returns {Call[]} Callers before their callees, and the root first.
 */
function growCalls({ frames, nodes }) {
  /** @type {Frame} */
  const merged = { name: "(merged)", kind: "merged" };
  const calls = [newCall({ name: "All threads", kind: "all" }, null)];
  const rows = [{ call: calls[0], id: 0, repeats: 1 }], known = new Map();
  for (const [callerRow, index, time, samples] of nodes) {
    const caller = rows[callerRow], frame = frames[index] ?? merged, key = `${caller.id} ${index}`;
    const recurs = frame === caller.call.frame && frame.kind === "code";
    if (!recurs && !known.has(key)) known.set(key, calls.push(newCall(frame, caller.call)) - 1);
    const id = recurs ? caller.id : known.get(key), call = calls[id], repeats = recurs ? caller.repeats + 1 : 1;
    call.repeats = Math.max(call.repeats, repeats);
    addCost(call.self, { time, samples });
    rows.push({ call, id, repeats });
  }
  for (const call of [...calls].reverse()) {
    addCost(call.total, call.self);
    call.children.sort((a, b) => b.total.time - a.total.time);
    if (!call.parent) continue;
    addCost(call.parent.total, call.total);
    call.parent.children.push(call);
  }
  return calls;
}

/**
 * Callees that are too narrow to draw, as one call that can be zoomed into.
 * @param {Call} parent
 * @param {Call[]} children
 */
function narrowCalls(parent, children) {
  const group = { ...newCall({ name: `(${formatWhole(children.length)} narrow)`, kind: "narrow" }, parent), children };
  for (const child of children) {
    addCost(group.total, child.total);
    group.matched += child.matched;
  }
  return group;
}

/**
 * @param {Frame} frame
 * @param {string} wanted In lower case: a part of a name, or "library:" and a whole one.
 */
function frameMatches({ kind, name, library }, wanted) {
  if (wanted.startsWith("library:")) return library?.toLowerCase() === wanted.slice(8).trim();
  return wanted !== "" && ["region", "code", "stand-in"].includes(kind) && name.toLowerCase().includes(wanted);
}

/**
 * Sets each call's `matched`. A match within a match adds nothing.
 * @param {Call[]} calls
 * @param {string} wanted
 * @returns {{cost: Cost, partial: boolean}} It is partial if merged or cut stacks may hold more.
 */
function searchCalls(calls, wanted) {
  const cost = { time: 0, samples: 0 }, covered = new Set();
  let partial = false;
  for (const call of calls) {
    const matches = frameMatches(call.frame, wanted);
    call.matched = matches ? call.total.time : 0;
    if (matches || covered.has(call.parent)) {
      covered.add(call);
      addCost(cost, call.self);
    } else partial = partial || ["(merged)", "(callers unknown)", "(rare stacks)"].includes(call.frame.name);
  }
  for (const call of [...calls].reverse())
    if (call.parent) call.parent.matched = Math.min(call.parent.total.time, call.parent.matched + call.matched);
  return { cost, partial };
}

/**
 * Those with the most self time first.
 * @param {Call[]} calls
 */
function rankLibraries(calls) {
  const times = [...groupBy(calls.filter(({ frame }) => frame.library), ({ frame }) => frame.library ?? "")]
    .map(([name, own]) => ({ name, time: own.reduce((sum, { self }) => sum + self.time, 0) }));
  return times.sort((a, b) => b.time - a.time).map(({ name }) => name);
}
