// @ts-check
// The icicle chart: the threads' wall time, with each region under its caller, and what lies in none.

/** @typedef {{region: ?Region, name: string, path: string, parent: ?Slab, children: Slab[], time: [number, number]}} Slab */

/**
 * @param {Regions} regions
 * @returns {Slab} The root, which stands for all of the threads' time.
 */
function stackSlabs({ paths, total, inside, outside }) {
  /** @type {(name: string, path: string, parent: ?Slab, region?: ?Region) => Slab} */
  const add = (name, path, parent, region = null) => {
    /** @type {Slab} */
    const slab = { region, name, path, parent, children: [], time: [0, 0] };
    if (!region?.detached) parent?.children.push(slab);
    return slab;
  };
  const root = add("All threads", "All threads", null), open = [root], names = pathsOf(paths);
  const slabs = paths.map((region, i) => (open[region.depth + 1] = add(region.name || '""', names[i], open[region.depth], region)));
  /** @param {Slab} slab */
  const below = ({ children }) => children.reduce((sum, { time }) => sum + time[0], 0);
  // A region's own time lacks the workers of its teams, which its children have.
  for (const slab of slabs.reverse()) {
    const { time = null, self = null } = slab.region ?? {};
    slab.time = [Math.max(valueOf(time) ?? 0, (valueOf(self) ?? 0) + below(slab)), marksOf(time)];
  }
  const others = inside - below(root);
  if (paths.length < total && others > 0) add("(other regions)", "The regions that this page leaves out", root).time = [others, 0];
  add("(outside regions)", "Outside regions", root).time = [valueOf(outside) ?? 0, marksOf(outside)];
  root.time = [below(root), root.children.reduce((marks, { time }) => marks | time[1], 0) & 2];
  return root;
}

/** @param {Region} region */
function regionFamily({ kind }) {
  if (kind === "marker") return { name: "Marked", hue: 215 };
  if (kind.startsWith("openmp")) return { name: "OpenMP", hue: 150 };
  if (kind === "io") return { name: "I/O", hue: 55 };
  return kind === "mpi" ? { name: "MPI", hue: 28 } : { name: "Other", hue: 280 };
}

/**
 * @param {Slab} slab
 * @param {Slab} root
 */
function describeSlab({ region, path, time }, root) {
  const share = shareText(time, root.time, formatFineShare);
  const hasWorkers = region && time[0] > 1.001 * (valueOf(region.time) ?? 0);
  return [path, `${cellText(time, formatTime)}${share && `, ${share} of all`}${hasWorkers ? ", with all that ran under it" : ""}`,
    region && REGION_TIMES.map((measure) => `${measure.name} ${measure.detail ? `(${measure.detail}) ` : ""}${explained(measure, region)}`).join(" · "),
  ].filter(Boolean).join("\n");
}

/** @param {Model} model */
function drawIcicle({ regions }) {
  const THINNEST = 0.002, root = stackSlabs(regions);
  if (!root.children.some(({ region, time }) => region && time[0]))
    return [caption("No region finished. Mark some with perfrt_begin() and perfrt_end().")];
  const chart = element("div", "flame icicle"), details = readout();

  /**
   * @param {Slab} focus
   * @returns {Map<Slab, HTMLElement>}
   */
  function draw(focus) {
    const bars = new Map(), callers = [];
    for (let slab = focus.parent; slab; slab = slab.parent) callers.unshift(slab);
    const placed = [...callers, focus].map((slab, row) => ({ slab, row, left: 0, width: 1 }));
    for (let i = callers.length; i < placed.length; i++) {
      let { slab, row, left } = placed[i];
      for (const child of slab.children) {
        const width = child.time[0] / focus.time[0];
        if (width >= THINNEST) placed.push({ slab: child, row: row + 1, left, width });
        left += width;
      }
    }
    for (const { slab, row, left, width } of placed) {
      const figures = [shareText(slab.time, root.time, formatFineShare), cellText(slab.time, formatTime)];
      const bar = asStop(button("", () => draw(slab).get(slab)?.focus()));
      bar.append(barLabel(slab.name, figures));
      bar.ariaLabel = [slab.name, ...figures].filter(Boolean).join(" ");
      if (slab.region) tinted(bar, regionFamily(slab.region).hue).classList.add("known");
      else if (slab.parent) bar.classList.add("stand-in");
      Object.assign(bar.style, { top: `${row * FLAME_ROW}px`, left: `${100 * left}%`, width: `${100 * width}%` });
      bar.addEventListener("focus", () => (details.textContent = describeSlab(slab, root)));
      bars.set(slab, withHoverTip(bar, () => describeSlab(slab, root)));
    }
    chart.replaceChildren(...bars.values());
    oneTabStop(chart).style.height = `${(placed[placed.length - 1].row + 1) * FLAME_ROW}px`;
    details.textContent = describeSlab(focus, root);
    return bars;
  }

  onKeys(chart, { Escape: () => draw(root).get(root)?.focus() });
  draw(root);
  const keys = [...groupBy(regions.paths.map(regionFamily), (family) => family.name)].map(([name, [{ hue }]]) =>
    element("span", "key", tinted(element("i"), hue), name));
  return [element("div", "controls", ...keys), element("div", "", chart, details),
    caption(`Width is wall time, summed over all threads${idleThreadsLeftOut(regions.idleThreads)}.`,
      "Choose a region to zoom in, and one above it to zoom out.",
      reasonOf(regions.outside) && `Lower bounds (>): ${reasonOf(regions.outside)}.`,
      regions.paths.some(({ detached }) => detached) ? "Ranges, which may overlap anything, are only in the table." : "",
      omittedRegions(regions))];
}
