/* The time and bytes of all MPI calls below each region. */
#include <string.h>

#include "tools/report/reduce/mpi_calls.h"

static void add_bytes(struct mpi_below *sum, struct mpi_bytes bytes)
{
    sum->any = true;
    total_add_value(&sum->sent, bytes.sent);
    total_add_value(&sum->received, bytes.received);
}

static void add_below(struct mpi_below *sum, const struct mpi_below *part)
{
    value_add(&sum->time, part->time);
    add_bytes(sum, (struct mpi_bytes){total_value(&part->sent), total_value(&part->received)});
}

struct mpi_below *mpi_below_regions(const struct process *process, const struct thread *thread)
{
    if (!thread_has_kind(thread, REGION_MPI))
        return NULL;
    const struct value trust = mpi_traffic_trust(process);
    struct mpi_below *below = scratch_array(process, thread->region_count, sizeof *below);
    for (uint32_t s = 0; s < process->site_count; s++)
        if (process->sites[s].thread_row == thread->row)
            add_bytes(&below[process->sites[s].region],
                      mpi_bytes_of_site(&process->sites[s], trust));
    for (uint32_t r = thread->region_count; r-- > 0;) {
        const struct region *region = &thread->regions[r];
        if (region->kind == REGION_MPI && !region->is_placeholder) {
            below[r].time = region_time(region);
            if (!below[r].any)
                add_bytes(&below[r], (struct mpi_bytes){trust, trust});
        }
        if (!below[r].any)
            continue;
        if (region->parent != NO_PARENT)
            add_below(&below[region->parent], &below[r]);
        if (region_was_reset(region)) {
            const struct value unknown = value_unavailable(
                (struct excuse){.reason = "the region was reset, and its messages were not"});
            below[r] = (struct mpi_below){.time = unknown};
            add_bytes(&below[r], (struct mpi_bytes){unknown, unknown});
        }
    }
    return below;
}

/* A placeholder counts too, as it has all bytes below it like any region. */
static bool has_namesake_above(const struct thread *thread, const struct region *region)
{
    const struct region *above = region;
    do
        above = above->parent == NO_PARENT ? NULL : &thread->regions[above->parent];
    while (above && (above->kind != region->kind || strcmp(above->name, region->name) != 0));
    return above;
}

void mpi_regions_add(struct mpi_calls *calls, struct call_tree *tree, const struct process *process,
                     const struct thread *thread, bool flat)
{
    const struct mpi_below *below = mpi_below_regions(process, thread);
    SCOPED uint32_t *paths = below && !flat ? call_tree_paths(tree, thread) : NULL;
    for (uint32_t r = 0; below && r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        if (!below[r].any || (flat && has_namesake_above(thread, region)))
            continue;
        const uint32_t path =
            paths ? paths[r] : call_tree_find(tree, NO_PARENT, region->kind, region->name);
        if (path == NO_PATH)
            continue;
        struct mpi_below *sum = ELEMENT(calls->below, calls->below_count, path);
        value_add(&sum->time, mpi_lasting(calls, below[r].time));
        add_bytes(sum, (struct mpi_bytes){mpi_lasting(calls, total_value(&below[r].sent)),
                                          mpi_lasting(calls, total_value(&below[r].received))});
    }
}
