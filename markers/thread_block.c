#include "markers/thread_block.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/compiler.h"
#include "base/records/writer.h"
#include "base/system/file.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"
#include "markers/process.h"

/* By the low bits of their ids. A thread that has ended stays in /proc for a moment, and must not
 * be listed twice; a clash here only hides a thread that was never intercepted. */
static uint64_t seen[512];

/* The blocks that thread_blocks_add_unseen() has made. */
static struct found {
    struct record_thread *block;
    record_ref ref;
    struct found *next;
} * found_blocks;

static uint32_t last_index;

uint32_t thread_take_index(void)
{
    INVARIANT(lock_is_mine());
    return ++last_index;
}

void thread_return_index(uint32_t index)
{
    if (last_index == index)
        last_index--;
}

static uint64_t *seen_word(int32_t tid)
{
    return &seen[(uint32_t)tid / 64 % COUNT_OF(seen)];
}

void thread_block_note_seen(int32_t tid)
{
    *seen_word(tid) |= UINT64_C(1) << tid % 64;
}

void thread_blocks_forget(void)
{
    memset(seen, 0, sizeof seen);
    found_blocks = NULL;
    last_index = 0;
}

static struct found **link_to_found(int32_t tid)
{
    struct found **link = &found_blocks;
    while (*link && (*link)->block->tid != tid)
        link = &(*link)->next;
    return link;
}

bool thread_block_was_found(int32_t tid)
{
    return *link_to_found(tid);
}

size_t thread_block_size(void)
{
    return sizeof(struct record_thread) +
           ((size_t)process.plan.columns + process.header->cpu_words) * sizeof(uint64_t) +
           sizeof(struct record_times);
}

static struct record_thread *take_found(int32_t tid, record_ref *ref)
{
    struct found **const link = link_to_found(tid), *const found = *link;
    if (!found)
        return NULL;
    struct record_thread *block = found->block;
    *ref = found->ref;
    *link = found->next;
    memory_give(found, sizeof *found);
    return block;
}

struct record_thread *thread_block_add(const struct thread_identity *identity, int32_t tid,
                                       record_ref *ref)
{
    struct record_thread *block = take_found(tid, ref);
    if (block && identity->flags & RECORD_THREAD_ADOPTED)
        return block;
    if (block) {
        block->flags = 0;
        compiler_barrier();
        memset(&block->reason, 0, thread_block_size() - offsetof(struct record_thread, reason));
    } else if (!(block = record_reserve(RECORD_THREAD, thread_block_size(), ref))) {
        return NULL;
    }
    block->index = identity->index;
    block->tid = tid;
    block->flags = identity->flags;
    block->threads = 1;
    block->kind = (uint8_t)identity->kind;
    block->slot = -1;
    block->origin = identity->origin;
    block->start_ticks = identity->created_at_ticks ? identity->created_at_ticks : ticks_now();
    record_commit();
    return block;
}

void thread_block_set_cpus(struct record_thread *block, const struct cpuset *cpus)
{
    memcpy(block->values + process.plan.columns, cpus->words,
           process.header->cpu_words * sizeof(uint64_t));
}

bool thread_block_has_cpus(const struct record_thread *block, const struct cpuset *cpus)
{
    return !memcmp(block->values + process.plan.columns, cpus->words,
                   process.header->cpu_words * sizeof(uint64_t));
}

struct record_times *thread_block_times(struct record_thread *block)
{
    return (void *)(block->values + process.plan.columns + process.header->cpu_words);
}

void thread_block_refresh(struct record_thread *block, int32_t tid, const struct cpuset *known)
{
    struct cpuset cpus;
    if (known || affinity_get(tid, &cpus) > 0)
        thread_block_set_cpus(block, known ? known : &cpus);

    char name[sizeof block->name + 1] = "";
    if (tid) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%d/comm", tid);
        const long length = file_read_text(path, name, sizeof name);
        if (length > 0)
            name[length - 1] = '\0';
    } else {
        sys(prctl, PR_GET_NAME, name);
    }
    if (name[0])
        memcpy(block->name, name, sizeof block->name);
}

static void add_if_unseen(const char *entry, void *context)
{
    (void)context;
    uint64_t number = 0;
    if (!span_to_number(span_of(entry), 10, &number))
        return;
    const int32_t tid = (int32_t)number;
    /* /proc may belong to another PID namespace, where the numbers mean other threads. */
    if ((*seen_word(tid) >> tid % 64 & 1) || sys(tgkill, process.pid, tid, 0) < 0)
        return;
    thread_block_note_seen(tid);

    const bool is_main = tid == process.pid;
    const struct thread_identity identity = {.index = is_main ? 0 : thread_take_index(),
                                             .kind = is_main ? THREAD_MAIN : THREAD_APP,
                                             .flags = RECORD_THREAD_FOUND};
    const record_ref problem = process.plan.set_count
                                   ? record_shared_string("the thread was first seen as the "
                                                          "process ended, so it had no counters")
                                   : 0;
    record_ref ref;
    struct record_thread *block = thread_block_add(&identity, tid, &ref);
    if (!block)
        return;
    block->reason = REASON_NOT_SEEN;
    block->problem = problem;
    thread_block_refresh(block, tid, NULL);
    thread_read_whole_life(block);

    struct found *found = memory_take(sizeof *found);
    if (found) {
        *found = (struct found){block, ref, found_blocks};
        found_blocks = found;
    }
}

bool thread_blocks_add_unseen(void)
{
    if (!thread_if_known() || !caller_is_only_thread())
        directory_each("/proc/self/task", add_if_unseen, NULL);
    return found_blocks != NULL;
}
