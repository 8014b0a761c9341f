/* /tmp/perf-PID.map, in which a process names the code that it generates: START SIZE NAME. */
#pragma once

#include "tools/observer/modules/stacks/process.h"

struct perf_map;

/* Null without memory. The process must outlast it. */
struct perf_map *perf_map_open(const struct process *process);
void perf_map_close(struct perf_map *map);

/* Reads what was added, unless it has done so since `since_ns`. */
void perf_map_update(struct perf_map *map, uint64_t since_ns);

struct generated_code {
    struct code_function function; /* all zeros if no line tells */
    /* Stands for it even once its address is announced again. If nothing has been announced yet, it
     * is the address, which a line may still name. */
    uint64_t token;
};

/* What lay there at that time; with a time of 0, what all lines for the address agree on. */
struct generated_code perf_map_find(struct perf_map *map, uint64_t address, uint64_t at_ns);

/* Its start is a token too. All zeros without a name. */
struct code_function perf_map_function(struct perf_map *map, uint64_t token);

/* Whether it names Python's trampolines. */
bool perf_map_is_pythons(const struct perf_map *map);

bool is_python_trampoline(struct code_function function);
