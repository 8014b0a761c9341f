#include "markers/thread_life.h"

#include <pthread.h>
#include <string.h>

#include "backends/counters/usage.h"
#include "base/compiler.h"
#include "base/records/writer.h"
#include "base/settings/log.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"
#include "markers/feature.h"
#include "markers/fork_in_marker.h"
#include "markers/frames.h"
#include "markers/handover.h"
#include "markers/process.h"
#include "markers/record_file.h"
#include "markers/thread_block.h"

/* Other destructors may use markers, so ours waits for later rounds. It leaves the fourth and last
 * to sanitizers, which tear the thread down there. */
enum { DESTRUCTOR_ROUNDS = 3 };

/* Once so many have ended, the next is likely to be short too. */
enum { FIRST_SHORT_THREADS = 16 };

static pthread_key_t end_key;

static struct {
    struct thread *live;
    struct thread *parked; /* folded rows that no thread is using */
    uint32_t live_count, finished_count;
} threads;

void thread_note_cpus(struct thread *thread, const struct cpuset *cpus)
{
    if (thread->block)
        thread_block_set_cpus(thread->block, cpus);
}

void threads_add_others(uint64_t *columns, struct record_columns *missing)
{
    ended_threads_add(columns, missing);
    for (const struct thread *thread = threads.live; thread; thread = thread->next)
        if (thread != current_thread) {
            counters_add(&thread->counters, columns, missing);
            /* The kernel otherwise brings a running thread's CPU time up to date once a tick. */
            usage_cpu_ns(thread->tid);
        }
}

const struct thread *threads_first_live(void)
{
    return threads.live;
}

static void link_into(struct thread **list, struct thread *thread)
{
    thread->next = *list;
    thread->link = list;
    if (thread->next)
        thread->next->link = &thread->next;
    *list = thread;
}

static void unlink_thread(struct thread *thread)
{
    INVARIANT(lock_is_mine() && *thread->link == thread);
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
}

static void end_thread(struct thread *thread)
{
    LOCKED;
    if (thread->block) {
        thread_read_totals(thread);
        ended_threads_take(thread);
        unlink_thread(thread);
        threads.live_count--;
        threads.finished_count += threads.finished_count < THREADS_BEFORE_FOLDING;
    }
    TELL_FEATURES(thread_ends, thread);
    frames_close(thread);
    counters_close(&thread->counters);
    current_thread = &thread_unmeasured;

    if (thread->block && thread->earlier) {
        link_into(&threads.parked, thread);
    } else {
        paths_close(&thread->paths);
        memory_give(thread->earlier, thread_block_size());
        memory_give(thread, sizeof *thread);
    }
}

static void at_thread_end(void *unused)
{
    (void)unused;
    struct thread *thread = thread_if_known();
    if (!thread)
        return;
    KEEP_ERRNO;
    if (++thread->destructor_rounds >= DESTRUCTOR_ROUNDS ||
        pthread_setspecific(end_key, thread) != 0)
        end_thread(thread);
}

/* After many threads have ended, a new one goes on in the row of an earlier one like it. */
static struct thread *take_parked(const struct thread_identity *identity, int32_t tid)
{
    struct thread *thread = threads.parked;
    while (thread &&
           (thread->block->origin != identity->origin || thread->block->kind != identity->kind))
        thread = thread->next;
    if (!thread || !paths_hand_over(&thread->paths))
        return NULL;
    unlink_thread(thread);
    memcpy(thread->earlier, thread->block, thread_block_size());
    thread->block->flags = (thread->block->flags & ~(uint32_t)RECORD_THREAD_READ) | identity->flags;
    thread->block->index = identity->index;
    thread->block->tid = tid;
    thread->block->threads++;
    return thread;
}

/* For a thread that cannot be measured after all. A folded row keeps what it had. */
static struct thread *give_up_block(struct thread *thread)
{
    if (!thread->earlier || !thread->earlier->threads) {
        thread->block = NULL;
        return thread;
    }
    memcpy(thread->block, thread->earlier, thread_block_size());
    link_into(&threads.parked, thread);
    return memory_take(sizeof *thread);
}

static void add_block(struct thread *thread, struct thread_identity identity, int32_t tid)
{
    /* A block may refer only to earlier ones. */
    for (enum counter_loss loss = LOSS_NONE + 1; process.plan.set_count && loss < LOSS_KINDS;
         loss++)
        thread->loss_texts[loss] = record_shared_string(counter_loss_text(loss));
    if (threads.finished_count == THREADS_BEFORE_FOLDING && identity.kind != THREAD_MAIN &&
        !thread_block_was_found(tid) && (thread->earlier = memory_take(thread_block_size())))
        identity.flags |= RECORD_THREAD_FOLDED;
    thread->block = thread_block_add(&identity, tid, &thread->ref);
}

/* Many more than there can be CPUs. The kernel ends a helper process by going through all mappings,
 * of which each thread has some, so a helper for each would take quadratic time. */
static bool threads_are_a_crowd(void)
{
    return threads.live_count > 256 + 2 * 64 * process.header->cpu_words;
}

struct thread *thread_begin(const struct thread_identity *identity, void *placement)
{
    KEEP_ERRNO;
    const int32_t tid = identity->tid ? identity->tid : thread_id();
    if (tid < 0 || !ticks_are_readable()) {
        process_count(&process.header->dropped_threads);
        current_thread = &thread_unmeasured;
        return NULL;
    }
    LOCKED;
    /* A signal handler may have used a marker before the thread's first function ran. */
    if (thread_if_known())
        end_thread(current_thread);
    thread_block_note_seen(tid);

    const bool has_room = threads.live_count < THREADS_MAX_LIVE;
    /* The process may end between a thread's creation and its first function. */
    const bool was_found = thread_block_was_found(tid);
    struct thread *thread = has_room && !was_found ? take_parked(identity, tid) : NULL;
    if (!thread && (thread = memory_take(sizeof *thread)) && has_room)
        add_block(thread, *identity, tid);
    if (thread && thread->block) {
        thread_block_refresh(thread->block, 0, identity->cpus);
        thread->start_ticks = identity->created_at_ticks ? identity->created_at_ticks : ticks_now();
        thread->in_crowd = threads_are_a_crowd();
        thread->defers_watch = thread->in_crowd || threads.finished_count >= FIRST_SHORT_THREADS;
        if (!counters_open(&thread->counters, &process.plan, tid))
            thread = give_up_block(thread);
    }
    if (thread && thread->block) {
        thread_note_losses(thread);
        thread->tid = tid;
        thread_take_baseline(thread, identity->created_at_ticks != 0);
        thread_note_baseline(thread);
        if (was_found && process.header->state != RECORD_RUNNING)
            thread_read_totals(thread);
        link_into(&threads.live, thread);
        threads.live_count++;
    } else {
        process_count(&process.header->dropped_threads);
        if (has_room)
            log_warn_of_memory();
        else
            log_warn_once("more than %d threads at once; the others are not measured",
                          THREADS_MAX_LIVE);
    }

    current_thread = thread ? thread : &thread_unmeasured;
    if (thread) {
        thread->tid = tid;
        thread->placement = placement;
        thread->destructor_rounds = 0;
        pthread_setspecific(end_key, thread);
    }
    if (thread && thread->block)
        TELL_FEATURES(thread_begins, thread);
    return thread;
}

void thread_end_now(void)
{
    if (thread_if_known())
        end_thread(current_thread);
    current_thread = &thread_unmeasured;
}

struct thread *thread_adopt(bool from_its_start)
{
    LOCKED;
    if (thread_if_known() || current_thread == &thread_unmeasured)
        return thread_if_known();
    const int32_t tid = thread_id();
    const bool is_main = tid == process.pid;
    /* For main, the program's name. Other threads' first functions are unknown. */
    const char *origin = is_main ? objects_name_of((const void *)process.constants.start) : NULL;
    const struct thread_identity identity = {.index = is_main ? 0 : thread_take_index(),
                                             .kind = is_main ? THREAD_MAIN : THREAD_APP,
                                             .tid = tid,
                                             .origin = record_shared_string(origin),
                                             .flags = from_its_start ? 0 : RECORD_THREAD_ADOPTED,
                                             .created_at_ticks =
                                                 from_its_start ? process.header->start_ticks : 0};
    if (!is_main)
        record_file_publish();
    struct thread *thread = thread_begin(&identity, NULL);
    if (thread)
        TELL_FEATURES(thread_adopted, thread);
    return thread;
}

/* A C library that dlmopen has loaded numbers its keys from 0 again, but shares their slots. So
 * ours is the last one that needs no malloc(). */
static bool create_end_key(void)
{
    enum { LAST_IN_PLACE = 31 };
    pthread_key_t lower[LAST_IN_PLACE];
    uint32_t count = 0;
    int error;
    while (!(error = pthread_key_create(&end_key, at_thread_end)) && end_key < LAST_IN_PLACE &&
           count < LAST_IN_PLACE)
        lower[count++] = end_key;
    while (count)
        pthread_key_delete(lower[--count]);
    return !error;
}

bool threads_configure(void)
{
    fork_in_marker_watch();
    return create_end_key();
}

void threads_forget(void)
{
    memset(&threads, 0, sizeof threads);
    ended_threads_forget();
    thread_blocks_forget();
    helper_process_count_switches(NULL);
    current_thread = &thread_unknown;
}

static int complete_totals(void *unused)
{
    (void)unused;
    for (struct thread *thread = threads.live; thread; thread = thread->next)
        thread_complete_totals(thread);
    return 0;
}

void threads_read_known(void)
{
    for (struct thread *thread = threads.live; thread; thread = thread->next)
        thread_begin_totals(thread);
    /* Without a table, the files are found unreadable, and what they hold is marked as missing. */
    if (with_private_table(complete_totals, NULL) < 0)
        complete_totals(NULL);
}

void threads_read_all(void)
{
    const uint64_t cpu_ns =
        runtime_is_preload && threads.finished_count ? handover_cpu_ns_since() : 0;
    threads_read_known();
    if (!thread_blocks_add_unseen() && cpu_ns)
        ended_threads_note_ending(cpu_ns, threads.live);
}

void threads_mark_unread(void)
{
    for (struct thread *thread = threads.live; thread; thread = thread->next)
        thread_note_baseline(thread);
}
