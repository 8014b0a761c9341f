#include "tools/report/reduce/unseen_work.h"

#include <string.h>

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

static double sampled_outside(const struct process *process)
{
    const struct process_profile file = profile_read(process);
    SCOPED uint32_t *positions = profile_thread_positions(&file, process);
    double seconds = 0;
    for (uint32_t i = 0; i < file.header.counts; i++) {
        const struct profile_count *count = &file.counts[i];
        const uint32_t position = positions[count->thread];
        if (count->region || count->node >= NODE_CUT || position == PROFILE_NONE ||
            process->threads[position].kind != THREAD_OPENMP)
            continue;
        const uint32_t function = file.places[file.nodes[count->node].place].function;
        if (!is_for_waiting(file.strings + file.objects[file.functions[function].object].path))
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
