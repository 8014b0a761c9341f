/* /tmp/perf-PID.map, in which a process names the code that it generates: START SIZE NAME. */
#pragma once

#include "tools/observer/modules/stacks/process.h"

struct perf_map;

/* Null without memory. The process must outlast it. */
struct perf_map *perf_map_open(const struct process *process);
void perf_map_close(struct perf_map *map);

/* Reads what was added, unless it has done so since `since_ns`. */
void perf_map_update(struct perf_map *map, uint64_t since_ns);

/* All zeros if no line covers the address. */
struct code_function perf_map_find(struct perf_map *map, uint64_t address);

/* Whether it names Python's trampolines. */
bool perf_map_is_pythons(const struct perf_map *map);

bool is_python_trampoline(struct code_function function);
