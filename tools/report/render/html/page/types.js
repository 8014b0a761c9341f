// @ts-check
// The data that tools/report/render/html/*.c writes. Times are seconds.

/**
 * A value; null if it was not measured; false if it does not apply; or a value with marks, of
 * which 1 is an estimate, 2 a sum that lacks a part, and 4 a counter that may have wrapped.
 * @typedef {number | null | false | [number, number]} Cell
 */

/** @typedef {{rule: string, texts: string[], remedy: string, count: number}} Finding */

/**
 * @typedef {{name: string, tags: string, command: string, settings: string, version: string, start: number,
 *   hosts: number, processes: number, threads: number, time: Cell, cpuTime: Cell, failure: ?string,
 *   split: {part: number, name: string, time: Cell}[], sleepers: number, hasShares: boolean,
 *   findings: Finding[]}} Run
 */

/**
 * An event or metric, with its value for the whole run.
 * @typedef {{name: string, unit: string, time: boolean, metric: boolean, measured: boolean,
 *   reason: ?string, value: Cell}} Total
 */

/** @typedef {{number: number, core: number, socket: number, numa: ?number}} Cpu */
/** @typedef {{host: ?string, describedBy: ?string, problem: ?string, cpus: Cpu[]}} Machine */

/**
 * A call path, over all threads. Lists of them are depth first.
 * @typedef {{name: string, kind: string, depth: number, open: boolean, calls: Cell,
 *   threads: ?number, min: Cell, mean: Cell, max: Cell, slowest: ?string, time: Cell,
 *   elapsed: Cell, self: Cell, counts: Cell[]}} Region
 */

/**
 * A thread's row ends with `counts` events and metrics, then its time in each of `regions`. Rows
 * give texts as positions in `texts`. One process in `stride` is present.
 * @typedef {{stride: number, counts: number, regions: {name: string, depth: number}[],
 *   texts: string[]}} Layout
 */

/** @typedef {[number, number, number, number, number, Cell, Cell]} ProcessRow */
/** @typedef {[Cell, Cell, Cell, Cell, number, number]} SplitRow */
/** @typedef {[number, number, number, number, number, Cell, ?number, SplitRow, ...Cell[]]} ThreadRow */

/**
 * @typedef {{label: string, rank: number, pid: number, host: string, program: string,
 *   state: string, time: Cell, mpi: Cell, position: number,
 *   threads: Thread[]}} Process
 */

/**
 * `summed` is how many threads the row is a sum of, or 0. `split` has its user, kernel, waiting and
 * blocked time, with a reason for each pair; it is empty in a page that has no room for them.
 * @typedef {{process: Process, index: number, summed: number, kind: string, cpus: string,
 *   placement: string, problem: string, time: Cell, cpuTime: ?number,
 *   split: Cell[], splitReasons: string[], cells: Cell[]}} Thread
 */

/**
 * Something that rows of type T have a number for. `why` explains an n/a.
 * @template T
 * @typedef {{name: string, detail?: string, format: (value: number) => string,
 *   cell: (row: T) => Cell, why: (row: T) => string}} Measure
 */

/**
 * @typedef {{run: Run, totals: Total[], machine: Machine, layout: Layout,
 *   regions: {total: number, paths: Region[]}, processes: Process[], threads: Thread[]}} Model
 */
