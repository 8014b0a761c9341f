/* Socket-wide events in the application. On each machine one process of a run reads them for the
 * whole run, unless `perfrt run` does, and one for regions. There a region counts from when the
 * first thread enters it until the last one leaves. */
#include <string.h>

#include "backends/node_claim.h"
#include "backends/node_tally.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/record_writer.h"
#include "base/settings.h"
#include "markers/feature.h"
#include "markers/frames.h"
#include "markers/process.h"
#include "markers/record_file.h"

enum { BUCKETS = 256, MOST_REGIONS = 4096 };

/* All regions of one name, on any thread and path. */
struct watched {
    int32_t id;
    uint32_t inside; /* calls in progress */
    struct node_tally *tally;
    struct watched *next;
};

struct claim {
    char path[PATH_MAX];
    bool held;
};

/* Null without node events. */
static struct {
    struct node_ledger ledger;
    char records[PATH_MAX], bulletins[PATH_MAX];
    struct claim run, regions;
    bool asked_for_regions, reads_regions;
    struct node_tally *whole_run;
    struct watched *buckets[BUCKETS];
    uint32_t region_count;
} * node;

/* Only a host's first rank tries, which spares a parallel file system. Where no link can be made,
 * a run's first process goes ahead; the report drops spans that overlap. */
static bool win(struct claim *claim, const char *what)
{
    if (process.header->local_rank > 0 || !node_claim_path(claim->path, node->records, what))
        return false;
    int result = node_claim(claim->path);
    if (result == -ENOENT && directory_make(node->records, UINT32_MAX) == 0)
        result = node_claim(claim->path);
    claim->held = result == 0;
    return claim->held || (result != -EEXIST && process.run.first);
}

static void give_up(struct claim *claim)
{
    if (claim->held)
        node_unclaim(claim->path);
    claim->held = false;
}

static bool open_reader(void)
{
    if (node->ledger.reader)
        return true;
    record_file_publish();
    if (!node_ledger_open(&node->ledger, &process.plan.list, NODE_IN_APPLICATION,
                          record_shared_string)) {
        log_warn_of_memory();
        return false;
    }
    if (node_needs_polling(node->ledger.reader) &&
        node_claim_path(node->bulletins, node->records, NODE_BULLETINS))
        node_follow(node->ledger.reader, node->bulletins);
    return true;
}

static struct node_tally *add_tally(record_ref region)
{
    record_ref unused;
    struct node_tally *tally = memory_take(node_tally_size(&node->ledger));
    struct record_node *block =
        tally ? record_reserve(RECORD_NODE, node_block_size(&node->ledger), &unused) : NULL;
    if (!block) {
        log_warn_of_memory();
        return NULL;
    }
    node_tally_start(&node->ledger, tally, block);
    block->region = region;
    record_commit();
    return tally;
}

/* The first only, to keep it to a line. `perfrt run` says it in its summary. */
static void mention_unavailable_event(void)
{
    const struct node_ledger *ledger = &node->ledger;
    if (!process.run.first || process.header->rank > 0 || setting(SETTING_RUN_ID))
        return;
    for (uint32_t i = 0; i < ledger->event_count; i++) {
        const struct node_value value = node_value(ledger->reader, ledger->events[i], 0);
        if (value.reason) {
            log_notice("cannot count %s: %s (%s)", process.plan.list.events[ledger->events[i]].name,
                       value.reason, value.remedy);
            return;
        }
    }
}

static void process_begins(bool forked)
{
    node = node_is_wanted(&process.plan.list) ? memory_take(sizeof *node) : NULL;
    if (!node)
        return;
    char machine[NODE_MACHINE_SIZE];
    node_machine(machine);
    record_add_text(RECORD_TEXT_MACHINE, span_of(machine));
    process.header->node_flags = RECORD_HAS_NODE_EVENTS;
    text_append(node->records, sizeof node->records, "%s/%s", process.run.out, process.run.id);
    if (forked || !win(&node->run, NODE_CLAIM_RUN) || !open_reader() ||
        !(node->whole_run = add_tally(0)))
        return;
    mention_unavailable_event();
    node_tally_begin(&node->ledger, node->whole_run);
}

static void process_ends(void)
{
    if (!node)
        return;
    if (node->whole_run && node->whole_run->block->open)
        node_tally_end(&node->ledger, node->whole_run);
    give_up(&node->run);
    give_up(&node->regions);
}

static void process_resumes(void)
{
    if (node && node->whole_run && win(&node->run, NODE_CLAIM_RUN))
        node_tally_begin(&node->ledger, node->whole_run);
    if (node && node->reads_regions)
        win(&node->regions, NODE_CLAIM_REGIONS);
}

static void thread_begins(struct thread *thread)
{
    if (!node || !thread)
        return;
    KEEP_ERRNO;
    if (!node->asked_for_regions)
        node->reads_regions = process.header->state == RECORD_RUNNING &&
                              win(&node->regions, NODE_CLAIM_REGIONS) && open_reader();
    node->asked_for_regions = true;
    if (node->reads_regions)
        thread_watch_regions(thread);
}

static struct watched *find_watched(int32_t id)
{
    /* Pairs with the store in add_watched(). */
    struct watched *watched = __atomic_load_n(&node->buckets[id % BUCKETS], __ATOMIC_ACQUIRE);
    while (watched && watched->id != id)
        watched = watched->next;
    return watched;
}

/* After one failure none is added, so that an end finds its region only if the begin did. */
static struct watched *add_watched(const struct path *path)
{
    KEEP_ERRNO;
    LOCKED;
    struct watched *watched = find_watched(path->id);
    /* An orphan's region is blank. */
    if (watched || !path->region->name)
        return watched;
    if (node->region_count == MOST_REGIONS || !(watched = memory_take(sizeof *watched)) ||
        !(watched->tally = add_tally(path->region->name))) {
        node->region_count = MOST_REGIONS;
        log_warn_once("further regions get no socket-wide values; use at most %d names",
                      MOST_REGIONS);
        return NULL;
    }
    node->region_count++;
    watched->id = path->id;
    watched->next = node->buckets[path->id % BUCKETS];
    __atomic_store_n(&node->buckets[path->id % BUCKETS], watched, __ATOMIC_RELEASE);
    return watched;
}

/* The last to leave and the next to enter may get here in either order. */
static void follow_occupancy(struct watched *watched)
{
    KEEP_ERRNO;
    LOCKED;
    /* Wiped: see markers/orphan.h. */
    if (!watched->tally)
        return;
    const bool occupied = __atomic_load_n(&watched->inside, __ATOMIC_RELAXED);
    if (occupied && !watched->tally->block->open)
        node_tally_begin(&node->ledger, watched->tally);
    else if (!occupied && watched->tally->block->open)
        node_tally_end(&node->ledger, watched->tally);
}

static void region_begins(const struct path *path)
{
    if (!node || !node->reads_regions)
        return;
    struct watched *watched = find_watched(path->id);
    if ((watched || (watched = add_watched(path))) &&
        __atomic_fetch_add(&watched->inside, 1, __ATOMIC_RELAXED) == 0)
        follow_occupancy(watched);
}

static void region_ends(const struct path *path)
{
    struct watched *watched = node ? find_watched(path->id) : NULL;
    if (watched && __atomic_sub_fetch(&watched->inside, 1, __ATOMIC_RELAXED) == 0)
        follow_occupancy(watched);
}

static void region_is_dropped(const struct path *path)
{
    struct watched *watched = node ? find_watched(path->id) : NULL;
    LOCKED;
    if (watched && watched->tally && __atomic_sub_fetch(&watched->inside, 1, __ATOMIC_RELAXED) == 0)
        watched->tally->block->open = false;
}

static void region_is_reset(const struct path *path)
{
    struct watched *watched = node ? find_watched(path->id) : NULL;
    LOCKED;
    if (watched && watched->tally)
        node_tally_clear(&node->ledger, watched->tally);
}

static void thread_ends(struct thread *thread)
{
    if (!thread->watches_regions)
        return;
    for (const struct frame *frame = thread->top; frame != thread->frames;
         frame = frame_below(thread, frame))
        region_ends(frame->path);
}

const struct feature sockets_feature = {.process_begins = process_begins,
                                        .process_ends = process_ends,
                                        .process_resumes = process_resumes,
                                        .markers_begin = thread_begins,
                                        .thread_ends = thread_ends,
                                        .region_begins = region_begins,
                                        .region_ends = region_ends,
                                        .region_is_dropped = region_is_dropped,
                                        .region_is_reset = region_is_reset};
