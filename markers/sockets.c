/* Socket-wide events in the application. On each machine one process of a run reads them for the
 * whole run, unless the observer does, and one for regions. There a region counts from when the
 * first thread enters it until the last one leaves. */
#include <string.h>

#include "backends/sockets/totals.h"
#include "base/records/writer.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/file.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/feature.h"
#include "markers/frames.h"
#include "markers/process.h"
#include "markers/record_file.h"

enum { BUCKETS = 256, MOST_REGIONS = 4096 };

/* All regions of one name, on any thread and path. */
struct watched {
    int32_t id;
    uint32_t inside; /* calls in progress */
    struct socket_totals *totals;
    struct watched *next;
};

struct claim {
    char path[PATH_MAX];
    bool held;
};

/* Null without socket-wide events. */
static struct {
    struct socket_account account;
    char records[PATH_MAX], poll_file[PATH_MAX];
    struct claim run, regions;
    bool asked_for_regions, reads_regions;
    struct socket_totals *whole_run;
    struct watched *buckets[BUCKETS];
    uint32_t region_count;
} * sockets;

/* Only a host's first rank tries, which spares a parallel file system. Where no link can be made,
 * a run's first process goes ahead; the report drops spans that overlap. */
static bool win(struct claim *claim, const char *what)
{
    if (process.header->local_rank > 0 || !socket_claim_path(claim->path, sockets->records, what))
        return false;
    int result = socket_claim(claim->path);
    if (result == -ENOENT && directory_make(sockets->records, UINT32_MAX) == 0)
        result = socket_claim(claim->path);
    claim->held = result == 0;
    return claim->held || (result != -EEXIST && process.run.first);
}

static void give_up(struct claim *claim)
{
    if (claim->held)
        socket_unclaim(claim->path);
    claim->held = false;
}

static bool open_reader(void)
{
    if (sockets->account.reader)
        return true;
    record_file_publish();
    if (!socket_account_open(&sockets->account, &process.plan.list, READER_IN_APPLICATION,
                             record_shared_string)) {
        log_warn_of_memory();
        return false;
    }
    if (socket_reader_needs_polling(sockets->account.reader) &&
        socket_claim_path(sockets->poll_file, sockets->records, SOCKET_POLL_FILE))
        socket_reader_follow(sockets->account.reader, sockets->poll_file);
    return true;
}

static struct socket_totals *add_totals(record_ref region)
{
    record_ref unused;
    struct socket_totals *totals = memory_take(socket_totals_size(&sockets->account));
    struct record_sockets *block =
        totals ? record_reserve(RECORD_SOCKETS, socket_block_size(&sockets->account), &unused)
               : NULL;
    if (!block) {
        log_warn_of_memory();
        return NULL;
    }
    socket_totals_start(&sockets->account, totals, block);
    block->region = region;
    record_commit();
    return totals;
}

/* The first only, to keep it to a line. `perfrt run` says it in its summary. */
static void mention_unavailable_event(void)
{
    const struct socket_account *account = &sockets->account;
    if (!process.run.first || process.header->rank > 0 || setting(SETTING_RUN_ID))
        return;
    for (uint32_t i = 0; i < account->event_count; i++) {
        const struct socket_reading value = socket_reading(account->reader, account->events[i], 0);
        if (value.reason) {
            log_notice("cannot count %s: %s (%s)",
                       process.plan.list.events[account->events[i]].name, value.reason,
                       value.remedy);
            return;
        }
    }
}

static void process_begins(bool forked)
{
    sockets = sockets_are_wanted(&process.plan.list) ? memory_take(sizeof *sockets) : NULL;
    if (!sockets)
        return;
    char machine[MACHINE_ID_SIZE];
    machine_id(machine);
    record_add_text(RECORD_TEXT_MACHINE, span_of(machine));
    process.header->flags |= RECORD_HAS_SOCKET_EVENTS;
    text_append(sockets->records, sizeof sockets->records, "%s/%s", process.run.out,
                process.run.id);
    if (forked || !win(&sockets->run, SOCKET_CLAIM_RUN) || !open_reader() ||
        !(sockets->whole_run = add_totals(0)))
        return;
    mention_unavailable_event();
    socket_totals_begin(&sockets->account, sockets->whole_run);
}

static void process_ends(void)
{
    if (!sockets)
        return;
    if (sockets->whole_run && sockets->whole_run->block->open)
        socket_totals_end(&sockets->account, sockets->whole_run);
    give_up(&sockets->run);
    give_up(&sockets->regions);
}

static void process_resumes(void)
{
    if (sockets && sockets->whole_run && win(&sockets->run, SOCKET_CLAIM_RUN))
        socket_totals_begin(&sockets->account, sockets->whole_run);
    if (sockets && sockets->reads_regions)
        win(&sockets->regions, SOCKET_CLAIM_REGIONS);
}

static void thread_begins(struct thread *thread)
{
    if (!sockets || !thread)
        return;
    KEEP_ERRNO;
    if (!sockets->asked_for_regions)
        sockets->reads_regions = process.header->state == RECORD_RUNNING &&
                                 win(&sockets->regions, SOCKET_CLAIM_REGIONS) && open_reader();
    sockets->asked_for_regions = true;
    if (sockets->reads_regions)
        thread_watch_regions(thread);
}

static struct watched *find_watched(int32_t id)
{
    /* Pairs with the store in add_watched(). */
    struct watched *watched = __atomic_load_n(&sockets->buckets[id % BUCKETS], __ATOMIC_ACQUIRE);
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
    /* In the parent's copy (markers/fork_in_marker.h) the region is blank. */
    if (watched || !path->region->name)
        return watched;
    if (sockets->region_count == MOST_REGIONS || !(watched = memory_take(sizeof *watched)) ||
        !(watched->totals = add_totals(path->region->name))) {
        sockets->region_count = MOST_REGIONS;
        log_warn_once("further regions get no socket-wide values; use at most %d names",
                      MOST_REGIONS);
        return NULL;
    }
    sockets->region_count++;
    watched->id = path->id;
    watched->next = sockets->buckets[path->id % BUCKETS];
    __atomic_store_n(&sockets->buckets[path->id % BUCKETS], watched, __ATOMIC_RELEASE);
    return watched;
}

/* The last to leave and the next to enter may get here in either order. */
static void follow_occupancy(struct watched *watched)
{
    KEEP_ERRNO;
    LOCKED;
    /* Wiped: see markers/fork_in_marker.h. */
    if (!watched->totals)
        return;
    const bool occupied = __atomic_load_n(&watched->inside, __ATOMIC_RELAXED);
    if (occupied && !watched->totals->block->open)
        socket_totals_begin(&sockets->account, watched->totals);
    else if (!occupied && watched->totals->block->open)
        socket_totals_end(&sockets->account, watched->totals);
}

static void region_begins(const struct path *path)
{
    if (!sockets || !sockets->reads_regions)
        return;
    struct watched *watched = find_watched(path->id);
    if ((watched || (watched = add_watched(path))) &&
        __atomic_fetch_add(&watched->inside, 1, __ATOMIC_RELAXED) == 0)
        follow_occupancy(watched);
}

static void region_ends(const struct path *path)
{
    struct watched *watched = sockets ? find_watched(path->id) : NULL;
    if (watched && __atomic_sub_fetch(&watched->inside, 1, __ATOMIC_RELAXED) == 0)
        follow_occupancy(watched);
}

static void region_is_dropped(const struct path *path)
{
    struct watched *watched = sockets ? find_watched(path->id) : NULL;
    LOCKED;
    if (watched && watched->totals &&
        __atomic_sub_fetch(&watched->inside, 1, __ATOMIC_RELAXED) == 0)
        watched->totals->block->open = false;
}

static void region_is_reset(const struct path *path)
{
    struct watched *watched = sockets ? find_watched(path->id) : NULL;
    LOCKED;
    if (watched && watched->totals)
        socket_totals_clear(&sockets->account, watched->totals);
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
