/* A thread's start and end, and the list of those that are measured. */
#pragma once

#include "markers/thread_block.h"

enum { THREADS_MAX_LIVE = 4096, THREADS_BEFORE_FOLDING = 4096 };

/* Starts measuring the calling thread. Null without memory, an id or a clock. */
struct thread *thread_begin(const struct thread_identity *identity, void *placement);

/* The same for a thread that the host did not start, unless it has state already. */
struct thread *thread_adopt(bool from_its_start);

/* Measures the calling thread no further. */
void thread_end_now(void);

/* These need the lock. */
void thread_note_cpus(struct thread *thread, const struct cpuset *cpus);
bool threads_configure(void);
void threads_forget(void);
void threads_read_known(void);
void threads_read_all(void);
const struct thread *threads_first_live(void); /* also those that were never seen */

/* Adds the counts of all threads but the caller, those that have ended too. */
void threads_add_others(uint64_t *columns, struct record_columns *missing);

void threads_mark_unread(void);
