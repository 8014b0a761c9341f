#include "tools/report/reduce/workers.h"

#include <stdlib.h>

#include "tools/lib/memory.h"

/* Of the busiest one's CPU time, or of a life: less is housekeeping. */
static const double NOTABLE_SHARE = 0.1;
/* Of its own life: one that could run for less has mostly slept. */
static const double ACTIVE_SHARE = 0.25;
static const double MOST = 0.5;
/* Starting, waking and ending may take as much CPU time. */
static const double LEAST_COMPUTING = 0.005;
/* Loading a program with its libraries may take as much. */
static const double LONGEST_START = 0.05;
/* Starting and joining one thread may take its parent as much. */
static const double STARTING_ONE = 50e-6;
/* Times that differ by less are alike. */
static const double TOLERANCE = 0.1;

static double start_of(const struct size_worker *worker)
{
    return (worker->life.start + worker->life.end - worker->seconds) / 2;
}

static double end_of(const struct size_worker *worker)
{
    return start_of(worker) + worker->seconds;
}

static int earliest_first(const void *left, const void *right)
{
    return ORDER(start_of(left), start_of(right));
}

static int by_kind(const void *left, const void *right)
{
    return ORDER(((const struct size_worker *)left)->kind,
                 ((const struct size_worker *)right)->kind);
}

static bool is_active(const struct size_worker *worker)
{
    return worker->runnable >= ACTIVE_SHARE * worker->seconds;
}

/* A busy machine stretches a start, but not the sleep after it. So where the CPU time may be just a
 * start, waits for a CPU are left out of the life. */
static bool has_computed(const struct size_worker *worker)
{
    const double blocked = worker->seconds - worker->runnable;
    return is_active(worker) && worker->cpu_time >= LEAST_COMPUTING &&
           worker->cpu_time >= fmin(LONGEST_START, ACTIVE_SHARE * (worker->cpu_time + blocked));
}

static bool share_a_job(const struct size_worker *a, const struct size_worker *b)
{
    for (const struct worker_job *x = a->jobs; x < a->jobs + a->job_count; x++)
        for (const struct worker_job *y = b->jobs; y < b->jobs + b->job_count; y++)
            if (x->name == y->name &&
                fmin(x->until, y->until) - fmax(x->from, y->from) > NOTABLE_SHARE * b->seconds)
                return true;
    return false;
}

/* What a worker's children did while it lived. */
struct children {
    double shared;         /* seconds in which any of them lived */
    double busiest;        /* the largest share of its life in which an active one could run */
    double busiest_of_all; /* likewise, with those that mostly slept */
    double cpu_time;       /* of all */
    double equal_share;    /* the CPU time of each of those that computed at once */
    double count;
    bool share_a_job, lack_waiting;
};

/* Those up to `end` started after it, and have been judged. */
static struct children children_of(const struct size_worker *worker, const struct size_worker *end)
{
    struct children children = {0};
    SCOPED struct life *lives = NULL;
    uint32_t computing = 0;
    double from = start_of(worker);
    for (const struct size_worker *child = worker + 1;
         child < end && start_of(child) < end_of(worker); child++) {
        if (child->parent != worker->id)
            continue;
        const double until = fmin(end_of(child), end_of(worker));
        children.shared += fmax(until - fmax(from, start_of(child)), 0);
        from = fmax(from, until);
        children.count += fmax(child->summed, 1);
        children.share_a_job = children.share_a_job || share_a_job(worker, child);
        children.busiest = fmax(children.busiest, child->busiest_child);
        if (child->cpu_time < LEAST_COMPUTING)
            continue;
        const double share = child->runnable / child->seconds;
        children.busiest = fmax(children.busiest, is_active(child) ? share : 0);
        children.busiest_of_all = fmax(children.busiest_of_all, share);
        children.lack_waiting |= child->lacks_waiting;
        children.cpu_time += child->cpu_time;
        if (child->computes) {
            children.equal_share += child->cpu_time;
            *APPEND(lives, computing) = child->life;
        }
    }
    if (computing)
        children.equal_share /= fmax(lives_peak(lives, computing, sizeof *lives, &(double){0}), 1);
    return children;
}

static bool is_about(double value, double other)
{
    return fabs(value - other) <= TOLERANCE * other;
}

/* It could run for at least `runnable` seconds while they lived. Unless that and the busiest one's
 * time are too much for taking turns, nothing proves that they ever worked at once. */
static void judge_by_turns(struct size_worker *worker, const struct children *children,
                           double runnable)
{
    const double both = runnable / children->shared + children->busiest_of_all;
    if (children->cpu_time < ACTIVE_SHARE * worker->cpu_time || both > 1 + TOLERANCE)
        return;
    worker->is_guess = true;
    worker->computes = both < 1 - 2 * TOLERANCE || children->lack_waiting;
}

/* It need not have run while they lived. Having run for all its time alone speaks for preparing,
 * and CPU time like each of theirs for joining in. Both may hold, or neither. */
static void judge_by_share(struct size_worker *worker, const struct children *children,
                           double alone)
{
    if (children->equal_share <= 0 ||
        worker->runnable < ACTIVE_SHARE * children->busiest * children->shared)
        return;
    const bool has_slept = alone - worker->runnable > fmax(TOLERANCE * alone, LONGEST_START);
    const bool has_share = is_about(worker->cpu_time, children->equal_share);
    worker->is_guess |= has_slept || has_share;
    worker->computes = has_slept && has_share;
}

/* Whoever starts others may only prepare their work, and then wait for them. Only its totals are
 * known, so it is judged by what it must have done while they lived. */
static void judge(struct size_worker *worker, const struct size_worker *end, bool is_first)
{
    const struct children children = children_of(worker, end);
    const double shared = children.shared, alone = worker->seconds - shared;
    if (worker->leads_team || children.share_a_job || shared <= MOST * worker->crew_seconds ||
        (!is_first && shared < NOTABLE_SHARE * worker->seconds)) {
        worker->computes = has_computed(worker);
        return;
    }
    const double runnable = worker->runnable - alone;
    const double cpu_time = runnable > 0 ? worker->cpu_time * runnable / worker->runnable : 0;
    /* On a busy machine, one that only polls can run for much of the time. */
    const bool is_notable = worker->cpu_time >= ACTIVE_SHARE * children.equal_share;
    worker->computes =
        is_notable && cpu_time >= LEAST_COMPUTING + children.count * STARTING_ONE &&
        (children.busiest > 0
             ? runnable >= ACTIVE_SHARE * children.busiest * shared
             : runnable >= MOST * shared || worker->cpu_time - alone >= ACTIVE_SHARE * shared);
    if (worker->computes) {
        worker->cpu_time = cpu_time;
        judge_by_turns(worker, &children, runnable);
    } else if (is_notable) {
        judge_by_share(worker, &children, alone);
    }
    worker->waits = !worker->computes;
    if (worker->waits)
        worker->busiest_child = children.busiest;
    else if (worker->crew_sleeps && children.equal_share > 0) /* those only serve the children */
        worker->life.weight = 1;
}

/* Brief ones count if they are notable together. */
static double computing_at_once(const struct size_worker *workers, uint32_t count)
{
    const struct size_worker *const end = workers + count;
    SCOPED struct life *lives = new_array(count, sizeof *lives);
    double notable = 0, brief = 0;
    uint32_t kept = 0;
    for (const struct size_worker *worker = workers; worker < end; worker++)
        if (worker->computes)
            notable = fmax(notable, NOTABLE_SHARE * worker->cpu_time);
    for (const struct size_worker *worker = workers; worker < end; worker++)
        if (!worker->waits && worker->cpu_time < notable && is_active(worker))
            brief += worker->cpu_time;
    for (const struct size_worker *worker = workers; notable > 0 && worker < end; worker++)
        if (!worker->waits &&
            (worker->cpu_time >= notable || (brief >= notable && is_active(worker))))
            lives[kept++] = worker->life;
    return lives_peak(lives, kept, sizeof *lives, &(double){0});
}

/* One that sleeps while others compute is their watchdog or logger. */
static bool sleeps_at_work(const struct size_worker *worker, const struct size_worker *workers,
                           uint32_t count)
{
    if (worker->waits || worker->may_be_idle)
        return false;
    double beside = 0;
    for (const struct size_worker *other = workers;
         other < workers + count && beside <= MOST * worker->seconds; other++)
        if (other->computes)
            beside += fmax(0, fmin(end_of(worker), end_of(other)) -
                                  fmax(start_of(worker), start_of(other)));
    return beside <= MOST * worker->seconds;
}

static double sleeping_at_once(struct size_worker *workers, uint32_t count)
{
    SCOPED struct life *lives = new_array(count, sizeof *lives);
    double longest = 0, most = 0;
    for (uint32_t i = 0; i < count; i++)
        longest = fmax(longest, workers[i].seconds);
    qsort(workers, count, sizeof *workers, by_kind);
    for (uint32_t i = 0; i < count;) {
        uint32_t kept = 0;
        double seconds = 0;
        for (const uint32_t kind = workers[i].kind; i < count && workers[i].kind == kind; i++)
            if (sleeps_at_work(&workers[i], workers, count)) {
                lives[kept++] = workers[i].life;
                seconds +=
                    fmax(workers[i].seconds, workers[i].sum_seconds) * workers[i].life.weight;
            }
        if (seconds >= NOTABLE_SHARE * longest)
            most = fmax(most, lives_peak(lives, kept, sizeof *lives, &(double){0}));
    }
    return most;
}

static bool could_be_parent(const struct size_worker *worker, const struct size_worker *sum,
                            const struct size_worker *workers, uint32_t count)
{
    const double middle = start_of(sum) + sum->seconds / 2;
    if (worker->kind != sum->kind || middle < start_of(worker) || middle > end_of(worker))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (workers[i].id == worker->parent && workers[i].kind == worker->kind)
            return false;
    return true;
}

void workers_add_forks(struct size_worker **workers, uint32_t *count, const struct size_worker *sum)
{
    SCOPED uint32_t *parents = new_array(*count, sizeof *parents);
    uint32_t found = 0;
    for (uint32_t i = 0; i < *count; i++)
        if (could_be_parent(&(*workers)[i], sum, *workers, *count))
            parents[found++] = i;
    if (!found) /* their parent is a short command too */
        *APPEND(*workers, *count) = *sum;
    for (uint32_t i = 0; i < found; i++) {
        struct size_worker *parent = &(*workers)[parents[i]], forks = *sum;
        parent->may_be_idle |= sum->sum_seconds > MOST * parent->crew_seconds;
        forks.parent = parent->id;
        forks.life.weight = floor((sum->life.weight + i) / found);
        *APPEND(*workers, *count) = forks;
    }
}

static bool rests_on_a_guess(const struct size_worker *workers, uint32_t count)
{
    double most = 0;
    for (uint32_t i = 0; i < count; i++)
        most = fmax(most, workers[i].waits ? 0 : workers[i].cpu_time);
    for (uint32_t i = 0; i < count; i++)
        if (workers[i].is_guess && workers[i].cpu_time >= NOTABLE_SHARE * most)
            return true;
    return false;
}

struct worker_count workers_at_once(struct size_worker *workers, uint32_t count)
{
    if (count < 2)
        return (struct worker_count){count ? workers->life.weight : 1, false,
                                     count && workers->is_guess};
    qsort(workers, count, sizeof *workers, earliest_first);
    double computing = 1;
    for (uint32_t i = count; i-- > 0;) {
        judge(&workers[i], workers + count, i == 0);
        if (workers[i].waits && !workers[i].crew_sleeps) /* its own threads have worked */
            computing = fmax(computing, workers[i].life.weight);
    }
    computing = fmax(computing, computing_at_once(workers, count));
    const double sleeping = sleeping_at_once(workers, count);
    return (struct worker_count){fmax(computing, sleeping), sleeping > computing,
                                 rests_on_a_guess(workers, count)};
}
