#include "wrappers/mpi/window.h"

#include <string.h>

#include "base/records/mpi_format.h"
#include "base/records/openmp_format.h"
#include "base/records/writer.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/life_cycle.h"
#include "markers/process.h"
#include "markers/tally.h"

static const struct measure window_measure = {.name = TALLY_MPI_WINDOW};

/* A region's time or one of its tallies. The record only grows, so each keeps its position. */
struct reading {
    record_ref region;
    bool is_open;
    const char *key;
    uint64_t ticks;
};

struct snapshot {
    struct reading *readings;
    uint32_t count;
    uint64_t at; /* 0 if it was not taken */
};

static struct {
    struct snapshot opened, closed;
    bool has_failed;
} window;

static const void *block_at(record_ref ref)
{
    const struct record_chunk *chunk = record_writer.first;
    while (ref >= chunk->offset + chunk->size)
        chunk = chunk->next;
    return chunk->at + (ref - chunk->offset);
}

static const char *watched_name(const struct record_tally *tally)
{
    static const char *const names[] = {TALLY_OPENMP_SPAN, TALLY_OPENMP_TEAM,
                                        TALLY_OPENMP_TEAM_WAIT, TALLY_OPENMP_COMMON_WAIT};
    const struct record_text *name = block_at(tally->name);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (span_is((struct span){name->bytes, name->length}, names[i]))
            return names[i];
    return NULL;
}

/* Its `key` is null for a block of no interest. */
static struct reading read_block(record_ref ref, const void *block, uint64_t now)
{
    const struct record_region *region = block;
    const struct record_tally *tally = block;
    if (region->block.type == RECORD_TALLY)
        return (struct reading){tally->owner, false, watched_name(tally), tally->value};
    if (region->block.type != RECORD_REGION)
        return (struct reading){0};
    const uint64_t begun = region->open ? region->begun_ticks : 0;
    return (struct reading){ref, begun != 0, MPI_WINDOW_TIME,
                            region->ticks + (begun && begun < now ? now - begun : 0)};
}

/* Only counts them if `readings` is null. */
static uint32_t read_blocks(struct reading *readings, uint64_t now)
{
    uint32_t count = 0;
    const struct record_chunk *chunk = record_writer.first;
    for (record_ref ref = sizeof(struct record_header); ref < record_writer.used;) {
        while (ref >= chunk->offset + chunk->size)
            chunk = chunk->next;
        const struct record_block *block = (const void *)(chunk->at + (ref - chunk->offset));
        const struct reading reading = read_block(ref, block, now);
        if (reading.key && readings)
            readings[count] = reading;
        count += reading.key != NULL;
        ref += block->size;
    }
    return count;
}

static void forget(struct snapshot *snapshot)
{
    memory_give(snapshot->readings, snapshot->count * sizeof *snapshot->readings);
    *snapshot = (struct snapshot){0};
}

static void take(struct snapshot *snapshot)
{
    forget(snapshot);
    TELL_FEATURES(tallies_are_read);
    const uint32_t count = read_blocks(NULL, 0);
    snapshot->readings = count ? memory_take(count * sizeof *snapshot->readings) : NULL;
    snapshot->at = ticks_now();
    if (snapshot->readings)
        snapshot->count = read_blocks(snapshot->readings, snapshot->at);
    window.has_failed |= snapshot->count != count;
}

static struct record_tally *length_tally(void)
{
    return tally_find(&window_measure, 0, span_of(NULL));
}

void mpi_window_open(void)
{
    KEEP_ERRNO;
    if (!process_is_running())
        return;
    LOCKED;
    if (window.opened.at)
        return;
    tally_qualify(length_tally(), RECORD_TALLY_UNKNOWN, "a rank has not called MPI_Finalize");
    take(&window.opened);
}

void mpi_window_close(void)
{
    KEEP_ERRNO;
    if (!process_is_running())
        return;
    LOCKED;
    if (window.opened.at)
        take(&window.closed);
}

static uint64_t ticks_in(const struct snapshot *snapshot, uint32_t position)
{
    return position < snapshot->count ? snapshot->readings[position].ticks : 0;
}

static void record_ends(enum record_state state)
{
    (void)state;
    if (!window.closed.at)
        return;
    struct snapshot end = {0};
    take(&end);
    for (uint32_t i = 0; i < end.count; i++) {
        const struct reading *whole = &end.readings[i];
        const uint64_t from = ticks_in(&window.opened, i), to = ticks_in(&window.closed, i);
        const uint64_t inside = to > from ? to - from : 0;
        if (inside == whole->ticks && !whole->is_open)
            continue;
        struct record_tally *tally =
            tally_find(&window_measure, whole->region, span_of(whole->key));
        tally_set(tally, inside);
        window.has_failed |= !tally;
    }
    forget(&end);
    tally_set(length_tally(), window.closed.at - window.opened.at);
    tally_qualify(length_tally(), window.has_failed ? RECORD_TALLY_UNKNOWN : 0,
                  window.has_failed ? "a rank ran out of memory" : NULL);
}

static void process_begins(bool forked)
{
    if (forked)
        memset(&window, 0, sizeof window);
}

const struct feature mpi_window_feature = {.process_begins = process_begins,
                                           .record_ends = record_ends};
