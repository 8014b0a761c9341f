#include "tools/report/reduce/constructs.h"

#include <stdlib.h>
#include <string.h>

#include "base/records/openmp_format.h"
#include "tools/lib/memory.h"
#include "tools/report/reduce/totals.h"
#include "tools/report/reduce/unseen_work.h"

enum { NO_MEMBERSHIP = UINT32_MAX };

const char *const WAIT_NAMES[WAIT_KINDS] = {"end",      "barrier", "taskwait",
                                            "critical", "lock",    "ordered"};

static bool is_construct(const struct region *region)
{
    return (region->kind == REGION_OPENMP || region->kind == REGION_OPENMP_TASKS) &&
           (region->calls || region->open);
}

/* 0 if the region has no such tally. */
static double seconds_of(const struct process *process, const struct region *region,
                         const char *name, const char *key)
{
    const struct tally *tally = tallies_find(&region->tallies, name, key);
    return tally ? tally->total.sum.number * ticks_to_seconds(process, 1) : 0;
}

/* A new string. The region of a construct's tasks is named after it. */
static char *construct_name(const struct region *region)
{
    const size_t added = region->kind == REGION_OPENMP_TASKS ? strlen(" tasks") : 0;
    return new_string("%.*s", (int)(strlen(region->name) - added), region->name);
}

static void add_as_master(struct team_account *account, struct membership *member,
                          const struct process *process, const struct region *region)
{
    const struct value waiting = tally_of(&region->tallies, TALLY_OPENMP_TEAM_WAIT, NULL);
    if (waiting.meaningless)
        return;
    if (isnan(waiting.number))
        account->problem = waiting.excuse.reason ? waiting.excuse.reason : "waits were not seen";
    account->forks += region->calls;
    const double span = seconds_of(process, region, TALLY_OPENMP_SPAN, NULL);
    member->led += span;
    account->span += span;
    account->longest_span = fmax(account->longest_span, member->led);
    account->team += seconds_of(process, region, TALLY_OPENMP_TEAM, NULL);
    account->waiting += seconds_of(process, region, TALLY_OPENMP_TEAM_WAIT, NULL);
    account->common_waiting += seconds_of(process, region, TALLY_OPENMP_COMMON_WAIT, NULL);
}

struct reading {
    const struct process *process;
    struct keyset names;
    struct team_account *accounts; /* by id in `names` */
    uint32_t count;
};

static uint32_t membership_in(struct reading *reading, struct thread_teams *teams,
                              const struct region *region)
{
    SCOPED_STRING name = construct_name(region);
    struct key *key = keyset_add(&reading->names, 0, name);
    struct team_account *account = ELEMENT(reading->accounts, reading->count, key->id);
    if (!account->name)
        account->name =
            memcpy(scratch_array(reading->process, strlen(name) + 1, 1), name, strlen(name) + 1);
    /* It may still be the position that an earlier thread had. */
    if (key->value >= teams->count || teams->accounts[key->value] != key->id) {
        key->value = teams->count++;
        teams->accounts[key->value] = key->id;
        teams->items[key->value].name = account->name;
    }
    return (uint32_t)key->value;
}

/* Null if the region lies in none. */
static const struct region *outermost_construct(const struct thread *thread,
                                                const struct region *region)
{
    const struct region *outermost = NULL;
    for (uint32_t r = region->parent; r != NO_PARENT; r = thread->regions[r].parent)
        outermost = is_construct(&thread->regions[r]) ? &thread->regions[r] : outermost;
    return outermost;
}

/* Returns the seconds. */
static double add_waits(struct membership *member, const struct process *process,
                        const struct region *region)
{
    double all = 0;
    for (int kind = WAIT_AT_BARRIER; kind < WAIT_KINDS; kind++) {
        const double waited = seconds_of(process, region, TALLY_OPENMP_WAIT, WAIT_NAMES[kind]);
        member->waits[kind].number += waited;
        all += waited;
    }
    member->work.number -= all;
    return all;
}

/* A region's memberships. */
struct surroundings {
    uint32_t innermost, outermost;
    uint32_t host; /* around an innermost team of one */
    bool in_mpi;
};

static struct surroundings surroundings_of(struct reading *reading, struct thread_teams *teams,
                                           const struct region *region, struct surroundings outer)
{
    struct surroundings own = outer;
    own.in_mpi |= region->kind == REGION_MPI;
    if (!is_construct(region))
        return own;
    own.innermost = membership_in(reading, teams, region);
    own.outermost = outer.outermost == NO_MEMBERSHIP ? own.innermost : outer.outermost;
    const bool is_alone = tally_of(&region->tallies, TALLY_OPENMP_LARGEST_TEAM, NULL).number == 1;
    own.host = !is_alone                     ? NO_MEMBERSHIP
               : outer.host == NO_MEMBERSHIP ? outer.innermost
                                             : outer.host;
    return own;
}

/* Whether its time is part of an outer call's, or of that one's tasks. */
static bool lies_in_itself(const struct thread *thread, const struct surroundings *around,
                           uint32_t region)
{
    for (uint32_t r = thread->regions[region].parent; r != NO_PARENT; r = thread->regions[r].parent)
        if (around[r].innermost == around[region].innermost)
            return true;
    return false;
}

/* A wait belongs to the innermost construct. Returns the time that the thread was in any team. */
static double read_thread(struct reading *reading, const struct thread *thread,
                          struct thread_teams *teams)
{
    const struct process *process = reading->process;
    uint32_t most = 0;
    for (uint32_t r = 0; r < thread->region_count; r++)
        most += is_construct(&thread->regions[r]);
    if (!most)
        return 0;
    teams->items = scratch_array(process, most, sizeof *teams->items);
    teams->accounts = scratch_array(process, most, sizeof *teams->accounts);
    static const struct surroundings none = {NO_MEMBERSHIP, NO_MEMBERSHIP, NO_MEMBERSHIP, false};
    SCOPED struct surroundings *around = new_array(thread->region_count, sizeof *around);
    double in_teams = 0;
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        const struct surroundings outer =
            region->parent == NO_PARENT ? none : around[region->parent];
        const struct surroundings own = around[r] = surroundings_of(reading, teams, region, outer);
        if (own.innermost == NO_MEMBERSHIP)
            continue;
        struct membership *member = &teams->items[own.innermost];
        struct team_account *account = &reading->accounts[teams->accounts[own.innermost]];
        add_waits(member, process, region);
        if (own.host != NO_MEMBERSHIP && own.host != own.innermost) {
            account->is_inlined = true;
            reading->accounts[teams->accounts[own.host]].waiting +=
                add_waits(&teams->items[own.host], process, region);
        }
        if (own.in_mpi && !outer.in_mpi) {
            teams->items[own.outermost].mpi += region->time;
            reading->accounts[teams->accounts[own.outermost]].mpi += region->time;
        }
        if (!is_construct(region))
            continue;
        const double outer_wait = seconds_of(process, region, TALLY_OPENMP_OUTER_WAIT, NULL);
        member->waits[WAIT_AT_END].number += outer_wait;
        member->work.number += region->time;
        in_teams += outer.innermost != NO_MEMBERSHIP ? 0 : region->time + outer_wait;
        member->tasks += region->kind == REGION_OPENMP_TASKS
                             ? region->time
                             : seconds_of(process, region, TALLY_OPENMP_TASKS, NULL);
        add_as_master(account, member, process, region);
        if (region->open)
            account->problem = "a call of the construct has not ended";
        if (!lies_in_itself(thread, around, r)) {
            member->calls += region->kind == REGION_OPENMP ? region->calls : 0;
            value_add(&member->time, region_time(region));
            member->outside += outer_wait;
        }
    }
    return in_teams;
}

static const char *problem_of(const struct process *process, const struct team_account *account)
{
    if (process->header.version == 1)
        return "the record is of an older perfrt, which knew no waits";
    if (process_loss(process))
        return process_loss(process);
    return account->problem || account->team > 0 ? account->problem
                                                 : "its threads have not been seen to join";
}

static void settle(struct membership *member, const struct team_account *account)
{
    member->work.number = fmax(0, member->work.number);
    for (int kind = 0; kind < WAIT_KINDS; kind++)
        member->waiting.number += member->waits[kind].number;
    if (!account->problem)
        return;
    member->work = member->waiting = value_unavailable((struct excuse){.reason = account->problem});
    for (int kind = 0; kind < WAIT_KINDS; kind++)
        member->waits[kind] = member->waiting;
}

/* When a member waited is not recorded. But a call that holds up its team keeps each other member
 * waiting, so the one that waited least tells how much of MPI's time did. */
static void find_waiting_for_mpi(struct process_teams *teams, uint32_t thread_count)
{
    struct holdup {
        double most, unexplained; /* seconds, and the largest share of one member's */
    };
    SCOPED struct holdup *holdups = new_array(teams->count, sizeof *holdups);
    for (struct thread_teams *own = teams->threads; own < teams->threads + thread_count; own++)
        for (uint32_t m = 0; m < own->count; m++) {
            const struct membership *member = &own->items[m];
            const struct team_account *account = &teams->accounts[own->accounts[m]];
            struct holdup *holdup = &holdups[own->accounts[m]];
            const double in_its_teams =
                account->mpi * (double)member->calls / (double)account->forks;
            const double of_others = in_its_teams - member->mpi;
            if (!account->forks || of_others <= in_its_teams / 4)
                continue; /* it makes the calls itself */
            holdup->most += of_others;
            holdup->unexplained = fmax(holdup->unexplained, 1 - member->waiting.number / of_others);
        }
    for (uint32_t i = 0; i < teams->count; i++)
        teams->accounts[i].waiting_for_mpi =
            fmin(teams->accounts[i].waiting, holdups[i].most * (1 - holdups[i].unexplained));
}

static void find_teams(const struct process *process, void *result)
{
    struct reading reading = {.process = process};
    struct process_teams teams = {
        .threads = scratch_array(process, process->thread_count, sizeof *teams.threads)};
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        struct thread_teams *own = &teams.threads[t];
        const double in_teams = read_thread(&reading, thread, own);
        own->idle = thread->known_time;
        own->idle.number = isnan(own->idle.number) ? NAN : fmax(0, own->idle.number - in_teams);
        if (thread->kind != THREAD_OPENMP || !own->count)
            own->idle = VALUE_MEANINGLESS;
    }
    teams.count = reading.count;
    teams.accounts = scratch_array(process, teams.count, sizeof *teams.accounts);
    for (uint32_t i = 0; i < teams.count; i++) {
        teams.accounts[i] = reading.accounts[i];
        teams.accounts[i].problem = problem_of(process, &reading.accounts[i]);
    }
    /* Then a worker may have worked where it seems idle. */
    const char *const unseen = why_constructs_are_unseen(process);
    for (struct thread_teams *own = teams.threads; own < teams.threads + process->thread_count;
         own++) {
        for (uint32_t m = 0; m < own->count; m++) {
            settle(&own->items[m], &teams.accounts[own->accounts[m]]);
            if (!own->idle.meaningless && isnan(own->items[m].work.number))
                own->idle = own->items[m].work;
        }
        if (!own->idle.meaningless && unseen)
            own->idle = value_unavailable((struct excuse){.reason = unseen});
    }
    find_waiting_for_mpi(&teams, process->thread_count);
    release(reading.accounts);
    release(reading.names.keys);
    *(struct process_teams *)result = teams;
}

struct process_teams process_teams_of(const struct process *process)
{
    return *(const struct process_teams *)process_derived(process, sizeof(struct process_teams),
                                                          find_teams);
}

const struct team_account *process_teams_around(const struct process_teams *teams,
                                                const struct thread *thread,
                                                const struct region *region)
{
    const struct region *construct = outermost_construct(thread, region);
    SCOPED_STRING name = construct ? construct_name(construct) : NULL;
    for (uint32_t i = 0; name && i < teams->count; i++)
        if (!strcmp(teams->accounts[i].name, name))
            return &teams->accounts[i];
    return NULL;
}

/* The sums outlive the process whose text the reason is. */
static struct value kept(struct construct_list *all, struct value value)
{
    if (value.excuse.reason)
        value.excuse.reason = keyset_add(&all->reasons, 0, value.excuse.reason)->text;
    return value;
}

static struct construct_sums *construct_named(struct construct_list *all, const char *name)
{
    const struct key *key = keyset_add(&all->names, 0, name);
    struct construct_sums *construct = ELEMENT(all->items, all->count, key->id);
    construct->name = key->text;
    return construct;
}

static void add_member(struct construct_list *all, const struct thread *thread,
                       struct membership member, const char *loss, uint32_t most_rows)
{
    struct construct_sums *construct = construct_named(all, member.name);
    member.name = construct->name;
    member.work = kept(all, member.work);
    member.waiting = kept(all, member.waiting);
    value_limit(&member.time, value_at_least(0, loss));
    construct->threads++;
    construct->calls += member.calls;
    construct->loss = loss ? loss : construct->loss;
    struct value time = thread->threads > 1 ? VALUE_UNKNOWN : member.time;
    total_add_value(&construct->time, time);
    time.number += member.outside;
    total_add_value(&construct->whole, time);
    for (int kind = 0; kind < WAIT_KINDS; kind++) {
        member.waits[kind] = kept(all, member.waits[kind]);
        value_add(&construct->waits[kind], member.waits[kind]);
        all->has_waited[kind] |= member.waits[kind].number > 0;
    }
    if (all->row_count < most_rows)
        *APPEND(all->rows, all->row_count) =
            (struct member_row){thread->id, thread->threads, member};
    else if (most_rows)
        all->rows_left_out++;
}

void constructs_add(struct construct_list *all, const struct process *process, uint32_t most_rows)
{
    const struct process_teams teams = process_teams_of(process);
    for (const struct team_account *account = teams.accounts;
         account < teams.accounts + teams.count; account++) {
        struct construct_sums *construct = construct_named(all, account->name);
        const struct value unknown =
            kept(all, value_unavailable((struct excuse){.reason = account->problem}));
        value_add(&construct->team, account->problem ? unknown : value_of(account->team));
        value_add(&construct->waiting, account->problem ? unknown : value_of(account->waiting));
    }
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread_teams *own = &teams.threads[t];
        for (uint32_t m = 0; m < own->count; m++)
            add_member(all, &process->threads[t], own->items[m], process_loss(process), most_rows);
    }
}

static int most_time_first(const void *left, const void *right)
{
    const struct construct_sums *a = left, *b = right;
    if (a->whole.max != b->whole.max)
        return a->whole.max > b->whole.max ? -1 : 1;
    return strcmp(a->name, b->name);
}

void constructs_sort(struct construct_list *all)
{
    if (all->count)
        qsort(all->items, all->count, sizeof *all->items, most_time_first);
}

void constructs_note_lack(struct construct_list *all, const char *reason)
{
    for (struct construct_sums *sums = all->items; sums && sums < all->items + all->count; sums++) {
        sums->loss = reason;
        sums->time = total_lacking(sums->time, reason);
        sums->whole = total_lacking(sums->whole, reason);
        sums->team = value_lacking(sums->team, reason);
        sums->waiting = value_lacking(sums->waiting, reason);
        for (int kind = 0; kind < WAIT_KINDS; kind++)
            sums->waits[kind] = value_lacking(sums->waits[kind], reason);
    }
}

struct value construct_work(const struct construct_sums *construct)
{
    struct value work = construct->team;
    work.number -= construct->waiting.number;
    return work;
}

struct value construct_imbalance(const struct construct_sums *construct)
{
    if (construct->team.partial) /* a ratio of two lower bounds is no bound */
        return value_unavailable(construct->team.excuse);
    struct value share = construct->waiting;
    share.number /= construct->team.number;
    return share;
}
