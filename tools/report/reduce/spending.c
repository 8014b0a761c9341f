#include "tools/report/reduce/spending.h"

#include <string.h>

#include "base/records/openmp_format.h"
#include "tools/lib/memory.h"
#include "tools/report/read/mpi_sites.h"
#include "tools/report/read/unseen_mpi.h"
#include "tools/report/reduce/constructs.h"
#include "tools/report/reduce/lives.h"
#include "tools/report/reduce/unseen_work.h"

enum { NO_MARKER = UINT32_MAX, MOST_LEVELS = 8 };

/* Of the time: what the model may leave out. */
static const double NEGLIGIBLE = 0.02;

#define BOTH_REGIONS "run without --regions, or with omp and mpi in its list"

/* What lies around a region, or with the region itself around its children. */
struct context {
    uint32_t marker; /* the innermost one that counts, as a region of the thread */
    uint32_t id;     /* of a marker that counts: in `names` */
    uint32_t levels; /* of constructs */
    bool in_mpi;
};

struct reading {
    const struct process *process;
    const struct thread *leader;
    bool masters_take_turns; /* then each of them leads */
    struct process_teams teams;
    struct spending *spending;
    struct keyset names;
    double largest_teams[MOST_LEVELS];
};

static struct value window_tally(const struct region *region, const char *key)
{
    const struct tally *tally = tallies_find(&region->tallies, TALLY_MPI_WINDOW, key);
    return tally ? total_value(&tally->total) : VALUE_UNKNOWN;
}

double time_in_window(const struct process *process, const struct region *region)
{
    const double ticks = region->tallies.count ? window_tally(region, MPI_WINDOW_TIME).number : NAN;
    return isnan(ticks) ? region_time(region).number : ticks / process->header.ticks_per_second;
}

static double tally_in_window(const struct process *process, const struct region *region,
                              const char *name)
{
    double ticks = window_tally(region, name).number;
    if (isnan(ticks))
        ticks = tally_of(&region->tallies, name, NULL).number;
    return isnan(ticks) ? 0 : ticks / process->header.ticks_per_second;
}

static bool is_marker(const struct region *region)
{
    return region_kind_is_marked(region->kind);
}

static bool is_construct(const struct region *region)
{
    return region->kind == REGION_OPENMP || region->kind == REGION_OPENMP_TASKS;
}

/* For how long other threads were in the teams that it started. */
static double time_led(const struct process *process, const struct thread *thread)
{
    double seconds = 0;
    for (uint32_t r = 0; thread->kind != THREAD_OPENMP && r < thread->region_count; r++)
        if (thread->regions[r].kind == REGION_OPENMP)
            seconds += tally_in_window(process, &thread->regions[r], TALLY_OPENMP_TEAM) -
                       tally_in_window(process, &thread->regions[r], TALLY_OPENMP_SPAN);
    return seconds;
}

static bool leads(const struct reading *reading, const struct thread *thread)
{
    return thread == reading->leader ||
           (reading->masters_take_turns && time_led(reading->process, thread) > 0);
}

double spent_outside_mpi(const struct spent *spent)
{
    return spent->elapsed - spent->mpi_outside - spent->stalled;
}

static void spent_add(struct spent *sum, const struct spent *part)
{
    sum->mpi_outside += part->mpi_outside;
    sum->mpi_inside += part->mpi_inside;
    sum->held += part->held;
    sum->stalled += part->stalled;
    sum->spans += part->spans;
    sum->joined += part->joined;
    sum->waiting += part->waiting;
    sum->common_waiting += part->common_waiting;
    sum->estimated |= part->estimated;
}

static void object(struct spending *spending, struct excuse problem)
{
    if (!spending->problem.reason)
        spending->problem = problem;
}

/* Nothing on a thread that only took part. */
static struct spent spent_by_team(struct reading *reading, const struct region *region,
                                  uint32_t level)
{
    static const char *const needed[] = {TALLY_OPENMP_SPAN, TALLY_OPENMP_TEAM,
                                         TALLY_OPENMP_TEAM_WAIT, TALLY_OPENMP_COMMON_WAIT};
    double seconds[COUNT_OF(needed)];
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        object(reading->spending, tally_of(&region->tallies, needed[i], NULL).excuse);
        seconds[i] = tally_in_window(reading->process, region, needed[i]);
    }
    if (seconds[0] == 0)
        return (struct spent){0};
    const double size = tally_of(&region->tallies, TALLY_OPENMP_LARGEST_TEAM, NULL).number;
    double *largest = &reading->largest_teams[level < MOST_LEVELS ? level : MOST_LEVELS - 1];
    *largest = fmax(*largest, size);
    return (struct spent){.spans = level ? 0 : seconds[0],
                          .joined = seconds[1] - seconds[0],
                          .waiting = seconds[2],
                          .common_waiting = seconds[3],
                          /* The outer team's least waiting is recorded without it. */
                          .estimated = level && seconds[2] > NEGLIGIBLE * seconds[0]};
}

static struct spent spent_in_call(const struct reading *reading, const struct thread *thread,
                                  const struct region *region, uint32_t levels, bool estimated)
{
    const double seconds = time_in_window(reading->process, region) + region->paused;
    struct spent spent = {.mpi_outside = levels ? 0 : seconds,
                          .mpi_inside = levels ? seconds : 0,
                          .estimated = estimated && seconds > 0};
    const struct team_account *team =
        levels ? process_teams_around(&reading->teams, thread, region) : NULL;
    if (team && team->mpi > 0 && team->team > 0) {
        spent.held = seconds * team->waiting_for_mpi / team->mpi;
        spent.stalled = (seconds + spent.held) * team->span / team->team;
    }
    return spent;
}

static void enter_marker(struct reading *reading, const struct thread *thread, uint32_t index,
                         struct context *context, bool is_leader)
{
    struct spending *spending = reading->spending;
    const struct region *region = &thread->regions[index];
    const uint32_t id = keyset_add(&reading->names, 0, region->name)->id;
    struct spent_region *known = ELEMENT(spending->regions, spending->region_count, id);
    known->name = region->name;
    const double seconds = time_in_window(reading->process, region);
    if (context->levels)
        known->problem = "the region lies inside a parallel construct";
    else if (is_leader)
        known->spent.elapsed += seconds;
    else if (seconds > 0)
        known->problem = "the region is entered by a thread that the model does not cover";
    if (region_was_reset(region))
        known->problem = "the region was reset";
    else if (region->cut && !spending->has_mpi)
        known->problem = "the region was left unfinished";
    context->marker = index;
    context->id = id;
}

/* The innermost marker around one that counts. */
static const struct context *outer_context(const struct thread *thread,
                                           const struct context contexts[], uint32_t marker)
{
    static const struct context none = {.marker = NO_MARKER};
    const uint32_t parent = thread->regions[marker].parent;
    return parent == NO_PARENT ? &none : &contexts[parent];
}

static bool is_within_namesake(const struct thread *thread, const struct context contexts[],
                               uint32_t index)
{
    for (const struct context *at = outer_context(thread, contexts, index); at->marker != NO_MARKER;
         at = outer_context(thread, contexts, at->marker))
        if (!strcmp(thread->regions[at->marker].name, thread->regions[index].name))
            return true;
    return false;
}

/* A new array that says of each region whether only some of its polls were timed. */
static bool *find_estimates(const struct process *process, const struct thread *thread)
{
    bool *estimated = new_array(thread->region_count, sizeof *estimated);
    for (uint32_t s = 0; s < process->site_count; s++) {
        const struct call_site *site = &process->sites[s];
        for (uint32_t i = 0; site->regions == thread->regions && i < site->times_count; i++)
            estimated[site->region] |= site->times[i].estimated;
    }
    return estimated;
}

static void read_thread(struct reading *reading, const struct thread *thread)
{
    struct spending *spending = reading->spending;
    const bool is_leader = leads(reading, thread);
    const bool counts = is_leader || thread->kind == THREAD_OPENMP;
    SCOPED bool *estimated = find_estimates(reading->process, thread);
    SCOPED struct context *contexts = new_array(thread->region_count, sizeof *contexts);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        struct context *context = &contexts[r];
        *context = *outer_context(thread, contexts, r);
        if (is_marker(region) && !is_within_namesake(thread, contexts, r))
            enter_marker(reading, thread, r, context, is_leader);
        if (!counts || context->in_mpi || !(is_construct(region) || region->kind == REGION_MPI))
            continue;
        /* A worker does nothing outside a construct. */
        const uint32_t levels = context->levels ? context->levels : !is_leader;
        const struct spent part =
            is_construct(region) ? spent_by_team(reading, region, levels)
                                 : spent_in_call(reading, thread, region, levels, estimated[r]);
        context->in_mpi = region->kind == REGION_MPI;
        context->levels += is_construct(region);
        if (region->kind == REGION_OPENMP && !levels && region->open)
            object(spending, (struct excuse){.reason = "a process ended inside a construct"});
        else if (region->kind == REGION_OPENMP && !levels && region->calls &&
                 !tallies_find(&region->tallies, TALLY_OPENMP_SPAN, NULL))
            object(spending, (struct excuse){.reason = "the waiting in a construct is not known"});
        spent_add(&spending->whole, &part);
        for (const struct context *at = context; at->marker != NO_MARKER;
             at = outer_context(thread, contexts, at->marker))
            spent_add(&ELEMENT(spending->regions, spending->region_count, at->id)->spent, &part);
    }
}

/* Masters that live one after another act as one. False if others matter, and do not. */
static bool order_masters(struct reading *reading)
{
    const struct process *process = reading->process;
    double moment = 0, by_others = 0, by_all = 0;
    SCOPED struct life *lives = new_array(process->thread_count, sizeof *lives);
    uint32_t count = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const double led = time_led(process, thread);
        if (led <= 0 && thread != reading->leader)
            continue;
        by_all += led;
        by_others += thread == reading->leader && thread->threads == 1 ? 0 : led;
        lives[count++] = life_in(process, thread->start, fmax(0, thread->time), thread->threads);
    }
    reading->masters_take_turns =
        count > 1 && lives_peak(lives, count, sizeof *lives, &moment) <= 1;
    return reading->masters_take_turns ||
           by_others <= NEGLIGIBLE * fmax(by_all, reading->spending->whole.elapsed);
}

static bool has_region(const struct process *process, enum region_kind kind)
{
    for (uint32_t t = 0; t < process->thread_count; t++)
        if (thread_has_kind(&process->threads[t], kind))
            return true;
    return false;
}

/* Returns how many of them are OpenMP's workers. */
static uint32_t weigh_threads(const struct reading *reading)
{
    const struct process *process = reading->process;
    struct spending *spending = reading->spending;
    uint32_t workers = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const double cpu_time = fmax(0, thread_known_cpu_time(process, thread).number);
        workers += thread->kind == THREAD_OPENMP ? thread->threads : 0;
        if (leads(reading, thread) || thread->kind == THREAD_OPENMP) {
            spending->cpu_time += cpu_time;
            spending->lived += fmax(0, thread->time);
            spending->waited += fmax(0, thread->waited.number);
        } else if (thread->kind != THREAD_MPI && thread->kind != THREAD_HELPER) {
            spending->foreign_cpu_time += fmax(0, cpu_time - thread_mpi_of(thread).other.number);
        }
    }
    return workers;
}

static struct excuse why_unknown(const struct process *process, bool has_mpi, uint32_t workers)
{
    const char *reason =
        process->state == PROCESS_RUNNING ? "the run is not over"
        : !process_complete(process)      ? "a process was killed"
        : process->header.version == 1    ? "the record is of an older perfrt, which knew no waits"
        : process->spawned ? "spawned ranks have no start and end in common with the others"
                           : process_loss(process);
    if (reason)
        return (struct excuse){.reason = reason};
    if (workers && !process_regions_chosen(process).openmp)
        return (struct excuse){"OpenMP's constructs were not measured", BOTH_REGIONS};
    if (why_mpi_calls_are_unseen(process))
        return (struct excuse){.reason = why_mpi_calls_are_unseen(process)};
    if (tally_of(&process->tallies, TALLY_MPI_WINDOW, NULL).excuse.reason)
        return tally_of(&process->tallies, TALLY_MPI_WINDOW, NULL).excuse;
    if (why_constructs_are_unseen(process))
        return (struct excuse){.reason = why_constructs_are_unseen(process)};
    if (has_mpi && !tallies_find(&process->tallies, TALLY_MPI_WINDOW, NULL))
        return (struct excuse){.reason = "the start of MPI was not seen"};
    if (workers && !has_region(process, REGION_OPENMP))
        return (struct excuse){.reason = "OpenMP's constructs were not seen"};
    return (struct excuse){0};
}

static void settle(struct spent *spent, double threads, bool is_nested)
{
    spent->held = fmin(spent->held, spent->waiting);
    /* A nested team is not all of its process. */
    const double least = (spent->mpi_inside + spent->held) / threads;
    spent->stalled = is_nested ? least : fmax(spent->stalled, least);
    spent->estimated |= is_nested || spent->held > NEGLIGIBLE * threads * spent->elapsed;
}

/* It is not known in which regions the leader waited for its helpers. */
static void add_delegated(struct spending *spending)
{
    struct spent *whole = &spending->whole;
    const double alone = whole->elapsed - whole->spans - whole->mpi_outside;
    const double seconds = fmin(spending->roles.delegated, fmax(0, alone));
    whole->mpi_outside += seconds;
    if (seconds <= whole->elapsed / 100)
        return;
    whole->estimated = true;
    for (uint32_t r = 0; r < spending->region_count; r++)
        spending->regions[r].problem = "other threads called MPI, and it is not known when";
}

static void find_spending(const struct process *process, void *result)
{
    const struct value window = tally_of(&process->tallies, TALLY_MPI_WINDOW, NULL);
    struct spending spending = {
        .has_mpi = !window.meaningless || has_region(process, REGION_MPI) ||
                   tallies_find(&process->tallies, TALLY_MPI_CALLS, NULL) ||
                   why_mpi_calls_are_unseen(process),
    };
    spending.roles = roles_of(process);
    struct reading reading = {process, spending.roles.leader, .spending = &spending};
    spending.whole.elapsed =
        spending.has_mpi ? window.number / process->header.ticks_per_second : process->time;
    const bool has_one_master = order_masters(&reading);
    const uint32_t workers = weigh_threads(&reading);
    spending.problem = why_unknown(process, spending.has_mpi, workers);
    if (!has_one_master)
        object(&spending, (struct excuse){.reason = "several threads started teams, and it is not "
                                                    "recorded which of those ran at once"});
    reading.teams = process_teams_of(process);
    if (!spending.problem.reason && workers_did_unseen_work(process, &reading.teams))
        spending.problem.reason = "OpenMP's workers ran code outside the constructs that were seen";
    for (uint32_t t = 0; t < process->thread_count; t++)
        read_thread(&reading, &process->threads[t]);
    add_delegated(&spending);

    /* How many nested teams ran at once is not recorded. */
    double threads = fmax(1, reading.largest_teams[0]);
    const double outermost = threads;
    for (uint32_t level = 1; level < MOST_LEVELS; level++)
        threads *= fmax(1, reading.largest_teams[level]);
    spending.threads = (uint32_t)fmin(fmax(outermost, fmin(threads, 1.0 + workers)), INT32_MAX);
    const bool is_nested = outermost > 1 && spending.threads > outermost;
    settle(&spending.whole, spending.threads, is_nested);
    spending.has_openmp = spending.threads > 1 || (spending.problem.reason &&
                                                   (workers || why_constructs_are_unseen(process)));
    for (uint32_t r = 0; r < spending.region_count; r++)
        settle(&spending.regions[r].spent, spending.threads, is_nested);
    *(struct spending *)result = spending;
}

struct spending spending_of(const struct process *process)
{
    return *(const struct spending *)process_derived(process, sizeof(struct spending),
                                                     find_spending);
}
