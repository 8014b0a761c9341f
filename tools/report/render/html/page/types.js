// @ts-check
// The data that tools/report/render/html/*.c writes. Times are seconds.

/**
 * A value; null if it was not measured; false if it does not apply; or one of the first two with marks, and
 * perhaps a position among the reasons. The mark 1 is an estimate, 2 a sum that lacks a part, and 4 a counter that
 * may have wrapped.
 * @typedef {number | null | false | [?number, number, number?]} Cell
 */

/** @typedef {{rule: string, texts: string[], remedy: string, count: number}} Finding */

/**
 * `part` is what --rank and --host chose. `status` is the exit status.
 * @typedef {{program: ?string, name: string, isNamed: boolean, part: ?string, tags: string, command: string,
 *   settings: string, version: string, start: number, hosts: number, processes: number, threads: number,
 *   time: Cell, cpuTime: Cell, outcome: "failed" | "running" | "finished" | "unknown", failure: ?string,
 *   status: Cell, shortCommands: number, sleepers: ?string, whyNoProfile: string, findings: Finding[],
 *   hints: {text: string, next: string, share: number}[]}} Run
 */

/**
 * An event or metric, with its value for the whole run.
 * @typedef {{name: string, unit: string, time: boolean, metric: boolean, measured: boolean,
 *   reason: ?string, value: Cell}} Total
 */

/** @typedef {{number: number, core: number, socket: number, numa: ?number}} Cpu */
/** @typedef {{host: ?string, describedBy: ?string, problem: ?string, cpus: Cpu[]}} Machine */

/**
 * A call path, over all threads. Lists of them are depth first. A detached one may overlap anything.
 * @typedef {{name: string, kind: string, depth: number, open: boolean, suffix: string, detached: boolean,
 *   calls: Cell, threads: Cell, min: Cell, mean: Cell, max: Cell, slowest: ?string, time: Cell,
 *   elapsed: Cell, self: Cell, counts: Cell[]}} Region
 */

/**
 * `inside` and `outside` are the threads' wall time in regions and in none, without that of `idleThreads`.
 * @typedef {{total: number, inside: number, outside: Cell, idleThreads: number, paths: Region[]}} Regions
 */

/**
 * A thread's row ends with `counts` events and metrics, then its time in each of `regions`. Rows
 * give texts as positions in `texts`. One process in `stride` is present.
 * @typedef {{stride: number, counts: number, regions: {name: string, depth: number}[],
 *   texts: string[]}} Layout
 */

/** @typedef {[number, number, number, number, number, Cell, Cell]} ProcessRow */
/** @typedef {[number, number, number, number, number, Cell, Cell, Cell[], ...Cell[]]} ThreadRow */

/**
 * @typedef {{label: string, rank: number, pid: number, host: string, program: string,
 *   state: string, time: Cell, mpi: Cell, position: number,
 *   threads: Thread[]}} Process
 */

/**
 * `summed` is how many threads the row is a sum of, or 0. `split` has its user, kernel, waiting and
 * blocked time; it is empty in a page that has no room for them.
 * @typedef {{process: Process, index: number, summed: number, kind: string, cpus: string,
 *   placement: string, problem: string, time: Cell, cpuTime: Cell,
 *   split: Cell[], cells: Cell[]}} Thread
 */

/**
 * Something that rows of type T have a number for. `why` explains an n/a whose cell has no reason. Values
 * within `leastSpan` of each other are as good as equal.
 * @template T
 * @typedef {{name: string, detail?: string, leastSpan?: number, format: (value: number) => string,
 *   cell: (row: T) => Cell, why: (row: T) => string}} Measure
 */

/**
 * @typedef {{run: Run, totals: Total[], machine: Machine, layout: Layout,
 *   regions: Regions, timeBars: TimeBar[], processes: Process[], threads: Thread[]}} Model
 */
