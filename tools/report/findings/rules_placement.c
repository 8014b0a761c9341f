/* Findings about where threads ran. */
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/findings/rules.h"

enum { NAMED_THREADS = 4 };

/* This much of each end of a life is ignored: a thread that takes over from another is no rival. */
static const double LIFE_MARGIN = 0.1;
static const double IDLE_SHARE = 0.02, LEAST_WORK_SECONDS = 0.1;

struct life_edge {
    double time;
    int32_t change;
};

static double inner_start(const struct busy_thread *thread)
{
    return thread->start + LIFE_MARGIN * (thread->end - thread->start);
}

static double inner_end(const struct busy_thread *thread)
{
    return thread->end - LIFE_MARGIN * (thread->end - thread->start);
}

static int compare_edges(const void *left, const void *right)
{
    const struct life_edge *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->change - b->change;
}

/* The most threads that lived at one moment, and that moment. */
static uint32_t most_at_once(const struct cpu_crowd *crowd, double *moment)
{
    const size_t count = 2 * (size_t)crowd->count;
    struct life_edge *edges = new_array(count, sizeof *edges);
    for (size_t t = 0; t < crowd->count; t++) {
        edges[2 * t] = (struct life_edge){inner_start(&crowd->threads[t]), 1};
        edges[2 * t + 1] = (struct life_edge){inner_end(&crowd->threads[t]), -1};
    }
    qsort(edges, count, sizeof *edges, compare_edges);
    int32_t alive = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        alive += edges[i].change;
        if (alive > most) {
            most = alive;
            *moment = edges[i].time;
        }
    }
    free(edges);
    return (uint32_t)most;
}

static char *names_at(const struct host_load *host, const struct cpu_crowd *crowd, double moment)
{
    struct builder text;
    FILE *out = builder_start(&text);
    uint32_t alive = 0;
    for (uint32_t t = 0; t < crowd->count; t++) {
        const struct busy_thread *thread = &crowd->threads[t];
        if (moment < inner_start(thread) || moment >= inner_end(thread) || ++alive > NAMED_THREADS)
            continue;
        fputs(alive > 1 ? ", " : "", out);
        if (thread->rank >= 0)
            fprintf(out, "rank %d ", thread->rank);
        else if (host->processes > 1)
            fprintf(out, "pid %d ", thread->pid);
        fprintf(out, "thread %u", thread->index);
    }
    if (alive > NAMED_THREADS)
        fprintf(out, " and %u more", alive - NAMED_THREADS);
    return builder_finish(&text);
}

static char *cpus_on_host(const struct cpuset *cpus, const struct host_load *host)
{
    SCOPED_STRING list = cpus_text(cpus);
    return new_string("CPU%s %s of %s", cpuset_count(cpus) == 1 ? "" : "s", list, host->name);
}

void rule_shared_cpu(struct findings *findings, const struct host_load *host)
{
    for (uint32_t c = 0; c < host->crowd_count; c++) {
        const struct cpu_crowd *crowd = &host->crowds[c];
        double moment = 0;
        const uint32_t rivals = most_at_once(crowd, &moment);
        if (!crowd->cpus || rivals <= cpuset_count(crowd->cpus))
            continue;
        SCOPED_STRING where = cpus_on_host(crowd->cpus, host);
        SCOPED_STRING names = names_at(host, crowd, moment);
        *APPEND(findings->items, findings->count) = (struct finding){
            .rule = "shared-cpu",
            .host = host->name,
            .text = new_string("%u busy threads shared %s: %s", rivals, where, names),
            .remedy = "list a CPU for each busy thread, or start fewer; check any skip mask and "
                      "the launcher's binding",
            .cpus = *crowd->cpus,
        };
    }
}

void rule_idle_cpu(struct findings *findings, const struct host_load *host)
{
    if (host->busiest_thread < LEAST_WORK_SECONDS)
        return;
    struct cpuset idle = {0};
    for (uint32_t cpu = 0; cpu < host->cpu_count; cpu++)
        if (cpuset_has(&host->listed, cpu) &&
            host->most_used[cpu] < IDLE_SHARE * host->busiest_thread)
            cpuset_add(&idle, cpu);
    if (!cpuset_count(&idle))
        return;
    SCOPED_STRING where = cpus_on_host(&idle, host);
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "idle-cpu",
        .host = host->name,
        .text = new_string("%s stayed idle, though listed", where),
        .remedy = "start a thread for each listed CPU, or list fewer; with a skip mask, skip the "
                  "threads that only wait",
        .cpus = idle,
    };
}
