#include "markers/fork_in_marker.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "base/records/writer.h"
#include "base/system/fork_local.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "markers/frames.h"
#include "markers/jump_from_marker.h"
#include "markers/process.h"

#ifndef MADV_KEEPONFORK
#define MADV_KEEPONFORK 19
#endif

/* A mapping that the child inherits. Each piece is followed by its bytes, and the last is null. */
struct saved_state {
    size_t size;
    struct thread *thread;
    const struct record_header *header;
    struct piece {
        void *at;
        size_t size;
    } pieces[];
};

static THREAD_LOCAL struct saved_state *under_way;

/* Returns the new length. Without a saved_state it only measures. */
static size_t pack(struct saved_state *saved_state, size_t length, void *at, size_t size)
{
    if (!at)
        return length;
    if (saved_state) {
        struct piece *piece = (struct piece *)((char *)saved_state + length);
        *piece = (struct piece){at, size};
        memcpy(piece + 1, at, size);
    }
    return length + sizeof(struct piece) + ROUND_UP(size, sizeof(struct piece));
}

static size_t pack_thread(struct saved_state *saved_state, struct thread *thread)
{
    const size_t stack = (uintptr_t)thread->last - (uintptr_t)thread->frames;
    const size_t tables = paths_tables_size(thread->paths.mask + 1);
    size_t length = pack(saved_state, sizeof *saved_state, thread, sizeof *thread);
    length = pack(saved_state, length, thread->frames, stack + 2 * thread->frame_size);
    length = pack(saved_state, length, thread->calls, FRAMES_MAX_DEPTH * sizeof *thread->calls);
    length =
        pack(saved_state, length, thread->counters.start, counters_storage_size(&process.plan));
    length = pack(saved_state, length, thread->meter.full, meter_storage_size(&process.plan));
    length = pack(saved_state, length, thread->paths.buckets, tables);
    for (struct path *path = thread->paths.newest; path; path = path->older)
        length = pack(saved_state, length, path, sizeof *path);
    for (struct record_chunk *chunk = record_writer.first; chunk; chunk = chunk->next)
        length = pack(saved_state, length, chunk, sizeof *chunk);
    return length + sizeof(struct piece);
}

/* A marker holds its thread for a few instructions before it is busy. All that shows a handler
 * then is the signal that it blocks. */
static bool may_be_in_marker(const struct thread *thread)
{
    uint64_t blocked = 0;
    return thread_is_busy(thread) ||
           (sys(rt_sigprocmask, SIG_BLOCK, 0, &blocked, sizeof blocked) == 0 && blocked) ||
           some_handler_blocks_nothing();
}

void fork_in_marker_before(void)
{
    struct thread *thread = current_thread;
    if (!thread->frames || !may_be_in_marker(thread))
        return;
    LOCKED;
    const size_t size = pack_thread(NULL, thread);
    under_way =
        sys_address(sys(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (!under_way)
        return;
    *under_way = (struct saved_state){size, thread, process.header};
    pack_thread(under_way, thread);
}

static void discard_saved_state(void)
{
    struct saved_state *saved_state = __atomic_exchange_n(&under_way, NULL, __ATOMIC_RELAXED);
    if (saved_state)
        sys(munmap, saved_state, saved_state->size);
}

/* Skips the page in `*last`, since neighbours usually follow each other. */
static void each_page(const volatile void *at, size_t size, void (*visit)(uintptr_t, size_t),
                      uintptr_t *last)
{
    const size_t page_size = memory_page_size();
    for (uintptr_t page = (uintptr_t)at & -page_size; at && page < (uintptr_t)at + size;
         page += page_size)
        if (page != *last)
            visit(*last = page, page_size);
}

/* The handler may fork again, as for a daemon. */
static void keep_page(uintptr_t page, size_t size)
{
    sys(madvise, page, size, MADV_KEEPONFORK);
}

/* It replaces nothing that another fork handler has mapped. */
static void fill_gap(uintptr_t page, size_t size)
{
    const void *got = sys_address(
        sys(mmap, page, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (got && (uintptr_t)got != page)
        sys(munmap, got, size);
}

static void fill_gaps(const struct thread *thread, const struct record_header *header)
{
    uintptr_t last = 0;
    /* For the blocks of wrappers. The rest is for a chunk that something else has got part of. */
    for (const struct record_chunk *chunk = record_writer.first; chunk; chunk = chunk->next)
        fill_gap((uintptr_t)chunk->at, chunk->size);
    each_page(header, sizeof *header, fill_gap, &last);
    each_page(thread->block, sizeof *thread->block, fill_gap, &last);
    for (const struct path *path = thread->paths.newest; path; path = path->older) {
        each_page(path->region, paths_region_size(), fill_gap, &last);
        for (const struct path_tally *tally = path->tallies; tally; tally = tally->next)
            each_page(tally->block, sizeof *tally->block, fill_gap, &last);
    }
    each_page(thread->samples.head, 1, fill_gap, &last);
    each_page(thread->samples.log, sizeof *thread->samples.log, fill_gap, &last);
    each_page(thread->meter.watch_page, 1, fill_gap, &last);
    for (const struct counter_group *group = thread->meter.groups;
         group != thread->meter.groups_end; group++)
        for (uint32_t i = 0; i < group->set->size; i++)
            each_page(group->counters[i].page, 1, fill_gap, &last);
}

static void in_child(void)
{
    if (!under_way)
        return;
    struct thread *thread = under_way->thread;
    if (current_thread == thread)
        current_thread = &thread_unknown;
    uintptr_t last = 0;
    for (const struct piece *piece = under_way->pieces; piece->at;
         piece += 1 + ROUND_UP(piece->size, sizeof *piece) / sizeof *piece) {
        memcpy(piece->at, piece + 1, piece->size);
        each_page(piece->at, piece->size, keep_page, &last);
    }
    thread->is_parents_copy = true;
    thread->watches_regions = false;
    fill_gaps(thread, under_way->header);
    discard_saved_state();
}

void fork_in_marker_watch(void)
{
    fork_add_handlers(fork_in_marker_before, discard_saved_state, in_child);
}

void fork_in_marker_after(bool is_child)
{
    if (is_child)
        in_child();
    else
        discard_saved_state();
}
