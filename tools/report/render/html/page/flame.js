// @ts-check
// The flame graph: each region and function under its caller, as wide as its CPU time.

/**
 * A bar that stands for `callers` outer callers leads to the innermost of them.
 * @typedef {{call: Call, row: number, left: number, width: number, goesOn: boolean, callers?: number}} Placed
 */

const FLAME_ROW = 22, FLAME_ROWS = 20, FLAME_CALLERS = 4;
const LIBRARY_HUES = [28, 205, 130, 275, 52, 345, 172, 240];

/** @type {Record<string, string>} */
const STAND_INS = {
  "(kernel)": "Time in the kernel, where no stacks are taken.",
  "(not sampled)": "Time without samples, such as a thread's start or a short command.",
  "(unrecorded)": "CPU time of the run that is in no thread's row, such as a statically linked program's.",
  "(callers unknown)": "Stacks that could not be followed to their outer end.",
  "(rare stacks)": "Stacks that the profile had no room for.",
  "(perfrt)": "perfrt's own code.",
  "(merged)": "The narrowest stacks, merged to keep this page small; --all keeps them.",
};

/**
 * The focus's nearest callers, itself, and as many rows of callees as are asked for.
 * @param {Call} focus
 * @param {number} thinnest The least share of the width that a callee needs for a bar of its own.
 * @param {number} depth Wide bars get twice as many.
 * @returns {Placed[]} Row by row, from the left.
 */
function placeCalls(focus, thinnest, depth) {
  const ALWAYS_APART = 20, WIDE = 0.1;
  const path = [focus];
  for (let call = focus.parent; call; call = call.parent) path.unshift(call);
  const skipped = path.splice(1, path.length - FLAME_CALLERS - 3).length;
  /** @type {Placed[]} */
  const placed = path.map((call, row) => ({ call, row, left: 0, width: 1, goesOn: false }));
  if (skipped) placed[1].callers = skipped + 1;
  for (let i = path.length - 1; i < placed.length; i++) {
    let { call, row, left } = placed[i];
    if (call !== focus && (call.frame.kind === "narrow" || placed[i].width < thinnest)) continue;
    placed[i].goesOn = call.children.length > 0 && row - path.length + 1 >= (placed[i].width < WIDE ? depth : 2 * depth);
    if (placed[i].goesOn) continue;
    // Zooming into a group must open it, however many equal parts it has.
    const wide = call.children.filter(({ total }, rank) => total.time >= thinnest * focus.total.time ||
      (call.frame.kind === "narrow" && rank < ALWAYS_APART));
    const rest = call.children.slice(wide.length);
    for (const child of rest.length > 1 ? [...wide, narrowCalls(call, rest)] : call.children) {
      const width = child.total.time / focus.total.time;
      placed.push({ call: child, row: row + 1, left, width, goesOn: false });
      left += width;
    }
  }
  return placed;
}

/**
 * A C++ name loses its templates' arguments and its outer scopes before its end.
 * @param {string} name
 * @param {number} letters
 */
function briefName(name, letters) {
  /** @type {[RegExp, string][]} */
  const steps = [[/\(anonymous namespace\)::/g, ""], [/(?<!operator<?|^)<[^<>]*>/g, "‹…›"], [/^\w+(‹…›)?::/, ""]];
  for (const [part, brief] of steps)
    while (name.length > letters && name.search(part) >= 0) name = name.replace(part, brief);
  return name.replace(/‹…›/g, "<…>");
}

/**
 * Where an arrow key leads.
 * @param {Placed[]} placed
 * @param {number} index
 * @param {string} key
 * @returns {number} -1 for nowhere.
 */
function neighbourOf(placed, index, key) {
  const { row, left, width } = placed[index], middle = left + width / 2;
  if (key === "ArrowUp") return placed.findIndex((bar) => bar.row === row - 1 && bar.left + bar.width > middle);
  if (key === "ArrowDown")
    return placed.findIndex((bar) => bar.row === row + 1 && bar.left >= left && bar.left < left + width);
  const next = index + (key === "ArrowLeft" ? -1 : 1);
  return placed[next]?.row === row ? next : -1;
}

/**
 * Words for the costs of one profile.
 * @param {FlameData} data
 * @param {Call} root
 */
function flameWords({ partial, fewSamples }, root) {
  /** @type {(cost: Cost, value: number, lacks?: boolean) => Cell} */
  const marked = (cost, value, lacks = false) =>
    [value, Number(cost !== root.total && cost.samples > 0 && cost.samples < fewSamples) + 2 * Number(lacks)];
  /** @type {(cost: Cost, lacks?: boolean) => string} */
  const time = (cost, lacks) => cellText(marked(cost, cost.time, lacks || (partial && cost === root.total)), formatTime);
  /** @type {(cost: Cost, lacks?: boolean) => string} */
  const share = (cost, lacks) => cellText(marked(cost, cost.time / root.total.time, lacks), formatFineShare);
  /** @param {Cost} cost */
  const both = (cost) => `${time(cost)} (${share(cost)})${cost.samples ? `, ${counted(cost.samples, "sample")}` : ""}`;
  /** @param {Call} call */
  const describe = ({ frame, self, total, repeats }) => [
    frame.kind === "region" ? `Region ${frame.name}` : frame.fullName ?? frame.name,
    frame.kind === "code" ? [frame.library, frame.file && frame.file + (frame.line ? `:${frame.line}` : "")]
      .filter(Boolean).join(" · ") : STAND_INS[frame.name],
    `Total ${both(total)}`,
    frame.kind === "code" && `Self ${both(self)}`,
    repeats > 1 && `Calls itself, up to ${formatWhole(repeats)} deep.`,
  ].filter(Boolean).join("\n");
  return { time, share, describe };
}

/**
 * A name may be cut short, but a number must not be: at any width, what does not fit wraps out of sight.
 * @param {string} name
 * @param {string[]} figures Empty ones are left out.
 */
function barLabel(name, figures) {
  return element("span", "", element("span", "", name), ...figures.filter(Boolean).map((text) => element("small", "", text)));
}

/**
 * @param {Placed} placed
 * @param {number} pixels Of the whole chart.
 * @param {string} figure
 */
function drawFlameBar({ call, row, left, width, goesOn, callers }, pixels, figure) {
  const { frame, repeats } = callers ? newCall({ name: `(${callers} callers)`, kind: "narrow" }, null) : call;
  const letters = (width * pixels - 8) / 6.8;
  const bar = element("button", frame.kind), library = frame.name.startsWith(`${frame.library}+`) ? "" : frame.library;
  if (letters >= 3.5)
    bar.append(barLabel(frame.kind === "code" ? briefName(frame.name, letters) : frame.name,
      [repeats > 1 ? `×${repeats}` : "", figure, library ?? ""]));
  bar.classList.toggle("goes-on", goesOn);
  bar.classList.toggle("thin", letters < 0);
  bar.setAttribute("aria-label", `${frame.name} ${figure}`.trim());
  Object.assign(bar.style, { top: `${row * FLAME_ROW}px`, left: `${100 * left}%`, width: `${100 * width}%` });
  return bar;
}

function drawFlame() {
  /** @type {FlameData} */
  const data = readData("flame");
  if (!data.nodes.length) return [];
  const calls = growCalls(data), [root] = calls, words = flameWords(data, root);
  const libraries = rankLibraries(calls), hues = new Map(LIBRARY_HUES.map((hue, i) => [libraries[i], hue]));
  const chart = element("div", "flame"), details = readout();
  const search = element("input"), found = element("output", "faint");
  const reset = button("Zoom out", () => zoom(root));
  const deeper = button("", () => { depth = depth === FLAME_ROWS ? Infinity : FLAME_ROWS; draw(); });
  let focus = root, depth = FLAME_ROWS, pixels = Math.min(innerWidth - 66, 1174), current = 0;
  /** @type {Placed[]} */
  let placed = [];
  /** @type {HTMLElement[]} */
  let bars = [];

  /** @param {number} index The one bar that Tab reaches. */
  function select(index) {
    if (bars[current]) bars[current].tabIndex = -1;
    bars[(current = index)].tabIndex = 0;
    details.textContent = words.describe(placed[index].call);
  }

  function draw(chosen = placed[current]?.call) {
    const wanted = search.value.trim().toLowerCase(), hadFocus = chart.contains(document.activeElement);
    placed = placeCalls(focus, 3 / pixels, depth);
    const parents = new Set(placed.map(({ call }) => call.parent));
    bars = placed.map((place, index) => {
      const { call } = place, hue = call.frame.library && hues.get(call.frame.library);
      const bar = drawFlameBar(place, pixels, place.callers ? "" : call === root ? words.time(call.total) : words.share(call.total));
      if (hue) tinted(bar, hue).classList.add("known");
      if (frameMatches(call.frame, wanted)) bar.classList.add("match");
      else if (wanted) bar.classList.add(call.matched && !parents.has(call) ? "holds-match" : "no-match");
      bar.tabIndex = -1;
      bar.addEventListener("click", () => zoom(call));
      bar.addEventListener("focus", () => select(index));
      return withHoverTip(bar, () => words.describe(call));
    });
    chart.replaceChildren();
    for (const bar of bars) chart.append(bar);
    chart.style.height = `${(placed[placed.length - 1].row + 1) * FLAME_ROW}px`;
    const position = (/** @type {Call} */ wantedCall) => placed.findIndex(({ call }) => call === wantedCall);
    select(position(chosen) >= 0 ? position(chosen) : position(focus));
    if (hadFocus) bars[current].focus({ preventScroll: true });
    setUsable(reset, focus !== root);
    deeper.hidden = depth === FLAME_ROWS && !placed.some(({ goesOn }) => goesOn);
    deeper.textContent = depth === FLAME_ROWS ? "Show all rows" : "Show fewer rows";
  }

  /** @param {Call} call */
  function zoom(call) {
    focus = call;
    draw(call);
    bars[current].focus();
  }

  function find() {
    const wanted = search.value.trim().toLowerCase(), { cost, partial } = searchCalls(calls, wanted);
    found.textContent = !wanted ? "" : !cost.time ? `No match${partial ? " in what is known of the stacks" : ""}`
      : `${words.share(cost, partial)} of all ${data.partial ? "known " : ""}CPU time (${words.time(cost, partial)}), with callees`;
    draw();
  }

  Object.assign(search, { type: "search", placeholder: "Search", ariaLabel: "Search functions and regions" });
  search.addEventListener("input", find);
  chart.addEventListener("keydown", (event) => {
    if (event.key === "Escape") zoom(root);
    if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    bars[neighbourOf(placed, current, event.key)]?.focus();
  });
  onWidth(chart, pixels, (width) => { pixels = width; draw(); });
  draw();

  /** @type {HTMLElement[]} */
  const keys = libraries.slice(0, LIBRARY_HUES.length).map((name, i) => {
    const query = `library:${name}`;
    const key = button(name, () => { search.value = search.value === query ? "" : query; find(); });
    key.prepend(tinted(element("i"), LIBRARY_HUES[i]));
    return Object.assign(key, { className: "key" });
  });
  if (libraries.length > keys.length)
    keys.push(element("span", "key", element("i", "other"), "others"));
  return [element("div", "controls", search, reset, deeper, found), element("div", "controls", ...keys),
    element("div", "", chart, details),
    caption("Width is CPU time, summed over all threads; callees lie under their caller.",
      data.frames.some(({ kind }) => kind === "region") ? "Regions are in [brackets]." : "",
      `~ marks what rests on fewer than ${data.fewSamples} samples.`,
      "Choose a bar to zoom, or use the arrow keys, Enter and Escape.")];
}
