// @ts-check
// The map of a host, with each thread on the CPUs that it was confined to.

/** @param {string} list Such as "0-3,8". */
function cpusIn(list) {
  return list.split(",").filter(Boolean).flatMap((range) => {
    const ends = range.split("-").map(Number);
    const first = ends[0], last = ends[ends.length - 1];
    return Array.from({ length: last - first + 1 }, (_, i) => first + i);
  });
}

/**
 * @param {Thread[]} threads
 * @param {boolean} several Whether the run has several processes.
 */
function drawChips(threads, several) {
  const MOST = 24;
  const busiest = new Set([...threads].sort((a, b) => (valueOf(b.cpuTime) ?? 0) - (valueOf(a.cpuTime) ?? 0)).slice(0, MOST));
  const chips = threads.filter((thread) => busiest.has(thread)).map((thread) => {
    const { process } = thread;
    const owner = !several ? "" : process.rank < 0 ? `${process.pid} ` : `r${process.rank} `;
    const chip = element("span", "chip", owner + (thread.summed ? `×${thread.summed}` : `t${thread.index}`));
    const use = valueOf(CPU_USE.cell(thread));
    chip.style.setProperty("--use", `${100 * (use ?? 0)}%`);
    chip.classList.toggle("idle", isIdle(thread));
    return withTip(tinted(chip, 215 + 137.5 * process.position), () =>
      `${threadLabel(thread)}\n${thread.placement}\nCPU use ${explained(CPU_USE, thread)}`);
  });
  if (threads.length > MOST) chips.push(element("span", "faint", `+${formatWhole(threads.length - MOST)}`));
  return element("div", "chips", ...chips);
}

/**
 * @param {Cpu[]} cpus
 * @param {(cpu: number) => HTMLElement} drawCpu
 */
function drawSockets(cpus, drawCpu) {
  /** @type {(label: string, parts: HTMLElement[]) => HTMLElement} */
  const domain = (label, parts) => element("div", "domain", element("small", "", label), element("div", "row", ...parts));
  /** @param {Cpu[]} some */
  const cores = (some) => [...groupBy(some, (cpu) => cpu.core).values()].map((core) =>
    element("div", "core", ...core.map((cpu) => drawCpu(cpu.number))));
  /** @param {?number} node */
  const nodeName = (node) => (node === null ? "no NUMA node" : `NUMA node ${node}`);
  return [...groupBy(cpus, (cpu) => cpu.socket)].map(([socket, own]) => {
    const nodes = [...groupBy(own, (cpu) => cpu.numa)];
    return nodes.length === 1
      ? domain(`Socket ${socket} · ${nodeName(nodes[0][0])}`, cores(own))
      : domain(`Socket ${socket}`, nodes.map(([node, some]) => domain(nodeName(node), cores(some))));
  });
}

/**
 * Why the topology cannot be drawn for a host that used these CPUs, or "".
 * @param {Machine} machine
 * @param {string} host
 * @param {number[]} used
 */
function whyNoTopology(machine, host, used) {
  if (!machine.describedBy && machine.host !== host)
    return "the report was written on another host; write it there, or set HWLOC_XMLFILE to that host's topology";
  const known = new Set(machine.cpus.map((cpu) => cpu.number));
  const stray = used.find((cpu) => !known.has(cpu));
  return machine.problem ?? (stray === undefined ? "" : `the topology has no CPU ${stray}`);
}

/**
 * @param {Model} model
 * @param {string} host
 * @param {Thread[]} threads
 */
function drawHost(model, host, threads) {
  const { machine } = model;
  const several = model.run.processes > 1;
  const byList = groupBy(threads, (thread) => thread.cpus);
  const used = [...new Set([...byList.keys()].flatMap(cpusIn))].sort((a, b) => a - b);
  /** @type {Map<number, HTMLElement>} */
  const tiles = new Map();
  /** @param {number} cpu */
  const drawCpu = (cpu) => {
    const tile = element("div", "cpu", element("small", "", `CPU ${cpu}`), drawChips(byList.get(String(cpu)) ?? [], several));
    tiles.set(cpu, tile);
    return tile;
  };
  const problem = whyNoTopology(machine, host, used);
  const parts = problem
    ? used.map((cpu) => element("div", "core", drawCpu(cpu))) : drawSockets(machine.cpus, drawCpu);

  const roaming = [...byList].filter(([list]) => !/^\d+$/.test(list)).map(([list, some]) => {
    const row = element("div", "roaming",
      element("span", "faint", list ? `Anywhere on CPUs ${list}` : `CPUs n/a: ${whyNoCpus(some[0])}`), drawChips(some, several));
    /** @param {boolean} on */
    const light = (on) => cpusIn(list).forEach((cpu) => tiles.get(cpu)?.classList.toggle("lit", on));
    for (const type of ["pointerenter", "focusin"]) row.addEventListener(type, () => light(true));
    for (const type of ["pointerleave", "focusout"]) row.addEventListener(type, () => light(false));
    return row;
  });
  const source = problem ? `Plain CPUs, without sockets and cores: ${problem}.`
    : machine.describedBy ? `The topology is from ${machine.describedBy}.` : "";
  return [element("div", tiles.size <= 8 ? "row roomy" : "row", ...parts), ...roaming,
    caption("Each thread's last known affinity; the bar under it is its CPU use, and an idle thread is dashed.",
      !problem && machine.cpus.some((cpu, i) => cpu.core !== i) ? "A core's CPUs are stacked." : "", source, omissions(model))];
}

/** @param {Model} model */
function drawMachine(model) {
  const hosts = [...groupBy(model.threads, (thread) => thread.process.host)];
  if (!hosts.length) return [];
  const map = element("div");
  const draw = () => map.replaceChildren(oneTabStop(element("div", "", ...drawHost(model, ...hosts[host.selectedIndex]))));
  const host = chooser("Host", hosts.map(([name]) => name), draw);
  draw();
  return [element("div", "controls", hosts.length > 1 ? host : element("span", "faint", `Host ${hosts[0][0]}`)), map];
}
