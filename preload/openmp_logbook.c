#include "preload/openmp_logbook.h"

#include <string.h>

#include "base/records/openmp_format.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/feature.h"

/* Calls are gathered once there are so many, or once they have taken so long. */
enum { BATCH_CALLS = 64, BATCH_MICROSECONDS = 1000 };
enum { MOST_MEMBERS = 8192, APART = 128, SHARES_AHEAD = 8, LINE = 64 };
/* So that members write far from what is being read. */
enum { RING_CALLS = 2 * BATCH_CALLS };

static const struct measure outer_waits = {.name = TALLY_OPENMP_OUTER_WAIT};

enum { SPAN, TEAM, TEAM_WAIT, COMMON_WAIT, LARGEST_TEAM, FIGURES };
static const struct measure figures[FIGURES] = {
    {.name = TALLY_OPENMP_SPAN},
    {.name = TALLY_OPENMP_TEAM},
    {.name = TALLY_OPENMP_TEAM_WAIT},
    {.name = TALLY_OPENMP_COMMON_WAIT},
    {.name = TALLY_OPENMP_LARGEST_TEAM, .is_peak = true}};

/* Of whichever thread has one number in the teams: a share for each call that was large enough. */
struct seat {
    uint32_t written;
    const struct record_region *region; /* of the latest call, and its tally */
    struct record_tally *outer_wait;
    struct share shares[RING_CALLS];
    char apart[APART];
    uint32_t read;
};

struct call {
    uint64_t span, work, most_work;
    uint32_t size;
    struct record_tally *tallies[FIGURES];
};

/* One for each master and level of nesting. A forked child finds it zeroed. */
struct logbook {
    struct team_orders orders;
    struct seat **seats;
    const char *problem; /* why shares are missing */
    char apart[APART];

    const void *owner; /* null if it is free */
    struct logbook *next, *outer, *inner;
    struct member enclosing; /* what the master was doing before the fork */
    bool has_call;           /* the master has become a member since */
    const struct path *latest_path;
    struct record_tally *latest_tallies[FIGURES];
    uint64_t forked_at, ungathered_ticks, batch_ticks;
    uint32_t finished, gathered; /* numbers of calls */
    uint32_t due;                /* the one with which the batch is full */
    bool is_being_gathered;
    struct call calls[RING_CALLS];
};

static struct logbook *logbooks;
static const char *missed_waits;
static THREAD_LOCAL struct {
    struct logbook *outermost, *open;
} own;

void logbooks_miss_waits(const char *reason)
{
    if (!__atomic_load_n(&missed_waits, __ATOMIC_RELAXED))
        __atomic_store_n(&missed_waits, reason, __ATOMIC_RELAXED);
}

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* All at once, so that the lines travel together. */
static void fetch_shares(const struct seat *seat, uint32_t count)
{
    for (uint32_t i = 0; seat && i < count; i += LINE / sizeof(struct share))
        __builtin_prefetch(&seat->shares[(seat->read + i) % RING_CALLS]);
}

static void gather_seat(struct logbook *logbook, uint32_t number, uint32_t end)
{
    struct seat *const seat = logbook->seats[number];
    if (!seat)
        return;
    struct record_tally *tally = NULL;
    uint64_t outer_wait = 0;
    uint32_t read = seat->read;
    for (uint32_t c = logbook->gathered; c != end; c++) {
        struct call *const call = &logbook->calls[c % RING_CALLS];
        if (number >= call->size)
            continue;
        const struct share *share = &seat->shares[read++ % RING_CALLS];
        const uint64_t inside = share->inside < call->span ? share->inside : call->span;
        const uint64_t work = excess(inside, share->waited);
        call->work += work;
        call->most_work = work > call->most_work ? work : call->most_work;
        if (share->outer_wait != tally) {
            tally_add(tally, outer_wait);
            tally = share->outer_wait;
            outer_wait = 0;
        }
        outer_wait += call->span - inside;
    }
    seat->read = read;
    tally_add(tally, outer_wait);
}

/* Only the master's thread has these tallies, and only one thread at a time gathers for it. */
static void add_figures(struct record_tally *const *tallies, const uint64_t *amounts,
                        const char *problem)
{
    for (int f = 0; f < FIGURES; f++) {
        struct record_tally *const tally = tallies[f];
        if (!tally)
            continue;
        tally->value += figures[f].is_peak ? excess(amounts[f], tally->value) : amounts[f];
        if (unlikely(problem) && (f == TEAM_WAIT || f == COMMON_WAIT) && !tally->reason)
            tally_qualify(tally, RECORD_TALLY_UNKNOWN, problem);
    }
}

/* Adds the next calls that have the same tallies and size. */
static void add_like_calls(struct logbook *logbook, uint32_t end, const char *problem)
{
    uint32_t c = logbook->gathered;
    const struct call *const first = &logbook->calls[c % RING_CALLS], *call = first;
    uint64_t span = 0, work = 0, most_work = 0;
    do {
        span += call->span;
        work += call->work;
        most_work += call->most_work;
        call = &logbook->calls[++c % RING_CALLS];
    } while (c != end && call->tallies[SPAN] == first->tallies[SPAN] && call->size == first->size);
    logbook->gathered = c;
    const uint64_t team = span * first->size;
    const uint64_t amounts[FIGURES] = {span, team, team - work, team - most_work * first->size,
                                       first->size};
    add_figures(first->tallies, amounts, problem);
}

/* False if another is at it: the master, or the thread that ends the process. */
static bool gather(struct logbook *logbook)
{
    if (__atomic_exchange_n(&logbook->is_being_gathered, true, __ATOMIC_ACQUIRE))
        return false;
    const uint32_t end = __atomic_load_n(&logbook->finished, __ATOMIC_ACQUIRE);
    uint32_t largest = 0;
    for (uint32_t c = logbook->gathered; c != end; c++)
        if (logbook->calls[c % RING_CALLS].size > largest)
            largest = logbook->calls[c % RING_CALLS].size;
    largest = largest < MOST_MEMBERS ? largest : MOST_MEMBERS;
    for (uint32_t number = 0; number < largest; number++) {
        if (number + 1 < largest)
            fetch_shares(logbook->seats[number + 1], end - logbook->gathered);
        gather_seat(logbook, number, end);
    }
    const char *problem = __atomic_load_n(&logbook->problem, __ATOMIC_RELAXED);
    problem = problem ? problem : __atomic_load_n(&missed_waits, __ATOMIC_RELAXED);
    while (logbook->gathered != end)
        add_like_calls(logbook, end, problem);
    __atomic_store_n(&logbook->is_being_gathered, false, __ATOMIC_RELEASE);
    return true;
}

static COLD struct logbook *take_logbook(void)
{
    KEEP_ERRNO;
    LOCKED;
    struct logbook *logbook = logbooks;
    while (logbook && logbook->owner)
        logbook = logbook->next;
    if (!logbook) {
        if (!(logbook = memory_take(sizeof *logbook)) ||
            !(logbook->seats = memory_take(MOST_MEMBERS * sizeof(struct seat *)))) {
            memory_give(logbook, sizeof *logbook);
            return NULL;
        }
        logbook->next = logbooks;
        logbooks = logbook;
    }
    logbook->owner = &own;
    logbook->inner = NULL;
    logbook->latest_path = NULL;
    memset(logbook->latest_tallies, 0, sizeof logbook->latest_tallies);
    logbook->batch_ticks = (uint64_t)(ticks_per_second() * BATCH_MICROSECONDS / 1e6);
    return logbook;
}

struct logbook *logbook_fork(void)
{
    if (unlikely(own.open && own.open->owner != &own))
        own.open = NULL;
    struct logbook **const place = own.open ? &own.open->inner : &own.outermost;
    if (unlikely(!*place || (*place)->owner != &own) && !(*place = take_logbook())) {
        logbooks_miss_waits("memory ran out");
        return NULL;
    }
    struct logbook *const logbook = *place;
    logbook->outer = own.open;
    own.open = logbook;
    logbook->enclosing.activity = this_member.activity;
    if (this_member.activity)
        logbook->enclosing = this_member;
    logbook->has_call = false;
    logbook->forked_at = ticks_now();
    return logbook;
}

struct team_orders *logbook_orders(struct logbook *logbook)
{
    return &logbook->orders;
}

static COLD struct seat *add_seat(struct logbook *logbook, uint32_t number)
{
    KEEP_ERRNO;
    if (number < MOST_MEMBERS && (logbook->seats[number] = memory_take(sizeof(struct seat))))
        return logbook->seats[number];
    __atomic_store_n(&logbook->problem,
                     number < MOST_MEMBERS ? "memory ran out" : "a team had more than 8192 threads",
                     __ATOMIC_RELAXED);
    return NULL;
}

/* The master has read the line, and a store to it would hold up the next barrier. */
ALWAYS_INLINE void fetch_for_writing(const void *address)
{
#if defined(__x86_64__)
    __asm__("prefetchw %a0" : : "p"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

ALWAYS_INLINE struct seat *seat_of(struct logbook *logbook, uint32_t number)
{
    if (unlikely(!logbook || !logbook->seats))
        return NULL;
    struct seat *seat = number < MOST_MEMBERS ? logbook->seats[number] : NULL;
    return likely(seat) ? seat : add_seat(logbook, number);
}

void logbook_begin_member(struct logbook *logbook, const struct openmp_site *site, uint32_t trail,
                          uint32_t number, uint32_t size)
{
    static THREAD_LOCAL struct share unread;
    struct seat *const seat = seat_of(logbook, number);
    struct share *const share = seat ? &seat->shares[seat->written++ % RING_CALLS] : &unread;
    member_begin(site, trail, share);
    if (likely(seat && this_member.path)) {
        fetch_for_writing(&seat->shares[(seat->written + SHARES_AHEAD) % RING_CALLS]);
        if (unlikely(seat->region != this_member.path->region)) {
            seat->region = this_member.path->region;
            seat->outer_wait = path_tally(this_member.path, &outer_waits);
        }
        share->outer_wait = seat->outer_wait;
    }
    if (number || !logbook)
        return;
    struct call *const call = &logbook->calls[logbook->finished % RING_CALLS];
    call->size = size;
    call->work = call->most_work = 0;
    if (this_member.path != logbook->latest_path) {
        logbook->latest_path = this_member.path;
        for (int f = 0; f < FIGURES; f++)
            logbook->latest_tallies[f] =
                this_member.path ? path_tally(this_member.path, &figures[f]) : NULL;
    }
    memcpy(call->tallies, logbook->latest_tallies, sizeof call->tallies);
    logbook->has_call = true;
}

static NOINLINE void gather_own(struct logbook *logbook)
{
    logbook->ungathered_ticks = 0;
    logbook->due = logbook->finished + BATCH_CALLS;
    while (!gather(logbook)) {
        LOCKED; /* the other holds it */
    }
}

static bool has_batch(const struct logbook *logbook)
{
    return (int32_t)(logbook->finished - logbook->due) >= 0;
}

void logbook_end_member(struct logbook *logbook, bool is_worker)
{
    member_end();
    if (!is_worker && logbook && logbook->owner == &own && unlikely(has_batch(logbook)))
        gather_own(logbook);
}

static void finish_call(struct logbook *logbook, uint64_t span)
{
    struct call *const call = &logbook->calls[logbook->finished % RING_CALLS];
    call->span = span;
    /* Then the master has met no last barrier. */
    const bool is_overdue = has_batch(logbook);
    __atomic_store_n(&logbook->finished, logbook->finished + 1, __ATOMIC_RELEASE);
    logbook->ungathered_ticks += span;
    /* A construct's first call is not kept back, lest a kill leave it without figures. */
    const bool is_first = call->tallies[SPAN] && !call->tallies[SPAN]->value;
    if (unlikely(is_overdue || is_first || logbook->ungathered_ticks >= logbook->batch_ticks))
        gather_own(logbook);
}

struct logbook *logbook_open(void)
{
    return own.open;
}

void logbook_join(struct logbook *logbook)
{
    const uint64_t now = ticks_now();
    if (unlikely(!logbook || logbook->owner != &own)) {
        own.open = logbook ? NULL : own.open;
        this_member.activity = ACTIVITY_NONE;
        return;
    }
    own.open = logbook->outer;
    if (!logbook->has_call)
        return;
    finish_call(logbook, excess(now, logbook->forked_at));
    if (logbook->enclosing.activity == ACTIVITY_WORK)
        this_member = logbook->enclosing;
    else
        this_member.activity = ACTIVITY_NONE;
}

static void process_begins(bool forked)
{
    if (forked)
        logbooks = NULL;
}

static void gather_all(void)
{
    for (struct logbook *logbook = logbooks; logbook; logbook = logbook->next)
        gather(logbook);
}

static void record_ends(enum record_state state)
{
    (void)state;
    gather_all();
}

/* One that ends within a construct leaves shares without a call, so nobody gets its logbooks. */
static void thread_ends(struct thread *thread)
{
    (void)thread;
    for (struct logbook *logbook = own.outermost; logbook && logbook->owner == &own;
         logbook = logbook->inner) {
        gather(logbook);
        if (!own.open)
            logbook->owner = NULL;
    }
}

const struct feature openmp_feature = {.process_begins = process_begins,
                                       .record_ends = record_ends,
                                       .tallies_are_read = gather_all,
                                       .thread_ends = thread_ends};
