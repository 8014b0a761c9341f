/* A thread's counts from its start, in its block. Every call needs the lock. */
#pragma once

#include "markers/thread.h"

void thread_note_baseline(const struct thread *thread);
void thread_read_totals(struct thread *thread);

/* Its two halves. The second reads /proc, so one helper process can do it for all threads. */
void thread_begin_totals(struct thread *thread);
void thread_complete_totals(struct thread *thread);

/* The sum of the threads that have ended. It takes a thread whose totals were just read. */
void ended_threads_take(const struct thread *thread);

/* Adds that sum to `columns`, and sets `missing`. */
void ended_threads_add(uint64_t *columns, struct record_columns *missing);

void ended_threads_forget(void);
