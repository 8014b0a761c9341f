/* What needs no markers:
 *
 *   unmarked resident                    the KiB that are resident
 *   unmarked call                        nanoseconds of the cheapest system call
 *   unmarked threads                     nanoseconds to create and join a thread
 *   unmarked idle N                      prints a line once it has N threads; ends with its input
 *   unmarked interruptions               the percent of their time that two spinning threads lose
 *   unmarked starts N [VAR=value] CMD... microseconds of the fastest of N runs of a command
 */
#include "bench.h"

#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void *nothing(void *unused)
{
    return unused;
}

static inline void system_call(void)
{
    getppid();
}

/* Few enough that each thread still gets a row of its own. */
static int time_threads(void)
{
    enum { BATCHES = 40, THREADS = 100 };
    int64_t best = INT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        const int64_t start = now_ns();
        for (int i = 0; i < THREADS; i++) {
            pthread_t thread;
            if (pthread_create(&thread, NULL, nothing, NULL) != 0 ||
                pthread_join(thread, NULL) != 0)
                return 1;
        }
        const int64_t took = now_ns() - start;
        best = took < best ? took : best;
    }
    printf("%.0f\n", (double)best / THREADS);
    return 0;
}

static void *stay(void *unused)
{
    pause();
    return unused;
}

static int idle(long threads)
{
    for (long i = 1; i < threads; i++)
        if (pthread_create(&(pthread_t){0}, NULL, stay, NULL) != 0)
            return 1;
    return puts("idle") < 0 || fflush(stdout) != 0 || getchar() != EOF;
}

/* Spins for a second, and gives the nanoseconds for which it was interrupted. */
static void *sum_gaps(void *sum)
{
    for (int64_t last = now_ns(), end = last + 1000000000, now; last < end; last = now)
        if ((now = now_ns()) - last > 1000)
            *(int64_t *)sum += now - last;
    return NULL;
}

static void *sum_later_gaps(void *sum)
{
    sum_gaps(&(int64_t){0});
    return sum_gaps(sum);
}

/* In percent, of two threads' second second. */
static int time_interruptions(void)
{
    int64_t sums[32] = {0};
    pthread_t other;
    if (pthread_create(&other, NULL, sum_later_gaps, &sums[16]) != 0)
        return 1;
    sum_later_gaps(&sums[0]);
    return pthread_join(other, NULL) != 0 ||
           printf("%.2f\n", (double)(sums[0] + sums[16]) / 2e7) < 0;
}

static int time_starts(long count, char **command)
{
    while (*command && strchr(*command, '='))
        putenv(*command++);
    int64_t best = INT64_MAX;
    for (long i = 0; *command && i < count; i++) {
        const int64_t start = now_ns();
        pid_t child;
        int status = 1;
        if (posix_spawnp(&child, *command, NULL, NULL, command, environ) != 0 ||
            waitpid(child, &status, 0) != child || status != 0)
            return 1;
        const int64_t took = now_ns() - start;
        best = took < best ? took : best;
    }
    printf("%.0f\n", (double)best / 1000);
    return best == INT64_MAX;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "resident") == 0)
        return printf("%ld\n", resident_kib()) < 0;
    if (argc == 2 && strcmp(argv[1], "call") == 0) {
        print_cost(system_call);
        return 0;
    }
    if (argc == 2 && strcmp(argv[1], "interruptions") == 0)
        return time_interruptions();
    if (argc == 2 && strcmp(argv[1], "threads") == 0)
        return time_threads();
    if (argc == 3 && strcmp(argv[1], "idle") == 0)
        return idle(strtol(argv[2], NULL, 10));
    if (argc > 3 && strcmp(argv[1], "starts") == 0)
        return time_starts(strtol(argv[2], NULL, 10), argv + 3);
    return 2;
}
