#include "tools/report/read/mpi_sites.h"

#include "tools/report/read/unseen_mpi.h"

static bool has_unfinished_call(const struct process *process)
{
    for (uint32_t t = 0; t < process->thread_count; t++)
        for (uint32_t r = 0; r < process->threads[t].region_count; r++)
            if (process->threads[t].regions[r].kind == REGION_MPI &&
                process->threads[t].regions[r].open)
                return true;
    return false;
}

static struct value trust_in(const struct process *process, const char *tally)
{
    struct value trust = tally_of(&process->tallies, tally, NULL);
    if (trust.meaningless)
        return value_unavailable((struct excuse){
            .reason = process->header.version < 2 ? "the record is from an older perfrt"
                                                  : "the start of MPI was not measured"});
    if (!isnan(trust.number))
        trust.number = 0;
    value_limit(&trust, value_at_least(0, why_mpi_calls_are_unseen(process)));
    value_limit(&trust, value_at_least(0, process_loss(process)));
    if (process->state == PROCESS_RUNNING)
        value_limit(&trust, value_at_least(0, "a process is still running"));
    else if (!process_complete(process) && has_unfinished_call(process))
        value_limit(&trust, value_at_least(0, "an MPI call never returned"));
    return trust;
}

struct value mpi_calls_trust(const struct process *process)
{
    return trust_in(process, TALLY_MPI_CALLS);
}

struct value mpi_traffic_trust(const struct process *process)
{
    return trust_in(process, TALLY_MPI_TRAFFIC);
}

struct mpi_bytes mpi_payload_of(const struct process *process)
{
    const struct value trust = mpi_traffic_trust(process);
    struct mpi_bytes bytes = {trust, trust};
    for (uint32_t p = 0; p < process->peer_count; p++) {
        bytes.sent.number += (double)process->peers[p].sent_bytes;
        bytes.received.number += (double)process->peers[p].received_bytes;
    }
    return bytes;
}

struct mpi_bytes mpi_bytes_of_site(const struct call_site *site, struct value trust)
{
    if (site->unsized)
        value_limit(&trust, site->sizes_count
                                ? value_at_least(0, site->unsized)
                                : value_unavailable((struct excuse){.reason = site->unsized}));
    struct mpi_bytes bytes = {trust, trust};
    for (uint32_t s = 0; s < site->sizes_count; s++) {
        bytes.sent.number += site->sizes[s].sent_bytes;
        bytes.received.number += site->sizes[s].received_bytes;
    }
    return bytes;
}

double mpi_site_time(const struct call_site *site)
{
    double time = 0;
    for (uint32_t t = 0; t < site->times_count; t++)
        time += site->times[t].time;
    return time;
}

static void shift(int32_t *rank, int32_t by)
{
    if (*rank >= 0 && __builtin_add_overflow(*rank, by, rank))
        *rank = -1;
}

void mpi_shift_ranks(struct process *process, int32_t by)
{
    for (uint32_t p = 0; p < process->peer_count; p++)
        shift(&process->peers[p].rank, by);
    for (uint32_t s = 0; s < process->site_count; s++)
        for (uint32_t a = 0; a < process->sites[s].awaited_count; a++)
            shift(&process->sites[s].awaited[a].rank, by);
}
