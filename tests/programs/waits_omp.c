/* Constructs that wait in every way. Each times its own work by the clock, and prints a line of
 * JSON with that, the rest of its team's time, and the kind of waiting that it is about.
 * Usage: waits_omp [SEED] */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CASE static __attribute__((noinline)) void
#define REQUIRE(truth) ((truth) ? (void)0 : (fprintf(stderr, "line %d\n", __LINE__), abort()))

enum { STEP = 10000 }; /* microseconds */

static int64_t worked, team_time;
static unsigned seed;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void work_for(unsigned microseconds)
{
    const int64_t start = now();
    usleep(microseconds);
    __atomic_fetch_add(&worked, now() - start, __ATOMIC_RELAXED);
}

static void work(int steps)
{
    if (steps)
        work_for((unsigned)steps * STEP);
}

#define PRAGMA(text) _Pragma(#text)
#define TEAM(size, ...)                                                                            \
    for (int64_t forked = now(); forked; team_time += (size) * (now() - forked), forked = 0)       \
    PRAGMA(omp parallel num_threads(size) __VA_ARGS__)

CASE late_in_turn(void)
{
    for (int call = 0; call < 3; call++)
        TEAM(2 + call % 2)
    work(omp_get_thread_num() == call % 2);
}

CASE barriers(void)
{
    TEAM(2)
    {
        work(omp_get_thread_num());
#pragma omp barrier
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 2; i++)
            work(i);
#pragma omp sections
        {
            work(1);
        }
        int value = 0;
#pragma omp single copyprivate(value)
        {
            work(1);
            value = 7;
        }
        REQUIRE(value == 7);
    }
}

CASE cancelled(void)
{
    TEAM(2)
    {
        work(2 * omp_get_thread_num());
#pragma omp barrier
        if (omp_get_thread_num()) {
            work(1);
#pragma omp cancel parallel
        }
    }
}

CASE criticals(void)
{
    TEAM(2)
    {
#pragma omp critical
        work(2);
#pragma omp barrier
#pragma omp critical(named)
        work(2);
    }
}

CASE locks(void)
{
    omp_lock_t plain;
    omp_nest_lock_t nested;
    omp_init_lock(&plain);
    omp_init_nest_lock(&nested);
    TEAM(2)
    {
        omp_set_lock(&plain);
        work(2);
        omp_unset_lock(&plain);
#pragma omp barrier
        omp_set_nest_lock(&nested);
        omp_set_nest_lock(&nested);
        REQUIRE(omp_test_nest_lock(&nested) == 3);
        work(2);
        for (int i = 0; i < 3; i++)
            omp_unset_nest_lock(&nested);
    }
}

CASE in_order(void)
{
    TEAM(2)
    {
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 6; i++)
            if (i != 3) {
#pragma omp ordered
                work(1);
            }
    }
}

CASE across(void)
{
    TEAM(2)
    {
#pragma omp for ordered(2) schedule(static, 1)
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 1; j++) {
#pragma omp ordered depend(sink : i - 1, j)
                work(1);
#pragma omp ordered depend(source)
            }
    }
}

/* Returns once another thread has begun the task that sets it. */
static void work_until(const int *begun)
{
    while (!__atomic_load_n(begun, __ATOMIC_ACQUIRE))
        work_for(500);
}

static void begin_and_work(int *begun, int steps)
{
    __atomic_add_fetch(begun, 1, __ATOMIC_RELEASE);
    work(steps);
}

CASE awaited_tasks(void)
{
    int begun[3] = {0};
    TEAM(2)
#pragma omp single
    {
#pragma omp task
        begin_and_work(&begun[0], 2);
        work_until(&begun[0]);
#pragma omp taskwait
#pragma omp taskgroup
        {
#pragma omp task
            begin_and_work(&begun[1], 2);
            work_until(&begun[1]);
        }
#pragma omp task depend(out : begun)
        begin_and_work(&begun[2], 2);
        work_until(&begun[2]);
#pragma omp task depend(in : begun) if (0)
        work_for(1000);
    }
}

static void branch(int depth)
{
    work_for(2000);
    for (int i = 0; depth && i < 2; i++) {
#pragma omp task untied priority(i)
        branch(depth - 1);
    }
#pragma omp taskwait
}

CASE tree_of_tasks(void)
{
    TEAM(3)
#pragma omp master
    {
#pragma omp task
        branch(4);
    }
}

CASE data_of_tasks(void)
{
    long sum = 0;
    int last = 0;
    _Alignas(256) int row[600] = {[599] = 5};
    TEAM(2)
#pragma omp single
    {
#pragma omp taskloop reduction(+ : sum) lastprivate(last) grainsize(1)
        for (int i = 0; i < 8; i++) {
            work_for(2000);
            sum += last = i;
        }
#pragma omp taskloop firstprivate(row) num_tasks(3) nogroup
        for (unsigned long long i = 0; i < 3; i++) {
            REQUIRE(row[599]++ == 5);
            work(1);
        }
        /* LLVM's runtime does not take the events of GCC's code. */
        if (!getenv("NO_DETACH")) {
            omp_event_handle_t plain, copied;
#pragma omp task detach(plain)
            omp_fulfill_event(plain);
#pragma omp task detach(copied) firstprivate(row)
            {
                REQUIRE(row[599] == 5);
                omp_fulfill_event(copied);
            }
#pragma omp taskwait
        }
    }
    REQUIRE(sum == 28 && last == 7);
}

CASE alone(void)
{
    TEAM(1)
    {
#pragma omp task
        work(1);
#pragma omp barrier
    }
}

/* The child's team has no other thread, so it can only leave by _exit(). */
CASE forking(void)
{
    pid_t child = 0;
    TEAM(2)
    {
        work(1);
#pragma omp master
        {
            const int64_t start = now();
            if (!(child = fork())) {
#pragma omp critical
                _exit(0);
            }
            __atomic_fetch_add(&worked, now() - start, __ATOMIC_RELAXED);
        }
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static unsigned draw(unsigned a, unsigned b, unsigned range)
{
    const uint64_t mixed = ((seed * 1009ULL + a) * 1013 + b + 1) * 0x9e3779b97f4a7c15;
    return (unsigned)((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 40) % range;
}

static void take_random_step(unsigned step)
{
    const unsigned length = draw(step, 10 + (unsigned)omp_get_thread_num(), 2000);
    switch (draw(step, 1, 5)) {
    case 0:
        work_for(length);
#pragma omp barrier
        break;
    case 1:
#pragma omp critical
        work_for(length);
        break;
    case 2:
#pragma omp task
        work_for(length);
        break;
    case 3: {
#pragma omp taskwait
        break;
    }
    default:
#pragma omp for schedule(guided) nowait
        for (unsigned i = 0; i < 3; i++)
            work_for(length / 2);
    }
}

CASE at_random(void)
{
    for (unsigned call = 0; call < 12; call++) {
        const int size = 1 + (int)draw(call, 0, 4);
        TEAM(size)
        for (unsigned step = 0; step < 5; step++)
            take_random_step(5 * call + step);
    }
}

static void run(void (*construct)(void), const char *name, const char *kind)
{
    worked = team_time = 0;
    construct();
    printf("{\"name\": \"%s\", \"kind\": \"%s\", \"work\": %f, \"wait\": %f}\n", name, kind,
           (double)worked / 1e9, (double)(team_time - worked) / 1e9);
    fflush(stdout);
}

#define RUN(construct, kind) run(construct, #construct, kind)

int main(int argc, char **argv)
{
    seed = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    TEAM(4)
    work_for(1);
    RUN(late_in_turn, "end");
    RUN(barriers, "barrier");
    RUN(cancelled, "barrier");
    RUN(criticals, "critical");
    RUN(locks, "lock");
    RUN(in_order, "ordered");
    RUN(across, "ordered");
    RUN(awaited_tasks, "taskwait");
    RUN(tree_of_tasks, "");
    RUN(data_of_tasks, "");
    RUN(alone, "");
    RUN(at_random, "");
    RUN(forking, "");
    return 0;
}
