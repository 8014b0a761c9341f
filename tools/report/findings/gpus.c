/* The GPUs that each rank could see, and the finding about CPUs that are far from them. */
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"

/* Nothing is far from a GPU whose place is unknown. */
static bool is_far(const char *near_text, const struct cpuset *cpus)
{
    struct span rest = span_of(near_text);
    for (struct span range; span_next(&rest, ',', &range);) {
        uint64_t first, last;
        if (!span_next_number(&range, '-', 10, &first))
            return false;
        if (!span_to_number(range, 10, &last))
            last = first;
        for (uint64_t cpu = first; cpu <= last && cpu < CPUSET_MAX_CPUS; cpu++)
            if (cpuset_has(cpus, (uint32_t)cpu))
                return false;
    }
    return near_text[0] && cpuset_count(cpus);
}

static bool has_asked_for_near(const struct process *process)
{
    for (uint32_t i = 0; i < process->settings.count; i++) {
        struct span text = span_of(process->settings.items[i]);
        if (span_skip(&text, "PERFRT_GPUS=") && span_is(span_trim(text), "near"))
            return true;
    }
    return false;
}

void gpu_uses_add(struct gpu_uses *all, const struct process *process)
{
    struct gpu_use *use = all->count ? &all->items[all->count - 1] : NULL;
    const int32_t rank = process->header.rank;
    if (!process->gpus.numbers && use && use->replaced && use->rank == rank &&
        use->pid == process->header.pid)
        all->count--; /* the wrapper has left its program none, or unknown ones */
    if (!process->gpus.numbers || !process->host)
        return;
    struct cpuset cpus = {0};
    double cpu_time = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        thread_add_cpus(&process->threads[t], &cpus);
        cpu_time += fmax(0, thread_known_cpu_time(process, &process->threads[t]).number);
    }
    /* A wrapper script stands for its rank only until the program is seen. */
    if (!use || use->rank != rank || (rank < 0 && strcmp(use->numbers, process->gpus.numbers) != 0))
        use = APPEND(all->items, all->count);
    else if (process->state == PROCESS_REPLACED || (!use->replaced && cpu_time < use->cpu_time))
        return;
    *use = (struct gpu_use){
        .rank = rank,
        .pid = process->header.pid,
        .who = process_name(process, ""),
        .host = new_string("%s", process->host),
        .numbers = new_string("%s", process->gpus.numbers),
        .addresses = new_string("%s", process->gpus.addresses),
        .near = new_string("%s", process->gpus.near),
        .cpus = cpus_text(&cpus),
        .cpu_time = cpu_time,
        .replaced = process->state == PROCESS_REPLACED,
        .asked_for_near = has_asked_for_near(process),
        .is_far = !strchr(process->gpus.numbers, ',') && is_far(process->gpus.near, &cpus),
    };
}

void rule_far_gpu(struct findings *findings)
{
    const struct gpu_use *first = NULL;
    struct rank_ranges ranks = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < findings->gpu_uses.count; i++) {
        const struct gpu_use *use = &findings->gpu_uses.items[i];
        if (!use->is_far)
            continue;
        first = count++ ? first : use;
        if (ranks.count && ranks.items[ranks.count - 1].last == use->rank - 1)
            ranks.items[ranks.count - 1].last++;
        else if (use->rank >= 0)
            *APPEND(ranks.items, ranks.count) = (struct rank_range){use->rank, use->rank};
    }
    if (!first)
        return;
    SCOPED_STRING others = new_string("; likewise %u more", count - 1);
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "far-gpu",
        .host = first->host,
        .text = new_string("%s ran on CPUs %s of %s, far from its GPU G%s, which is near CPUs %s%s",
                           first->who, first->cpus, first->host, first->numbers, first->near,
                           count > 1 ? others : ""),
        .remedy =
            first->asked_for_near
                ? "leave the CPUs to perfrt, without -c or a binding by the launcher or a wrapper, "
                  "or ask the batch system for CPUs near the GPU"
                : "use --gpus near without the launcher's binding, or ask the batch system for "
                  "CPUs near the GPU",
        .ranks = ranks,
    };
}
