#include "tools/report/reduce/parallel.h"

#include <string.h>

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
