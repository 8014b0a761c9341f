#include "tools/report/reduce/unseen_work.h"

#include <string.h>

#include "base/records/openmp_format.h"
#include "tools/lib/memory.h"
#include "tools/report/read/profile.h"

/* Of the workers' lives. A few samples may fall on the end of a thread. */
static const double NOTABLE_SHARE = 0.03, NOTABLE_SECONDS = 0.03;

/* Where an idle worker spins, yields, reads the clock or is measured. */
static bool is_for_waiting(const char *path)
{
    static const char *const names[] = {"libgomp", "libomp",     "libiomp", "libc.so",  "libc-",
                                        "ld-",     "libpthread", "[vdso",   "libperfrt"};
    const char *file = path_file_name(path);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strncmp(file, names[i], strlen(names[i])))
            return true;
    return !file[0] || strstr(file, "vdso");
}

static bool is_at_work(const struct process_profile *file, uint32_t node)
{
    return node < NODE_CUT &&
           !is_for_waiting(file->strings +
                           file->objects[profile_function_at(file, node)->object].path);
}

static double sampled_outside(const struct process *process)
{
    const struct process_profile file = profile_read(process);
    SCOPED uint32_t *positions = profile_thread_positions(&file, process);
    double seconds = 0;
    for (uint32_t i = 0; i < file.header.counts; i++) {
        const struct profile_count *count = &file.counts[i];
        const uint32_t position = positions[count->thread];
        if (!count->region && position != PROFILE_NONE &&
            process->threads[position].kind == THREAD_OPENMP && is_at_work(&file, count->node))
            seconds += (double)count->weight_ns / 1e9;
    }
    return seconds;
}

bool workers_did_unseen_work(const struct process *process, const struct process_teams *teams)
{
    double lived = 0, most = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        if (thread->kind != THREAD_OPENMP)
            continue;
        lived += fmax(0, thread->time);
        most += fmin(teams->threads[t].idle.number,
                     fmax(0, thread_known_cpu_time(process, thread).number));
    }
    const double notable = fmax(NOTABLE_SECONDS, NOTABLE_SHARE * lived);
    return most > notable && sampled_outside(process) > notable;
}

static bool is_within_a_fork(const struct process_profile *file, uint32_t node)
{
    for (; node < NODE_CUT; node = file->nodes[node].parent) {
        struct span name = span_of(file->strings + profile_function_at(file, node)->name);
        if (span_skip(&name, "GOMP_parallel") || span_is(name, "__kmpc_fork_call"))
            return true;
    }
    return false;
}

/* Seconds for which masters worked in constructs that have no region. */
static double sampled_in_unseen_teams(const struct process *process)
{
    const struct process_profile file = profile_read(process);
    SCOPED uint32_t *positions = profile_thread_positions(&file, process);
    double seconds = 0;
    for (uint32_t i = 0; i < file.header.counts; i++) {
        const struct profile_count *count = &file.counts[i];
        const uint32_t position = positions[count->thread];
        if (position != PROFILE_NONE && is_at_work(&file, count->node) &&
            profile_is_outside(process, &process->threads[position], count->region,
                               1 << REGION_OPENMP | 1 << REGION_OPENMP_TASKS) &&
            is_within_a_fork(&file, count->node))
            seconds += (double)count->weight_ns / 1e9;
    }
    return seconds;
}

/* A runtime whose forks pass no hook starts its threads unseen too. Others' samples are not read.
 */
static void find_reason(const struct process *process, void *result)
{
    const char *reason = tally_of(&process->tallies, TALLY_OPENMP_UNSEEN, NULL).excuse.reason;
    bool has_strangers = false;
    for (uint32_t t = 0; t < process->thread_count; t++)
        has_strangers |= process->threads[t].found;
    if (!reason && has_strangers && process_regions_chosen(process).openmp &&
        sampled_in_unseen_teams(process) > NOTABLE_SECONDS)
        reason = "samples show teams that started unseen, as in a library that dlmopen has loaded";
    *(const char **)result = reason;
}

const char *why_constructs_are_unseen(const struct process *process)
{
    return *(const char *const *)process_derived(process, sizeof(const char *), find_reason);
}
