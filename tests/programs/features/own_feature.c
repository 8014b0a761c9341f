/* The marker code with a feature of this program's own, which prints what it is told. */
#include <stdio.h>

#include "base/records/writer.h"
#include "markers/feature.h"
#include "markers/perfrt.h"
#include "markers/regions.h"
#include "markers/tally.h"

static const struct measure bytes = {.name = "test.bytes"},
                            largest = {"test.largest", .is_peak = true};

static void begin(bool forked)
{
    printf("begins(%d) ", forked);
}

static void watch(struct thread *thread)
{
    thread_watch_regions(thread);
}

static void enter(const struct path *path)
{
    printf("+%s ", path->name->text);
}

static void leave(const struct path *path)
{
    printf("-%s ", path->name->text);
}

/* Sums the tallies as a reader would, from the record's blocks. */
static void print_record(enum record_state state)
{
    uint64_t of_regions = 0, keyed = 0, keys = 0, peak = 0;
    for (const struct record_chunk *chunk = record_writer.first; chunk; chunk = chunk->next) {
        uint32_t at = chunk->offset ? 0 : sizeof(struct record_header);
        while (at < chunk->size && chunk->offset + at < record_writer.used) {
            const struct record_tally *tally = (const void *)(chunk->at + at);
            at += tally->block.size;
            if (tally->block.type != RECORD_TALLY)
                continue;
            if (tally->flags & RECORD_TALLY_PEAK)
                peak = tally->value;
            else if (tally->owner)
                of_regions = of_regions * 1000 + tally->value;
            else
                keyed += tally->value, keys++;
        }
    }
    printf("ends(%u) regions=%lu keyed=%lu keys=%lu peak=%lu\n", state, of_regions, keyed, keys,
           peak);
}

static const struct feature own = {.process_begins = begin,
                                   .markers_begin = watch,
                                   .region_begins = enter,
                                   .region_ends = leave,
                                   .record_ends = print_record};

const bool runtime_is_preload = false;
const struct feature *const features[] = {&own, NULL};

int main(void)
{
    perfrt_begin("outer");
    regions_add(&bytes, 100);
    perfrt_begin("inner");
    regions_add(&bytes, 20);
    regions_add(&bytes, 3);
    perfrt_end("inner");
    regions_add(&bytes, 4);
    perfrt_end("outer");
    for (uint32_t i = 0; i < 2 * (TALLIES_MOST_KEYS + 100); i++) {
        char key[16];
        snprintf(key, sizeof key, "%u", i / 2);
        tally_add(tally_find(&bytes, 0, span_of(key)), 1);
        tally_add(tally_find(&largest, 0, span_of(NULL)), i % 77);
    }
    return regions_add(&bytes, 5);
}
