/* Measures one figure on pinned threads. */
#include <pthread.h>
#include <stdlib.h>

#include "base/settings/log.h"
#include "base/system/clock.h"
#include "tools/lib/memory.h"
#include "tools/perfrt/bench/bench.h"

/* Long beside the threads' skew, and short enough to fit between a busy machine's interruptions. */
enum { SAMPLE_NS = 2000000, LEAST_SAMPLES = 3 };

struct member {
    struct team *team;
    pthread_t thread;
    uint32_t cpu;
    int pin_error, memory_error;
    uint64_t start, end, cpu_time; /* of the last sample, in nanoseconds */
    bool right;
};

struct team {
    const struct bench *bench;
    struct figure *figure;
    struct member *members;
    pthread_mutex_t gate; /* held until all threads exist, or one cannot */
    bool complete;
    pthread_barrier_t barrier;
    uint64_t passes; /* of the next sample; 0 ends the figure */
    uint32_t ready;  /* threads at its start */
    uint64_t started, elapsed, busy;
    uint32_t samples;
    double best; /* passes a second */
};

static void begin_sampling(struct team *team)
{
    team->started = clock_ns(CLOCK_MONOTONIC);
    team->passes = 1;
    for (uint32_t i = 0; i < team->figure->threads; i++)
        if (team->members[i].pin_error || team->members[i].memory_error)
            team->passes = 0;
}

/* A sample lasts from the first start to the last end. Adding up the threads' own rates would
 * count a shared resource twice where they took turns. */
static void judge_sample(struct team *team)
{
    uint64_t start = UINT64_MAX, end = 0, busiest = 0;
    for (uint32_t i = 0; i < team->figure->threads; i++) {
        const struct member *member = &team->members[i];
        start = member->start < start ? member->start : start;
        end = member->end > end ? member->end : end;
        busiest = member->cpu_time > busiest ? member->cpu_time : busiest;
    }
    team->ready = 0;
    if (busiest < SAMPLE_NS && !team->samples) {
        team->passes *= 2;
        return;
    }

    const double rate = (double)team->passes * 1e9 / (double)(end - start);
    team->best = rate > team->best ? rate : team->best;
    team->elapsed += end - start;
    team->busy += busiest;
    if (++team->samples >= LEAST_SAMPLES &&
        (double)(end - team->started) >= team->bench->seconds * 1e9)
        team->passes = 0;
}

/* One thread decides while the others wait. */
static void meet(struct team *team, void (*decide)(struct team *team))
{
    if (pthread_barrier_wait(&team->barrier))
        decide(team);
    pthread_barrier_wait(&team->barrier);
}

/* Waking hundreds of threads from a barrier takes about as long as a sample. */
static void line_up(struct team *team)
{
    __atomic_add_fetch(&team->ready, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&team->ready, __ATOMIC_RELAXED) < team->figure->threads)
        compiler_barrier();
}

static void *take_part(void *argument)
{
    struct member *member = argument;
    struct team *team = member->team;
    struct cpuset only = {0};
    struct work work = {0};

    pthread_mutex_lock(&team->gate);
    pthread_mutex_unlock(&team->gate);
    if (!team->complete)
        return NULL;
    cpuset_add(&only, member->cpu);
    member->pin_error = -affinity_set(0, &only);
    if (!member->pin_error)
        member->memory_error = work_start(&work, team->bench, team->figure);

    for (meet(team, begin_sampling); team->passes; meet(team, judge_sample)) {
        if (team->figure->level < LEVEL_MEMORY)
            work_warm(&work);
        line_up(team);
        const uint64_t cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        member->start = clock_ns(CLOCK_MONOTONIC);
        work_run(&work, team->passes);
        member->end = clock_ns(CLOCK_MONOTONIC);
        member->cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_time;
    }
    member->right = work_finish(&work);
    return NULL;
}

static bool run_threads(struct team *team, struct problem *problem)
{
    uint32_t count = 0;
    int error = 0;

    pthread_barrier_init(&team->barrier, NULL, team->figure->threads);
    pthread_mutex_lock(&team->gate);
    for (; count < team->figure->threads; count++) {
        struct member *member = &team->members[count];
        *member = (struct member){.team = team, .cpu = team->bench->cpus.cpus[count]};
        if ((error = pthread_create(&member->thread, NULL, take_part, member)))
            break;
    }
    team->complete = !error;
    pthread_mutex_unlock(&team->gate);
    while (count--)
        pthread_join(team->members[count].thread, NULL);
    pthread_barrier_destroy(&team->barrier);
    return !error || problem_set(problem, "cannot start %u threads: %s; name fewer CPUs with -c",
                                 team->figure->threads, error_text(error));
}

static bool check_members(const struct team *team, struct problem *problem)
{
    const struct member *const end = team->members + team->figure->threads;

    for (const struct member *member = team->members; member < end; member++) {
        if (member->pin_error)
            return problem_set(problem, "cannot pin a thread to CPU %u: %s", member->cpu,
                               error_text(member->pin_error));
        if (member->memory_error)
            return problem_set(problem, "cannot get the memory: %s; see `ulimit -v`, or use --size",
                               error_text(member->memory_error));
    }
    for (const struct member *member = team->members; member < end; member++)
        if (!member->right)
            return problem_set(problem, "the %s kernel computed a wrong result on CPU %u",
                               kernel_names[team->figure->kernel], member->cpu);
    return true;
}

bool team_measure(const struct bench *bench, struct figure *figure, struct problem *problem)
{
    struct member *members = new_array(figure->threads, sizeof *members);
    struct team team = {bench, figure, members, .gate = PTHREAD_MUTEX_INITIALIZER};

    const bool measured = run_threads(&team, problem) && check_members(&team, problem);
    release(members);
    if (!measured)
        return false;
    const double rate = team.best * work_in_pass(bench, figure) * figure->threads;
    figure->value = figure->kernel == KERNEL_LATENCY ? 1 / rate : rate;
    figure->disturbed = (double)team.busy < 0.9 * (double)team.elapsed;
    return true;
}
