#include "tools/report/reduce/run_size.h"

#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/reduce/constructs.h"
#include "tools/report/reduce/lives.h"

/* Of the busiest one's CPU time: less is housekeeping. */
static const double NOTABLE_SHARE = 0.1;
/* Of its own life: one that could run for less has mostly slept. */
static const double ACTIVE_SHARE = 0.25;

/* A thread or a process. */
struct size_worker {
    struct life life;
    double seconds, cpu_time;
    double runnable; /* with its waiting for a CPU, so that a busy machine changes nothing */
};

static double known(double seconds)
{
    return fmax(seconds, 0);
}

static double start_of(const struct size_worker *worker)
{
    return (worker->life.start + worker->life.end - worker->seconds) / 2;
}

static int earliest_first(const void *left, const void *right)
{
    return ORDER(start_of(left), start_of(right));
}

/* Whoever starts the others may only prepare their work, and then wait for them. */
static bool first_works_alongside(const struct size_worker *workers, uint32_t count)
{
    double alone = workers->seconds, from = start_of(workers), most = 0;
    const double end = from + workers->seconds;
    for (const struct size_worker *other = workers + 1; other < workers + count; other++) {
        const double until = fmin(start_of(other) + other->seconds, end);
        alone -= known(until - fmax(from, start_of(other)));
        from = fmax(from, until);
        most = fmax(most, other->runnable);
    }
    return workers->runnable - alone >= ACTIVE_SHARE * most;
}

static bool is_active(const struct size_worker *worker)
{
    return worker->runnable >= ACTIVE_SHARE * worker->seconds;
}

/* Moves them to the front, and counts them. Brief ones count if they are notable together. */
static uint32_t keep_working(struct size_worker *workers, uint32_t count)
{
    double notable = 0, brief = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        notable = fmax(notable, NOTABLE_SHARE * workers[i].cpu_time);
    for (uint32_t i = 0; i < count; i++)
        if (workers[i].cpu_time < notable && is_active(&workers[i]))
            brief += workers[i].cpu_time;
    for (uint32_t i = 0; i < count; i++)
        if (workers[i].cpu_time >= notable || (brief >= notable && is_active(&workers[i])))
            workers[kept++] = workers[i];
    return kept;
}

static double working_at_once(struct size_worker *workers, uint32_t count)
{
    count = keep_working(workers, count);
    if (!count)
        return 1;
    qsort(workers, count, sizeof *workers, earliest_first);
    const double first = workers->life.weight;
    if (!first_works_alongside(workers, count))
        workers->life.weight = 0;
    return fmax(first, lives_peak(workers, count, sizeof *workers, &(double){0}));
}

/* Of summed threads, only the mean number alive is known. */
static struct size_worker worker_of(const struct process *process, const struct thread *thread)
{
    const double whole = known(process->known_time.number), start = known(thread->start);
    const double time = known(thread->known_time.number);
    const double seconds = thread->folded ? known(whole - start) : time;
    const double weight = thread->folded && seconds > 0 ? fmax(round(time / seconds), 1) : 1;
    const double cpu_time = known(thread_known_cpu_time(process, thread).number);
    return (struct size_worker){life_in(process, start, seconds, weight), seconds,
                                cpu_time / weight,
                                (cpu_time + known(thread->waited.number)) / weight};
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
static bool may_work(const struct thread *thread)
{
    return thread->kind == THREAD_POOL
               ? thread->user_time.number > 2 * thread->kernel_time.number
               : thread->kind != THREAD_MPI && thread->kind != THREAD_HELPER;
}

static struct size_worker process_as_worker(const struct process *process)
{
    SCOPED struct size_worker *threads = new_array(process->thread_count, sizeof *threads);
    struct size_worker whole = {.seconds = known(process->known_time.number)};
    uint32_t count = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        if (!may_work(&process->threads[t]))
            continue;
        const struct size_worker thread = threads[count++] =
            worker_of(process, &process->threads[t]);
        whole.cpu_time += thread.cpu_time * thread.life.weight;
        whole.runnable = fmax(whole.runnable, thread.runnable);
    }
    const double team = largest_team(process);
    whole.life =
        life_in(process, 0, whole.seconds, team > 1 ? team : working_at_once(threads, count));
    return whole;
}

void run_size_finish(struct run_size *size)
{
    if (!size->worker_count)
        return;
    const uint32_t threads = (uint32_t)working_at_once(size->workers, size->worker_count);
    size->threads = threads > size->threads ? threads : size->threads;
    size->cpus += threads;
    release(size->workers);
    size->workers = NULL;
    size->worker_count = 0;
}

void run_size_add(struct run_size *size, const struct process *process)
{
    const struct record_header *header = &process->header;
    if (size->worker_count && header->rank != size->rank) {
        run_size_finish(size);
        if (size->rank < 0) /* those were the launcher, and the script around it */
            *size = (struct run_size){0};
    }
    size->rank = header->rank;
    size->ranks = (uint32_t)fmax(fmax(size->ranks, 1),
                                 header->rank < 0 ? 1 : fmax(header->ranks, header->rank + 1.0));
    *APPEND(size->workers, size->worker_count) = process_as_worker(process);
}
