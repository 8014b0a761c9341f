#include "tools/report/reduce/parallel.h"

#include "tools/report/read/unseen_mpi.h"
#include "tools/report/reduce/spending.h"

/* Calls that were missed or cut off. One that reaches as far as the process does hides nothing. */
static const char *why_time_is_hidden(const struct process *process)
{
    const char *reason = process_loss(process);
    if (!reason)
        reason = why_mpi_calls_are_unseen(process);
    for (uint32_t t = 0; t < process->thread_count; t++)
        for (uint32_t r = 0; !reason && r < process->threads[t].region_count; r++) {
            const struct region *region = &process->threads[t].regions[r];
            if (region->kind == REGION_MPI && region->cut != process->known_time.excuse.reason)
                reason = region->cut;
        }
    return reason;
}

static struct mpi_split measure_split(const struct process *process)
{
    struct mpi_split split = {
        .rank = process->header.rank, .pid = process->header.pid, .time = process->known_time};
    if (!process_calls_mpi(process))
        return split;
    const struct spending spending = spending_of(process);
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const struct thread_mpi own = thread_mpi_of(thread);
        split.threads += own.has_calls;
        value_add(&split.init_and_finalize, own.start_and_end);
        if (own.has_calls && !is_helper(&spending.roles, thread) &&
            !(own.other.number < split.mpi.number))
            split.mpi = own.other;
    }
    const double delegated = spending.roles.delegated;
    value_add(&split.mpi, split.init_and_finalize);
    value_add(&split.mpi,
              (struct value){delegated, .estimated = delegated > split.mpi.number / 100});

    /* Time that may have been spent in MPI must not pass for computing. */
    const char *const hidden = why_time_is_hidden(process);
    split.computing = split.time;
    split.computing.number = fmax(0, split.time.number - split.mpi.number);
    split.computing.estimated |= split.mpi.estimated;
    if (hidden || isnan(split.time.number))
        split.computing =
            value_unavailable((struct excuse){.reason = hidden ? hidden : split.mpi.excuse.reason});
    value_limit(&split.mpi, value_at_least(0, hidden));

    split.work = value_whole(split.computing);
    if (!isnan(split.work) && !isnan(spending.whole.elapsed))
        split.work = fmax(0, spent_outside_mpi(&spending.whole));
    split.team = spending.threads;
    return split;
}

static void find_split(const struct process *process, void *result)
{
    *(struct mpi_split *)result = measure_split(process);
}

struct mpi_split mpi_split_of(const struct process *process)
{
    return *(const struct mpi_split *)process_derived(process, sizeof(struct mpi_split),
                                                      find_split);
}
