// @ts-check
// The efficiencies as a tree, for the run or a region.

/**
 * The factors are in the order of reduce/efficiency.h, each with the time that mending it would save. `worst` is
 * a position among them, or -1. If they are missing, `elapsed` has the reason. The whole run has no region.
 * @typedef {{region: ?string, elapsed: Cell, worst: number, remedy: ?string,
 *   factors: [Cell, Cell][]}} Efficiency
 */

/** @type {{name: string, parent?: number, means: string}[]} */
const FACTORS = [
  { name: "Parallel efficiency", means: "The share of all threads' time that went into the program's own work." },
  { name: "MPI", parent: 0, means: "The share of the time that ranks spent outside MPI: the product of the two below." },
  { name: "Load balance", parent: 1, means: "The average rank's work over the busiest rank's. It is low when ranks wait for one with more to do." },
  { name: "Communication", parent: 1, means: "The share of its time that the busiest rank spent outside MPI. It is low when messages are slow, or ranks take turns." },
  { name: "OpenMP", parent: 0, means: "The share of threads' time that was not lost to OpenMP: the product of the three below." },
  { name: "Serial part", parent: 4, means: "It is low when workers stand idle outside parallel constructs. Their wait for an MPI call counts here too, but not in the saving." },
  { name: "Load balance", parent: 4, means: "It is low when some threads in a construct wait for others with more to do." },
  { name: "Scheduling", parent: 4, means: "It is low when even the busiest thread waits: to start a team, at barriers, or for locks." },
];

/** @param {number} factor One that is no product. */
function factorName(factor) {
  const { name, parent = 0 } = FACTORS[factor];
  return `${FACTORS[parent].name} ${name.toLowerCase()}`;
}

/**
 * A factor with those under it; nothing if it does not apply.
 * @param {Efficiency} efficiency
 * @param {number} factor
 * @returns {HTMLElement[]}
 */
function drawFactor(efficiency, factor) {
  const { name, means } = FACTORS[factor], [cell, saving] = efficiency.factors[factor];
  const below = FACTORS.flatMap(({ parent }, other) => (parent === factor ? drawFactor(efficiency, other) : []));
  if (cell === false) return below;
  const isWorst = factor === efficiency.worst, share = valueOf(cell);
  const gain = share !== null && share < 0.9995 && valueOf(saving) ? `Mending it would save ${cellText(saving, formatTime)}.` : "";
  return [element("li", "",
    element("div", isWorst ? "factor worst" : "factor",
      element("span", "", name, isWorst ? element("strong", "", " ◀ worst") : ""),
      element("b", "", cellText(cell, (value) => `${(100 * value).toFixed(1)}%`)),
      stackedBar([share === null ? ["unknown", 1] : ["useful", share]]),
      element("p", "", means, " ", isWorst ? element("strong", "", gain) : gain)),
    below.length ? element("ul", "", ...below) : "")];
}

function drawEfficiency() {
  /** @type {{scopes: Efficiency[], omitted: number, cpuWaiting: ?number}} */
  const { scopes, omitted, cpuWaiting } = readData("efficiency");
  if (!scopes.length) return [];
  const tree = element("ul", "factors"), elapsed = element("span", "faint"), problem = element("p");
  const [hasMpi, hasOpenmp] = [1, 4].map((factor) => scopes[0].factors[factor][0] !== false);

  function draw() {
    const efficiency = scopes[scope.selectedIndex], { region, remedy } = efficiency, reason = reasonOf(efficiency.elapsed);
    problem.textContent = reason ? `n/a: ${reason}.${remedy ? ` Remedy: ${remedy}.` : ""}` : "";
    tree.replaceChildren(...drawFactor(efficiency, 0));
    elapsed.textContent = valueOf(efficiency.elapsed) === null ? "" : cellText(efficiency.elapsed, formatTime) +
      (region !== null ? " over all its call paths" : hasMpi ? " between MPI's start and end" : "");
  }

  const scope = chooser("Region", scopes.map(scopeName), draw);
  draw();
  if (scopes.length === 1 && reasonOf(scopes[0].elapsed)) return [problem];
  return [element("div", "controls", scopes.length > 1 ? scope : scopeName(scopes[0]), elapsed), problem, tree, caption(
    "100% is best, and above 80% counts as good. The worst factor is the one whose mending would save the most time.",
    hasMpi && hasOpenmp ? "Workers that wait for an MPI call count against MPI alone. The parallel efficiency need not equal the product of MPI's and OpenMP's." : "",
    cpuWaiting ? `Threads waited for a CPU for ${formatShare(cpuWaiting)} of their time, so these figures also reflect the machine's load.` : "",
    omitted ? `${counted(omitted, "shorter region")} left out for size; --all includes them.` : "")];
}
