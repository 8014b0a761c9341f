/* OpenMP teams in every shape. Each member tells where it runs. */
#include "seen.h"

#include <omp.h>
#include <stdbool.h>

enum { TEAM = 4 };

static pthread_barrier_t whole_team;
static long total;

static void team(void)
{
#pragma omp parallel
    print_seen("t%d", omp_get_thread_num());
}

static void busy(void)
{
#pragma omp parallel
    burn_ms(scenario_number);
}

static void sizes(void)
{
    static const int counts[] = {4, 2, 3, 1, 4};
    for (size_t step = 0; step < COUNT_OF(counts); step++) {
#pragma omp parallel num_threads(counts[step])
        print_seen("s%zu.t%d", step, omp_get_thread_num());
    }
}

/* Waiting for the whole team gives each member exactly one piece of work. */
static void work(long piece)
{
    print_seen("t%d", omp_get_thread_num());
    __atomic_fetch_add(&total, piece + 1, __ATOMIC_RELAXED);
    pthread_barrier_wait(&whole_team);
}

static void check_total(void)
{
    CHECK_EQUAL(total, TEAM * (TEAM + 1) / 2);
}

#define PRAGMA(text) _Pragma(#text)
#define LOOP(name, kind)                                                                           \
    static void name(void)                                                                         \
    {                                                                                              \
        PRAGMA(omp parallel for num_threads(TEAM) schedule(kind))                                  \
        for (long i = 0; i < TEAM; i++)                                                            \
            work(i);                                                                               \
        check_total();                                                                             \
    }

LOOP(loop_dynamic, monotonic : dynamic)
LOOP(loop_guided, monotonic : guided)
LOOP(loop_runtime, monotonic : runtime)
LOOP(loop_nonmonotonic_dynamic, nonmonotonic : dynamic)
LOOP(loop_nonmonotonic_guided, nonmonotonic : guided)
LOOP(loop_nonmonotonic_runtime, nonmonotonic : runtime)
LOOP(loop_maybe_nonmonotonic_runtime, runtime)

/* Compilers inline static schedules, so this entry point is called by hand. */
void GOMP_parallel_loop_static(void (*body)(void *), void *data, unsigned threads, long start,
                               long end, long step, long chunk, unsigned flags);
bool GOMP_loop_static_next(long *start, long *end);
void GOMP_loop_end_nowait(void);

static void static_chunks(void *data)
{
    CHECK(data == &total);
    for (long start, end; GOMP_loop_static_next(&start, &end);)
        work((start - 10) / 3);
    GOMP_loop_end_nowait();
}

static void loop_static(void)
{
    GOMP_parallel_loop_static(static_chunks, &total, TEAM, 10, 10 + 3 * TEAM, 3, 1, 0);
    check_total();
}

static void sections(void)
{
#pragma omp parallel sections num_threads(TEAM)
    {
#pragma omp section
        work(0);
#pragma omp section
        work(1);
#pragma omp section
        work(2);
#pragma omp section
        work(3);
    }
    check_total();
}

static void reductions(void)
{
    long sum = 0;
#pragma omp parallel num_threads(TEAM) reduction(task, + : sum)
    {
        const long piece = omp_get_thread_num();
        print_seen("t%ld", piece);
#pragma omp task in_reduction(+ : sum)
        sum += piece + 1;
    }
    total = sum;
    check_total();
}

static void league(void)
{
#pragma omp teams num_teams(1) thread_limit(TEAM)
#pragma omp parallel num_threads(TEAM)
    work(omp_get_thread_num());
    check_total();
}

static void nested(void)
{
    static pthread_barrier_t all;
    pthread_barrier_init(&all, NULL, 2 * (unsigned)scenario_number);
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(scenario_number)
    {
        print_seen("t%d.%d", omp_get_ancestor_thread_num(1), omp_get_thread_num());
        pthread_barrier_wait(&all);
    }
}

static void *run_team(void *argument)
{
#pragma omp parallel num_threads(2)
    print_seen("other.t%d", omp_get_thread_num());
    return argument;
}

static void other_master(void)
{
    join_thread(start_thread(run_team, NULL));
}

static void two_masters(void)
{
#pragma omp parallel num_threads(2)
    {
        print_seen("main.t%d", omp_get_thread_num());
#pragma omp barrier
#pragma omp master
        other_master();
    }
}

static pthread_barrier_t turns;

static void *run_teams_around_mains(void *argument)
{
    for (int round = 0; round < 2; round++) {
#pragma omp parallel num_threads(scenario_number)
        if (round == 1)
            print_seen("other.t%d", omp_get_thread_num());
        pthread_barrier_wait(&turns);
        pthread_barrier_wait(&turns);
    }
    return argument;
}

static void main_comes_second(void)
{
    pthread_barrier_init(&turns, NULL, 2);
    const pthread_t other = start_thread(run_teams_around_mains, NULL);
    pthread_barrier_wait(&turns);
#pragma omp parallel num_threads(scenario_number)
    print_seen("main.t%d", omp_get_thread_num());
    for (int i = 0; i < 3; i++)
        pthread_barrier_wait(&turns);
    join_thread(other);
}

static void *run_alone(void *argument)
{
#pragma omp parallel num_threads(1)
    print_seen("other");
    return argument;
}

static void team_of_one(void)
{
    join_thread(start_thread(run_alone, NULL));
}

static void *sleep_forever(void *argument)
{
    pause();
    return argument;
}

static void after_sleeper(void)
{
    start_thread(sleep_forever, NULL);
    team();
}

/* libomp runs a deferred target task on its hidden helpers. */
static void after_target(void)
{
#ifdef __clang__
#pragma omp target nowait
    {
    }
#pragma omp taskwait
#endif
    team();
}

static void in_child(void)
{
    join_thread(start_thread(run_team, NULL));
    in_forked_child(team);
}

static int visible_cpus(void)
{
    cpu_set_t cpus;
    CHECK_EQUAL(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    return CPU_COUNT(&cpus);
}

static void counts(void)
{
#pragma omp parallel
    printf("%d", visible_cpus());
    printf(" %d\n", visible_cpus());
}

static void moved_between_regions(void)
{
    for (int size = 2; size <= 3; size++) {
#pragma omp parallel num_threads(size)
        if (omp_get_thread_num() == 1 && size == 2) {
            char command[64];
            sprintf(command, "taskset -cp %ld %ld >/dev/null", scenario_number,
                    syscall(SYS_gettid));
            CHECK_EQUAL(system(command), 0);
        } else if (size == 3) {
            print_seen("t%d", omp_get_thread_num());
        }
    }
}

static void around_a_command(void)
{
    static char self[4096], command[4200];
    CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    sprintf(command, "'%s' parallel", self);
    run_team(NULL);
    FILE *child = popen(command, "w");
    CHECK(child && pclose(child) == 0);
#pragma omp parallel
    print_seen("after.t%d", omp_get_thread_num());
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"parallel", team},
        {"busy", busy},
        {"sizes", sizes},
        {"parallel_loop_static", loop_static},
        {"parallel_loop_dynamic", loop_dynamic},
        {"parallel_loop_guided", loop_guided},
        {"parallel_loop_runtime", loop_runtime},
        {"parallel_loop_nonmonotonic_dynamic", loop_nonmonotonic_dynamic},
        {"parallel_loop_nonmonotonic_guided", loop_nonmonotonic_guided},
        {"parallel_loop_nonmonotonic_runtime", loop_nonmonotonic_runtime},
        {"parallel_loop_maybe_nonmonotonic_runtime", loop_maybe_nonmonotonic_runtime},
        {"parallel_sections", sections},
        {"parallel_reductions", reductions},
        {"teams_reg", league},
        {"nested", nested},
        {"other-master", other_master},
        {"two-masters", two_masters},
        {"main-comes-second", main_comes_second},
        {"team-of-one", team_of_one},
        {"after-sleeper", after_sleeper},
        {"after-target", after_target},
        {"in-child", in_child},
        {"counts", counts},
        {"moved-between-regions", moved_between_regions},
        {"around-a-command", around_a_command},
    };
    pthread_barrier_init(&whole_team, NULL, TEAM);
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
