/* Which process has threads pinned to each CPU, among those that share a list. A CPU serves one at
 * a time; the threads of the others stay on the whole list, where the kernel finds them an idle
 * one.
 *
 * The table needs no lock between processes and no clean-up: a dead holder counts as none. Within a
 * process, calls need the lock unless they say otherwise.
 *
 * Nobody knows which threads will be busy, so dividing the list could leave one CPU idle and
 * another crowded. The table is a System V segment that is removed at once: it needs no descriptor,
 * file or common ancestor, and goes with its last user. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/system/cpuset.h"

/* One thread's part in its process's hold on a CPU. All zero for none. */
struct claim {
    uint32_t tenure; /* tells this hold from earlier ones that the process has lost */
    uint32_t cpu;
    int32_t offered_tid;
};

/* Processes with the same `name` share a table, which each finds at its first claim. On a list of
 * one CPU, or if the kernel refuses the table, every claim stands. */
void claims_configure(uint64_t name, const struct cpuset *list);

void claims_forget(void); /* in a forked child */
void claims_release_all(void);

/* False if another process has the CPU. An earlier claim is dropped. */
bool claim_take(struct claim *claim, uint32_t cpu);
void claim_drop(struct claim *claim);

/* Lets claims_lend() include this thread. */
void claim_offer(struct claim *claim, int32_t tid);

/* A parent usually waits for its child. So from now on, another process may take each CPU on which
 * all threads were offered, and move those to the whole list. Needs no lock. */
void claims_lend(void);

/* Neither needs the lock, nor makes a system call. */
bool claim_stands(const struct claim *claim);
bool claims_cpu_is_open(uint32_t cpu); /* nobody holds it, or this process does */

/* ---- segment.c: memory that a user's processes on one host share by name, and that goes with the
 * last of them.
 *
 * It is a System V segment that is removed at once. Linux still lets others list and attach it, so
 * it needs no descriptor, no file and nobody to clean up. */

/* Zeroed for the first to ask, and inherited by a forked child. Null on failure. */
void *segment_share(uint64_t name, size_t size);
