/* The point from which this program's account counts: where that of the program before it has
 * ended, or else the creation of the process. All but the two notes need the lock.
 *
 * Counters do not start before other libraries' constructors: loading a module there could run a
 * library that is half initialised. */
#pragma once

#include "base/records/handover.h"

/* The kernel's figures at that point, from `process_begins` on. Without HANDOVER_BYTES, a feature
 * must read its own. */
const struct handover *handover_baseline(void);

/* A library's constructors are about to run. Safe before anything has started. */
void handover_note_loaded(void);

/* The calling thread is about to fork. */
void handover_note_fork(void);

/* Takes what the environment holds, once the settings were read. */
void handover_receive(void);

/* Whether an earlier program of this process had RECORD_IS_FIRST. */
bool handover_makes_first(void);

/* Fixes the baseline, and moves the header's start back to it. */
void handover_settle(bool forked, bool on_main);

/* What this program has used since the baseline. */
uint64_t handover_cpu_ns_since(void);
uint64_t handover_ns_since(void);

/* Whether the baseline is less than `ns` ago, apart from waits for a CPU, which others cause. */
bool handover_was_within(uint64_t ns);

/* The baseline of the next program, after the threads' totals were read. */
void handover_prepare(struct handover *next);

/* Puts the kernel's account of a first process into its header. */
void handover_close_account(void);
