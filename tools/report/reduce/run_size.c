#include "tools/report/reduce/run_size.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/read/choice.h"
#include "tools/report/reduce/constructs.h"
#include "tools/report/reduce/workers.h"

/* The short commands of one program and rank. */
struct size_sum {
    int32_t rank;
    uint32_t commands, kind;
    struct life life; /* of its forked workers; the weight is 0 without any */
    double seconds, sum_seconds;
    double least_at_once, cpu_time; /* of all its commands, if none is a forked worker */
};

static double known(double seconds)
{
    return fmax(seconds, 0);
}

static void add_jobs(struct keyset *names, struct size_worker *worker,
                     const struct process *process, const struct thread *thread)
{
    const double start = (double)process->header.start_unix_ns / 1e9;
    for (uint32_t r = 0; r < thread->region_count && worker->job_count < WORKER_JOBS; r++) {
        const struct region *region = &thread->regions[r];
        if (region->kind == REGION_MARKER && region->self_time > worker->seconds / WORKER_JOBS)
            worker->jobs[worker->job_count++] =
                (struct worker_job){keyset_add(names, 0, region->name), start + region->not_before,
                                    start + region->not_after};
    }
}

/* Of summed threads, only the mean number alive is known. */
static struct size_worker worker_of(const struct process *process, const struct thread *thread)
{
    const double whole = known(process->known_time.number), start = known(thread->start);
    const double time = known(thread->known_time.number);
    const double seconds = thread->folded ? known(whole - start) : time;
    const double weight = thread->folded && seconds > 0 ? fmax(round(time / seconds), 1) : 1;
    const double cpu_time = known(thread_known_cpu_time(process, thread).number);
    struct size_worker worker = {.life = life_in(process, start, seconds, weight),
                                 .seconds = seconds,
                                 .cpu_time = cpu_time / weight,
                                 .runnable = (cpu_time + known(thread->waited.number)) / weight,
                                 .lacks_waiting = isnan(thread->waited.number),
                                 .summed = thread->folded ? thread->threads : 0,
                                 .is_guess = thread->folded && thread->threads > 1,
                                 .id = thread->kind != THREAD_MAIN}; /* all are main's children */
    return worker;
}

static double largest_team(const struct process *process)
{
    const struct process_teams teams = process_teams_of(process);
    SCOPED uint32_t *members = new_array(teams.count, sizeof *members);
    double largest = 0;
    for (uint32_t t = 0; teams.count && t < process->thread_count; t++)
        for (uint32_t m = 0; m < teams.threads[t].count; m++)
            members[teams.threads[t].accounts[m]] += process->threads[t].threads;
    /* Members come and go with nested teams, and with teams that change their size. */
    SCOPED struct life *lives = new_array(process->thread_count, sizeof *lives);
    uint32_t count = 0;
    for (uint32_t t = 0; teams.count && t < process->thread_count; t++)
        if (process->threads[t].kind == THREAD_OPENMP && teams.threads[t].count)
            lives[count++] = worker_of(process, &process->threads[t]).life;
    for (uint32_t a = 0; a < teams.count; a++)
        largest = fmax(largest, members[a]);
    return fmin(largest, 1 + lives_peak(lives, count, sizeof *lives, &(double){0}));
}

/* A library's pool spins for a while before it sleeps, mostly in sched_yield(). */
static bool may_work(const struct thread *thread, const struct size_worker *worker)
{
    return worker->may_be_idle ? thread->user_time.number > 2 * thread->kernel_time.number
                               : thread->kind != THREAD_MPI && thread->kind != THREAD_HELPER;
}

static struct size_worker process_as_worker(struct run_size *size, const struct process *process)
{
    SCOPED struct size_worker *threads = new_array(process->thread_count, sizeof *threads);
    struct size_worker whole = {.seconds = known(process->known_time.number),
                                .id = process->header.pid,
                                .parent = process->header.parent_pid,
                                .kind = keyset_add(&size->names, 0, process_program(process))->id};
    uint32_t count = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        struct size_worker worker = worker_of(process, thread);
        add_jobs(&size->names, &worker, process, thread);
        worker.may_be_idle = thread->kind == THREAD_POOL && !worker.job_count;
        size->candidates += thread->kind == THREAD_MPI ? 0 : thread->threads;
        if (!may_work(thread, &worker))
            continue;
        worker.leads_team = process->has_openmp_threads;
        threads[count++] = worker;
        whole.cpu_time += worker.cpu_time * worker.life.weight;
        whole.runnable = fmax(whole.runnable, worker.runnable);
        if (thread->kind == THREAD_MAIN)
            add_jobs(&size->names, &whole, process, thread);
        else
            whole.crew_seconds = fmax(whole.crew_seconds, worker.seconds);
    }
    const double team = largest_team(process);
    const struct worker_count working =
        team > 1 ? (struct worker_count){.number = team} : workers_at_once(threads, count);
    size->has_team |= team > 1;
    whole.crew_sleeps = working.is_of_sleepers;
    whole.is_guess = working.is_guess;
    whole.life = life_in(process, 0, whole.seconds, working.number);
    return whole;
}

static double seconds_in(const struct process *process, const struct thread *row, const char *name)
{
    return known(tally_of(&row->tallies, name, NULL).number) / process->header.ticks_per_second;
}

/* Their mean number, rounded up. The span is known only roughly, so a little more is no more. */
static double least_at_once(const struct process *sums, const struct thread *row)
{
    static const double SLACK = 0.1;
    const double span = ticks_to_seconds(sums, sums->header.end_ticks) -
                        ticks_to_seconds(sums, sums->header.start_ticks);
    return span > 0 ? fmin(ceil(known(row->known_time.number) / span - SLACK), row->threads) : 0;
}

/* Forked workers that only sleep are short commands, of which only sums are known. A shell's forks
 * do its own work. */
void run_size_add_short_commands(void *context, struct process *process)
{
    struct run_size *size = context;
    const double start = ticks_to_seconds(process, process->header.start_ticks);
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *row = &process->threads[t];
        if (!row->origin || pattern_matches("sh,?sh,bash,dash,tcsh,fish", row->origin))
            continue;
        const double at_once = known(tally_of(&row->tallies, "workers.at_once", NULL).number);
        const double from = seconds_in(process, row, "workers.from_ticks") - start;
        const double seconds = seconds_in(process, row, "workers.longest_ticks");
        *APPEND(size->sums, size->sum_count) =
            (struct size_sum){.rank = process->header.rank,
                              .commands = row->threads,
                              .kind = keyset_add(&size->names, 0, row->origin)->id,
                              .life = life_in(process, from, seconds, fmin(at_once, row->threads)),
                              .seconds = seconds,
                              .sum_seconds = seconds_in(process, row, "workers.total_ticks"),
                              .least_at_once = at_once > 0 ? 0 : least_at_once(process, row),
                              .cpu_time = known(thread_known_cpu_time(process, row).number)};
    }
}

/* Returns how many commands must have run at once, of programs that outweigh each process. */
static double take_sums_of_rank(struct run_size *size)
{
    double recorded = 0, at_once = 0;
    for (uint32_t i = 0; i < size->worker_count; i++)
        recorded = fmax(recorded, size->workers[i].cpu_time);
    for (; size->sums_taken < size->sum_count && size->sums[size->sums_taken].rank <= size->rank;
         size->sums_taken++) {
        const struct size_sum *sum = &size->sums[size->sums_taken];
        if (sum->rank != size->rank)
            continue;
        size->candidates += sum->commands;
        if (sum->cpu_time > recorded)
            at_once = fmax(at_once, sum->least_at_once);
        if (sum->life.weight >= 1)
            workers_add_forks(&size->workers, &size->worker_count,
                              &(struct size_worker){.life = sum->life,
                                                    .seconds = sum->seconds,
                                                    .sum_seconds = sum->sum_seconds,
                                                    .id = -1,
                                                    .kind = sum->kind});
    }
    return at_once;
}

struct run_size run_size_start(const struct catalog_run *run)
{
    const char *tag = catalog_run_tag(run, "threads");
    char *end = NULL;
    const unsigned long tagged = tag ? strtoul(tag, &end, 10) : 0;
    return (struct run_size){.tagged = tag && !*end && tagged <= UINT32_MAX ? (uint32_t)tagged : 0};
}

void run_size_finish(struct run_size *size)
{
    if (!size->worker_count)
        return;
    const double commands = take_sums_of_rank(size);
    uint32_t threads = size->tagged;
    if (!threads || threads > size->candidates || size->has_team) {
        const struct worker_count working = workers_at_once(size->workers, size->worker_count);
        threads = (uint32_t)(size->has_team ? working.number : fmax(working.number, commands));
        size->is_guess |= !size->has_team && (working.is_guess || commands > 1);
    }
    release(size->workers);
    size->workers = NULL;
    size->worker_count = 0;
    size->candidates = 0;
    size->has_team = false;
    size->threads = threads > size->threads ? threads : size->threads;
    size->cpus += threads;
}

/* Beside a pool, Python starts an interpreter that only cleans up after it. */
static bool is_resource_tracker(const struct process *process)
{
    for (uint32_t i = 0; i < process->command.count; i++)
        if (strstr(process->command.items[i], "from multiprocessing.resource_tracker import main"))
            return true;
    return false;
}

void run_size_add(struct run_size *size, const struct process *process)
{
    const struct record_header *header = &process->header;
    if (size->worker_count && header->rank != size->rank) {
        run_size_finish(size);
        if (size->rank < 0) { /* those were the launcher, and the script around it */
            size->cpus = size->threads = 0;
            size->is_guess = false;
        }
    }
    size->rank = header->rank;
    size->ranks = (uint32_t)fmax(fmax(size->ranks, 1),
                                 header->rank < 0 ? 1 : fmax(header->ranks, header->rank + 1.0));
    if (!size->worker_count || !is_resource_tracker(process))
        *APPEND(size->workers, size->worker_count) = process_as_worker(size, process);
}
