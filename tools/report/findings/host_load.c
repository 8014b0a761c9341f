#include "tools/report/findings/host_load.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "tools/lib/memory.h"

/* The share is low because each of many threads on one CPU gets little of it. */
static const double BUSY_SECONDS = 0.02, BUSY_SHARE = 0.02;

static void add_listed_cpus(const struct process *process, struct cpuset *cpus)
{
    struct span rest = span_of(process->cpu_list), item;
    uint64_t cpu;
    while (span_next(&rest, ',', &item))
        if (span_to_number(item, 10, &cpu) && cpu < CPUSET_MAX_CPUS)
            cpuset_add(cpus, (uint32_t)cpu);
}

static void add_use(struct host_load *host, uint32_t cpu, double seconds)
{
    if (cpu >= CPUSET_MAX_CPUS)
        return;
    while (host->cpu_count <= cpu)
        (void)APPEND(host->most_used, host->cpu_count);
    host->most_used[cpu] += seconds;
}

static void add_if_busy(struct host_load *host, const struct process *process,
                        const struct thread *thread, double cpu_time)
{
    if (!(cpu_time >= BUSY_SECONDS && cpu_time >= BUSY_SHARE * thread->time))
        return;
    host->busiest_thread = fmax(host->busiest_thread, cpu_time);
    if (thread->cpu_count > 1 && !process->cpu_list)
        return;
    SCOPED_STRING name = thread_cpus_text(thread);
    const struct key *key = keyset_add(&host->crowd_names, 0, name);
    if (key->uses == 1)
        (void)APPEND(host->crowds, host->crowd_count);
    struct cpu_crowd *crowd = &host->crowds[key->id];
    if (key->uses == 2) {
        crowd->cpus = new_array(1, sizeof *crowd->cpus);
        thread_add_cpus(thread, crowd->cpus);
    }
    const double start = (double)process->header.start_unix_ns / 1e9 + thread->start;
    *APPEND(crowd->threads, crowd->count) = (struct busy_thread){
        start, start + thread->time, thread->index, process->header.rank, process->header.pid};
}

void host_loads_add(struct host_loads *loads, const struct process *process)
{
    if (!process->host)
        return;
    const struct key *key = keyset_add(&loads->names, 0, process->host);
    if (key->uses == 1)
        APPEND(loads->hosts, loads->count)->name = key->text;
    struct host_load *host = &loads->hosts[key->id];
    host->processes++;

    /* Time that was spent anywhere on the list. */
    double anywhere = process->header.dropped_threads || process->header.unsaved_bytes ? NAN : 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const double cpu_time = thread_cpu_time(process, thread);
        const double most = isnan(cpu_time) ? thread->time : cpu_time;
        if (thread->folded || !thread->cpu_count || thread->reason == REASON_GAVE_WAY) {
            anywhere += most;
            continue;
        }
        for (uint32_t i = 0; i < thread->cpu_count; i++)
            add_use(host, thread->cpus[i], most);
        add_if_busy(host, process, thread, cpu_time);
    }

    struct cpuset listed = {0};
    add_listed_cpus(process, &listed);
    for (uint32_t cpu = 0, left = cpuset_count(&listed); left; cpu++) {
        if (cpuset_has(&listed, cpu)) {
            cpuset_add(&host->listed, cpu);
            add_use(host, cpu, anywhere);
            left--;
        }
    }
}

void host_loads_free(struct host_loads *loads)
{
    for (uint32_t h = 0; h < loads->count; h++) {
        struct host_load *host = &loads->hosts[h];
        for (uint32_t c = 0; c < host->crowd_count; c++) {
            free(host->crowds[c].cpus);
            free(host->crowds[c].threads);
        }
        free(host->crowds);
        free(host->most_used);
        keyset_free(&host->crowd_names);
    }
    free(loads->hosts);
    keyset_free(&loads->names);
}
