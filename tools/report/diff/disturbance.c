#include "tools/report/diff/disturbance.h"

#include <stdlib.h>

#include "tools/lib/memory.h"

enum { MOMENTS = 1000 };
static const double STRAY_SHARE = 0.02; /* of a run */
static const double SECONDS_TO_SWAP_IN = 1e-3, LEAST_SHARE_AT_WORK = 0.02;

struct runner {
    double start, end;
    float running, waiting, swapping; /* shares of its life */
    uint32_t crowd, cpus;             /* a crowd is the threads with the same CPUs of one host */
};

struct runners {
    struct keyset crowds;
    struct runner *items;
    uint32_t count;
};

/* At most. Without swap, major faults are the program's own reading of files. */
static double seconds_swapping(const struct process *process, const struct thread *thread)
{
    if (!(tally_of(&process->tallies, "memory.swapped_bytes", NULL).number > 0) ||
        thread_cpu_time(process, thread) < LEAST_SHARE_AT_WORK * thread->time)
        return 0;
    const double faults = tally_of(&process->tallies, "memory.major_faults", NULL).number;
    return fmin(fmax(faults, 0) * SECONDS_TO_SWAP_IN, fmax(thread->blocked_time.number, 0));
}

static void add_runners(void *context, struct process *process)
{
    struct runners *runners = context;
    for (uint32_t t = 0; t < process->thread_count && !process_is_short_commands(process); t++) {
        const struct thread *thread = &process->threads[t];
        const double cpu_time = thread_cpu_time(process, thread);
        if (thread->folded || !(thread->time > 0) || isnan(cpu_time))
            continue;
        SCOPED_STRING cpus = thread_cpus_text(thread);
        const struct key *crowd =
            keyset_add_text(&runners->crowds, "%s %s", process->host ? process->host : "", cpus);
        const double start = (double)process->header.start_unix_ns / 1e9 + thread->start;
        *APPEND(runners->items, runners->count) =
            (struct runner){start,
                            start + thread->time,
                            (float)(cpu_time / thread->time),
                            (float)(fmax(thread->waited.number, 0) / thread->time),
                            (float)(seconds_swapping(process, thread) / thread->time),
                            crowd->id,
                            thread->cpu_count ? thread->cpu_count : UINT32_MAX};
    }
}

static int by_crowd_and_busiest_first(const void *left, const void *right)
{
    const struct runner *a = left, *b = right;
    return a->crowd != b->crowd ? ORDER(a->crowd, b->crowd) : ORDER(b->running, a->running);
}

/* What threads that share CPUs fairly wait in all, while each runs for a second. */
static double waiting_among(double threads, double cpus)
{
    return threads * fmax(threads / cpus - 1, 0);
}

/* The largest share of its time that a thread then waited, without what its crowd explains. */
static double share_lost_at(const struct runners *runners, double moment)
{
    double lost = 0, swapping = 0;
    for (uint32_t i = 0; i < runners->count;) {
        double threads = 0, waiting = 0, most = 0, own = 0;
        for (const uint32_t crowd = runners->items[i].crowd;
             i < runners->count && runners->items[i].crowd == crowd; i++) {
            const struct runner *runner = &runners->items[i];
            if (moment < runner->start || moment >= runner->end)
                continue;
            /* Whenever it runs, so do the busier ones. */
            own += runner->running * (waiting_among(threads + 1, runner->cpus) -
                                      waiting_among(threads, runner->cpus));
            threads++;
            swapping = fmax(swapping, runner->swapping);
            waiting += runner->waiting;
            most = fmax(most, runner->waiting);
        }
        if (waiting > own)
            lost = fmax(lost, most * (1 - own / waiting));
    }
    return fmin(lost + swapping, 1);
}

double disturbance_of(const struct report *report)
{
    struct runners runners = {0};
    catalog_read(report->catalog, report->run, add_runners, &runners);
    if (!runners.count)
        return 0;
    qsort(runners.items, runners.count, sizeof *runners.items, by_crowd_and_busiest_first);
    double start = INFINITY, end = 0, shares = 0;
    for (uint32_t i = 0; i < runners.count; i++) {
        start = fmin(start, runners.items[i].start);
        end = fmax(end, runners.items[i].end);
    }
    const double step = (end - start) / MOMENTS;
    for (uint32_t m = 0; m < MOMENTS; m++)
        shares += share_lost_at(&runners, start + (m + 0.5) * step);
    return shares * step;
}

double seconds_stolen(const struct overview *overview)
{
    const struct account *account = &overview->account;
    const double share = tally_of(&account->observed, "host.stolen_ppm", NULL).number / 1e6;
    return share > 0 ? fmin(share, 1) * fmin(account->time.number, account->cpu_time.number) : 0;
}

/* Of the region's time; NAN if the run has not counted CPU time. */
static double share_off_cpu(const struct overview *overview, const struct call_path *path,
                            double time)
{
    struct measure clock;
    if (path->kind == REGION_PROCESS_WIDE || !measure_find(&clock, overview, false, "task-clock") ||
        isnan(measure_of(&clock, overview, path).number))
        return NAN;
    const struct total *counts = &path->counts.by_event[clock.index];
    const bool adds_up = time > path->time.max; /* of threads that follow one another */
    return 1 - (adds_up ? counts->sum.number / path->time.sum.number : counts->max / time) / 1e9;
}

static double share_lost(const struct overview *overview, const struct call_path *path, double time,
                         struct disturbance disturbance)
{
    const double of_run = disturbance.seconds / overview->account.time.number;
    if (!path)
        return of_run;
    const double off_cpu = share_off_cpu(overview, path, time);
    const bool is_even = disturbance.in_series && (isnan(off_cpu) || of_run < STRAY_SHARE);
    return fmin(is_even ? of_run : disturbance.seconds / time, off_cpu);
}

double undisturbed(double value, const struct measure *measure, const struct overview *overview,
                   const struct call_path *path, struct disturbance disturbance)
{
    if (!(disturbance.seconds > 0))
        return value;
    const double time = measure_of(&(struct measure){.kind = MEASURE_TIME}, overview, path).number;
    if (!(time > 0))
        return value;
    const double left = 1 - fmin(fmax(share_lost(overview, path, time, disturbance), 0), 0.999);
    if (measure->kind == MEASURE_TIME || measure->kind == MEASURE_SELF)
        return value * left;
    if (measure->kind != MEASURE_METRIC || measure->socket_wide)
        return value;
    const struct metric *metric = &overview->metrics.items[measure->index];
    const struct totals *counts = path ? call_path_finished_counts(path) : &overview->all.counts;
    const double factor = metric_of_totals(&overview->metrics, metric, counts, time * left).number /
                          metric_of_totals(&overview->metrics, metric, counts, time).number;
    return isfinite(factor) ? value * factor : value;
}
