#include "tools/report/reduce/parallel.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"

/* One process's part in a construct. */
struct team {
    double thread_time; /* this and the next are of the thread at hand */
    uint64_t thread_calls;
    struct total time, calls;
};

static void add_thread(struct balance *balance, const struct thread *thread, struct team **teams,
                       uint32_t *team_count)
{
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        if (region->kind != REGION_OPENMP || !region->calls || region_is_recursive(thread, region))
            continue;
        const struct key *key = keyset_add(&balance->names, 0, region->name);
        ELEMENT(balance->constructs, balance->count, key->id)->name = key->text;
        struct team *team = ELEMENT(*teams, *team_count, key->id);
        team->thread_time += region->time;
        team->thread_calls += region->calls;
    }
    for (uint32_t c = 0; c < *team_count; c++) {
        struct team *team = &(*teams)[c];
        struct construct_balance *construct = &balance->constructs[c];
        if (!team->thread_calls)
            continue;
        construct->threads++;
        construct->calls += team->thread_calls;
        total_add(&construct->time, thread->threads > 1 ? NAN : team->thread_time);
        total_add(&team->time, team->thread_time);
        total_add(&team->calls, (double)team->thread_calls);
        team->thread_time = 0;
        team->thread_calls = 0;
    }
}

void balance_add(struct balance *balance, const struct process *process)
{
    SCOPED struct team *teams = NULL;
    uint32_t team_count = 0;
    for (uint32_t t = 0; t < process->thread_count; t++)
        add_thread(balance, &process->threads[t], &teams, &team_count);
    for (uint32_t c = 0; c < team_count; c++) {
        const struct team *team = &teams[c];
        struct construct_balance *construct = &balance->constructs[c];
        if (team->time.known < 2)
            continue;
        construct->slowest += team->time.max;
        construct->spare += fmax(0, team->time.max - total_mean(&team->time));
        construct->is_ragged |= team->calls.min != team->calls.max;
    }
}

static int most_time_first(const void *left, const void *right)
{
    const struct construct_balance *a = left, *b = right;
    if (a->time.max != b->time.max)
        return a->time.max > b->time.max ? -1 : 1;
    return strcmp(a->name, b->name);
}

void balance_sort(struct balance *balance)
{
    if (balance->count)
        qsort(balance->constructs, balance->count, sizeof *balance->constructs, most_time_first);
}

double balance_imbalance(const struct construct_balance *construct)
{
    return construct->is_ragged || construct->time.unknown || construct->slowest == 0
               ? NAN
               : construct->spare / construct->slowest;
}

static bool is_inside_mpi(const struct thread *thread, const struct region *region)
{
    for (uint32_t r = region->parent; r != NO_PARENT; r = thread->regions[r].parent)
        if (thread->regions[r].kind == REGION_MPI)
            return true;
    return false;
}

static bool is_init_or_finalize(const char *name)
{
    return strcmp(name, "MPI_Init") == 0 || strcmp(name, "MPI_Init_thread") == 0 ||
           strcmp(name, "MPI_Finalize") == 0;
}

struct mpi_split mpi_split_of(const struct process *process)
{
    struct mpi_split split = {
        .rank = process->header.rank, .pid = process->header.pid, .time = process->time};
    bool unfinished = false;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        double mpi = 0, init_and_finalize = 0;
        bool called = false;
        for (uint32_t r = 0; r < thread->region_count; r++) {
            const struct region *region = &thread->regions[r];
            if (region->kind != REGION_MPI || is_inside_mpi(thread, region))
                continue;
            called = true;
            unfinished |= region->open;
            mpi += region->time;
            init_and_finalize += is_init_or_finalize(region->name) ? region->time : 0;
        }
        split.threads += called;
        if (mpi > split.mpi) {
            split.mpi = mpi;
            split.init_and_finalize = init_and_finalize;
        }
    }
    /* The time of an unfinished call is unknown, and must not pass for computing. */
    split.computing = unfinished ? NAN : split.time - split.mpi;
    return split;
}
