/* Where a thread's time went: user mode, the kernel, waiting for a CPU, and being blocked. */
#pragma once

#include "tools/report/read/process.h"

/* Needs the thread's `time` and `counts`. */
void thread_times_decode(struct thread *thread, const struct process *process,
                         const struct record_thread *block);

/* The same from times that were read elsewhere. `flags` says which are known, as a block's do. */
void thread_times_set(struct thread *thread, const struct process *process,
                      struct record_times times, uint32_t flags);

/* Seconds in the kernel that its threads took to end, after their own totals were read. */
double thread_endings_time(const struct process *process);

void thread_times_add(struct thread *sum, const struct thread *part);

/* As the block has them, whatever its flags say. */
struct record_times thread_times_in(const struct process *process,
                                    const struct record_thread *block);
