// @ts-check
// The icicle chart: each region under its caller, as wide as its time summed over threads.

/** @typedef {{region: ?Region, path: string, parent: ?Slab, children: Slab[], size: number}} Slab */

/**
 * @param {Region[]} regions
 * @returns {Slab} The root, which stands for all regions.
 */
function stackSlabs(regions) {
  const paths = pathsOf(regions);
  /** @type {Slab[]} */
  const open = [{ region: null, path: "All regions", parent: null, children: [], size: 0 }];
  const slabs = regions.map((region, i) => {
    const parent = open[region.depth];
    const slab = { region, path: paths[i], parent, children: [], size: 0 };
    parent.children.push(slab);
    return (open[region.depth + 1] = slab);
  });
  // Children outlast a parent that overlaps them.
  for (const slab of slabs.reverse()) {
    slab.size = Math.max(slab.size, valueOf(slab.region.time) ?? 0);
    slab.parent.size += slab.size;
  }
  return open[0];
}

/** @param {Region} region */
function regionFamily({ kind }) {
  if (kind === "marker") return { name: "Marked", hue: 215 };
  if (kind.startsWith("openmp")) return { name: "OpenMP", hue: 150 };
  if (kind === "io") return { name: "I/O", hue: 55 };
  return kind === "mpi" ? { name: "MPI", hue: 28 } : { name: "Other", hue: 280 };
}

/** @param {Slab} slab */
function describeSlab({ region, path }) {
  const lines = region ? REGION_TIMES.map((measure) =>
    `${measure.name}${measure.detail ? `, ${measure.detail}` : ""}: ${explained(measure, region)}`) : [];
  return [path, ...lines].join("\n");
}

/** @param {Model} model */
function drawIcicle({ regions }) {
  const ROW = 26, THINNEST = 0.002;
  const root = stackSlabs(regions.paths);
  if (!root.size)
    return [caption("No region finished. Mark some with perfrt_begin() and perfrt_end().")];
  const chart = element("div", "icicle");
  const partial = regions.paths.length < regions.total || regions.paths.some((region) => Array.isArray(region.time));
  /** @type {Cell} */
  const whole = partial ? [root.size, 2] : root.size;

  /** @param {Slab} focus */
  function zoom(focus) {
    let rows = 0;
    /** @type {(slab: Slab, row: number, left: number, width: number) => void} */
    const place = (slab, row, left, width) => {
      const { region } = slab;
      const name = region ? region.name : slab.path;
      const label = `${name} · ${region ? cellText(region.time, formatTime) : `${cellText(whole, formatTime)} in sum`}`;
      // A name may be cut short, but a number must not be.
      const letters = (width * Math.min(innerWidth - 70, 1170)) / 7.5;
      const text = letters > label.length ? label : letters > 4 ? name : "";
      const bar = withTip(button(text, () => zoom(slab)), () => describeSlab(slab));
      bar.setAttribute("aria-label", label);
      if (region) tinted(bar, regionFamily(region).hue);
      else bar.className = "whole";
      Object.assign(bar.style, { top: `${row * ROW}px`, left: `${100 * left}%`, width: `${100 * width}%` });
      chart.append(bar);
      rows = Math.max(rows, row + 1);
    };
    /** @type {(slab: Slab, row: number, left: number) => void} */
    const placeTree = (slab, row, left) => {
      if (slab.size >= THINNEST * focus.size) place(slab, row, left, slab.size / focus.size);
      for (const child of slab.children) {
        placeTree(child, row + 1, left);
        left += child.size / focus.size;
      }
    };
    chart.replaceChildren();
    const callers = [];
    for (let slab = focus.parent; slab; slab = slab.parent) callers.unshift(slab);
    callers.forEach((slab, row) => place(slab, row, 0, 1));
    placeTree(focus, callers.length, 0);
    chart.style.height = `${rows * ROW}px`;
  }

  zoom(root);
  const keys = [...groupBy(regions.paths.map(regionFamily), (family) => family.name)].map(([name, [{ hue }]]) =>
    element("span", "key", tinted(element("i"), hue), name));
  return [element("div", "controls", ...keys), chart,
    caption("Width is wall time, summed over all threads, with the workers of the teams that a region starts. " +
      "Click a region to zoom in, and one above it to zoom out.",
      omittedRegions(regions))];
}
