/* Filling in a thread's block in the record. Every call needs the lock. */
#pragma once

#include <stdint.h>

#include "base/records/format.h"
#include "base/system/cpuset.h"
#include "markers/thread.h"

/* What is known of a thread before it runs. */
struct thread_identity {
    uint32_t index;
    enum record_thread_kind kind;
    record_ref origin;
    uint32_t flags;
    uint64_t created_at_ticks; /* 0 if it is counted from now on */
    /* These two save a system call each where they are known. */
    int32_t tid;
    const struct cpuset *cpus;
};

uint32_t thread_take_index(void);
void thread_return_index(uint32_t index);

size_t thread_block_size(void);

/* Null without memory. A thread that was found unseen takes over the block that it got then,
 * and if it is adopted, keeps what that says of its past. */
struct record_thread *thread_block_add(const struct thread_identity *identity, int32_t tid,
                                       record_ref *ref);
void thread_block_set_cpus(struct record_thread *block, const struct cpuset *cpus);
bool thread_block_has_cpus(const struct record_thread *block, const struct cpuset *cpus);

/* Takes the thread's name from the kernel, and its affinity unless `known`. `tid` 0 is the caller.
 */
void thread_block_refresh(struct record_thread *block, int32_t tid, const struct cpuset *known);

struct record_times *thread_block_times(struct record_thread *block);

/* Remembers that a thread is accounted for. */
void thread_block_note_seen(int32_t tid);
void thread_blocks_forget(void);

/* Adds a block for each thread of the process that has never been seen. False if the
 * process has had no such thread. */
bool thread_blocks_add_unseen(void);
bool thread_block_was_found(int32_t tid);

/* A thread's counts from its start, in its block. Every call needs the lock. */

/* On the thread itself, once its counters are open. */
void thread_take_baseline(struct thread *thread, bool from_its_start);

/* Puts its block into the state of a running thread. */
void thread_note_baseline(const struct thread *thread);

/* For a thread that has no state: all that the kernel knows of its whole life. */
void thread_read_whole_life(struct record_thread *block);

void thread_read_totals(struct thread *thread);

/* Afterwards: whether it has done enough for its files in /proc to be read. */
bool thread_is_worth_a_helper(const struct thread *thread);

/* Its two halves. The second reads /proc, so one helper process can do it for all threads. */
void thread_begin_totals(struct thread *thread);
void thread_complete_totals(struct thread *thread);

/* The sum of the threads that have ended. It takes a thread whose totals were just read. */
void ended_threads_take(struct thread *thread);

/* Adds that sum to `columns`, and sets `missing`. */
void ended_threads_add(uint64_t *columns, struct record_columns *missing);

/* A thread cannot read what its own end costs. Once the `live` ones are read, that is what remains
 * of the process's CPU time. */
void ended_threads_note_ending(uint64_t process_cpu_ns, const struct thread *live);

void ended_threads_forget(void);
