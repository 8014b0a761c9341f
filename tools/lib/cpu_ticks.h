/* How the CPUs have spent their time, from /proc/stat, which needs no permission. It allocates
 * nothing of the tools', as the monitor's library uses it too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { CPU_TICKS_OF_ALL = -1 };

/* In ticks of _SC_CLK_TCK since the boot. */
struct cpu_ticks {
    int64_t cpu;           /* or CPU_TICKS_OF_ALL */
    uint64_t busy, stolen; /* the latter by a hypervisor, and no part of the former */
};

/* Null on failure. Close it with fclose(). */
FILE *cpu_ticks_open(void);

/* The sum comes first, and then each CPU that is online, in ascending order. */
bool cpu_ticks_next(FILE *file, struct cpu_ticks *ticks);
