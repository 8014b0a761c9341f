#include "tools/report/read/unseen_mpi.h"

#include <string.h>

#include "base/mpi/table.h"
#include "base/records/mpi_format.h"
#include "tools/lib/memory.h"
#include "tools/report/read/profile.h"

/* Of the process's time. */
static const double NOTABLE_SHARE = 0.02, NOTABLE_SECONDS = 0.03;

static bool would_be_a_region(const char *symbol)
{
#define PLAIN(name, shape) {#name, shape},
#define LARGE(name, shape) {#name, shape}, {#name "_c", shape},
    static const struct {
        const char *name;
        mpi_shape shape;
    } calls[] = {MPI_CALLS(PLAIN, LARGE)};
    struct span name = span_of(symbol);
    if (!span_skip(&name, "PMPI_") && !span_skip(&name, "MPI_"))
        return false;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (!strcmp(name.at, calls[i].name))
            return shape_is_timed(calls[i].shape);
    return false;
}

static bool is_named(const struct process_profile *file, uint32_t object, const char *prefix)
{
    struct span name = span_of(path_file_name(file->strings + file->objects[object].path));
    return span_skip(&name, prefix);
}

/* How a stack has first come into the library, which uses some calls to carry out others. */
enum entry { NOT_IN_MPI, AS_EXPECTED, PAST_A_WRAPPER };

/* A new array, by node; null if no stack has gone past a wrapper. */
static uint8_t *find_entries(const struct process_profile *file)
{
    SCOPED bool *is_mpi = new_array(file->header.objects, sizeof *is_mpi);
    bool has_mpi = false, has_any = false;
    for (uint32_t i = 0; i < file->header.objects; i++)
        has_mpi |= is_mpi[i] = is_named(file, i, "libmpi");
    if (!has_mpi)
        return NULL;
    uint8_t *entries = new_array(file->header.nodes, sizeof *entries);
    for (uint32_t n = 0; n < file->header.nodes; n++) {
        const uint32_t caller = file->nodes[n].parent;
        const struct profile_function *function = profile_function_at(file, n);
        if (caller < NODE_CUT && entries[caller])
            entries[n] = entries[caller];
        else if (is_mpi[function->object])
            entries[n] =
                caller < NODE_CUT &&
                        !is_named(file, profile_function_at(file, caller)->object, "libperfrt") &&
                        would_be_a_region(file->strings + function->name)
                    ? PAST_A_WRAPPER
                    : AS_EXPECTED;
        has_any |= entries[n] == PAST_A_WRAPPER;
    }
    if (has_any)
        return entries;
    release(entries);
    return NULL;
}

/* Another profiling tool may stand between the wrapper and the library. */
static double sampled_past_wrappers(const struct process *process)
{
    const struct process_profile file = profile_read(process);
    SCOPED uint8_t *entries = find_entries(&file);
    if (!entries)
        return 0;
    SCOPED uint32_t *positions = profile_thread_positions(&file, process);
    double seconds = 0;
    for (uint32_t i = 0; i < file.header.counts; i++) {
        const struct profile_count *count = &file.counts[i];
        const uint32_t position = positions[count->thread];
        if (position != PROFILE_NONE && count->node != PROFILE_NONE &&
            entries[count->node] == PAST_A_WRAPPER &&
            process->threads[position].kind != THREAD_MPI &&
            profile_is_outside(process, &process->threads[position], count->region,
                               1 << REGION_MPI))
            seconds += (double)count->weight_ns / 1e9;
    }
    return seconds;
}

/* A launcher's rank may have started MPI unseen too. Others' samples are not read. */
static void find_reason(const struct process *process, void *result)
{
    const struct value calls = tally_of(&process->tallies, TALLY_MPI_CALLS, NULL);
    const char *reason = calls.excuse.reason;
    if (!reason && (!calls.meaningless || process->header.rank >= 0) &&
        process_regions_chosen(process).mpi &&
        sampled_past_wrappers(process) >
            fmax(NOTABLE_SECONDS, NOTABLE_SHARE * process->known_time.number))
        reason = "samples show unseen MPI calls, as through a PMPI_ name from dlsym";
    *(const char **)result = reason;
}

const char *why_mpi_calls_are_unseen(const struct process *process)
{
    return *(const char *const *)process_derived(process, sizeof(const char *), find_reason);
}
