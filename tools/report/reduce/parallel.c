#include "tools/report/reduce/parallel.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"

/* One process's part in a construct. */
struct team {
    struct {
        bool entered;
        uint64_t calls;
        double finished_time;
        struct value time;
    } thread; /* the one at hand */
    struct total time, calls;
};

static void add_thread(struct balance *balance, const struct thread *thread, const char *loss,
                       struct team **teams, uint32_t *team_count)
{
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        if (region->kind != REGION_OPENMP || !(region->calls || region->open) ||
            region_is_recursive(thread, region))
            continue;
        const struct key *key = keyset_add(&balance->names, 0, region->name);
        ELEMENT(balance->constructs, balance->count, key->id)->name = key->text;
        struct team *team = ELEMENT(*teams, *team_count, key->id);
        team->thread.entered = true;
        team->thread.calls += region->calls;
        team->thread.finished_time += region->time;
        value_add(&team->thread.time, region_time(region));
    }
    for (uint32_t c = 0; c < *team_count; c++) {
        struct team *team = &(*teams)[c];
        struct construct_balance *construct = &balance->constructs[c];
        if (!team->thread.entered)
            continue;
        construct->threads++;
        construct->calls += team->thread.calls;
        construct->loss = loss ? loss : construct->loss;
        value_limit(&team->thread.time, value_at_least(0, loss));
        total_add_value(&construct->time, thread->threads > 1 ? VALUE_UNKNOWN : team->thread.time);
        total_add(&team->time, team->thread.finished_time);
        total_add(&team->calls, (double)team->thread.calls);
        memset(&team->thread, 0, sizeof team->thread);
    }
}

void balance_add(struct balance *balance, const struct process *process)
{
    SCOPED struct team *teams = NULL;
    uint32_t team_count = 0;
    for (uint32_t t = 0; t < process->thread_count; t++)
        add_thread(balance, &process->threads[t], process_loss(process), &teams, &team_count);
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
    return construct->is_ragged || construct->loss || construct->time.unknown ||
                   construct->slowest == 0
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
        .rank = process->header.rank, .pid = process->header.pid, .time = process->known_time};
    const char *const loss = process_loss(process);
    const char *cut = NULL;
    bool hides_time = loss;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        struct value mpi = {0}, init_and_finalize = {0};
        bool called = false;
        for (uint32_t r = 0; r < thread->region_count; r++) {
            const struct region *region = &thread->regions[r];
            if (region->kind != REGION_MPI || region->is_placeholder ||
                is_inside_mpi(thread, region))
                continue;
            called = true;
            cut = region->cut ? region->cut : cut;
            hides_time |= region->cut && region->cut != split.time.excuse.reason;
            value_add(&mpi, region_time(region));
            if (is_init_or_finalize(region->name))
                value_add(&init_and_finalize, region_time(region));
        }
        split.threads += called;
        if (called && mpi.number >= split.mpi.number) {
            split.mpi = mpi;
            split.init_and_finalize = init_and_finalize;
        }
    }
    /* Time that may have been spent in MPI must not pass for computing. A call that reaches as
     * far as the process does hides none. */
    split.computing = split.time;
    split.computing.number = fmax(0, split.time.number - split.mpi.number);
    if (hides_time || isnan(split.time.number))
        split.computing = value_unavailable((struct excuse){.reason = loss ? loss : cut});
    value_limit(&split.mpi, value_at_least(0, loss ? loss : cut));
    return split;
}
