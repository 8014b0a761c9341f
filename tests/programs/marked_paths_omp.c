/* Markers around and within parallel constructs. */
#include <perfrt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void mark(const char *name)
{
    perfrt_begin(name);
    perfrt_end(name);
}

static __attribute__((noinline)) void team(const char *name)
{
#pragma omp parallel num_threads(2)
    mark(name);
}

static void *team_under(void *name)
{
    perfrt_begin(name);
    team("in");
    perfrt_end(name);
    return NULL;
}

static void several_paths(void)
{
    for (int i = 0; i < 3; i++) {
        team_under("a");
        team_under("b");
    }
    team("in");
}

static void masters_that_end(void)
{
    for (int i = 0; i < 4; i++) {
        pthread_t master;
        if (pthread_create(&master, NULL, team_under, i % 2 ? "a" : "b") == 0)
            pthread_join(master, NULL);
    }
}

static void nested(void)
{
    perfrt_begin("a");
#pragma omp parallel num_threads(2)
    team_under("b");
    perfrt_end("a");
}

/* As LIKWID's markers are used. */
static void across_constructs(void)
{
    for (int i = 0; i < 2; i++) {
#pragma omp parallel num_threads(2)
        perfrt_begin("a");
        team("in");
        team_under("b");
#pragma omp parallel num_threads(2)
        perfrt_end("a");
    }
}

/* Prints how many threads find a time for the inner call. */
static void same_name(void)
{
    int timed = 0;
    perfrt_begin("a");
#pragma omp parallel num_threads(2) reduction(+ : timed)
    {
        perfrt_totals_t totals = {0};
        mark("a");
        timed += perfrt_read("a", &totals) == 0 && totals.time > 0;
    }
    perfrt_end("a");
    printf("%d\n", timed);
}

/* The child has no workers, so its team is of one. */
static void forked(void)
{
    team_under("a");
    perfrt_begin("a");
    const pid_t child = fork();
    if (!child) {
        perfrt_begin("b");
#pragma omp parallel num_threads(1)
        mark("in");
        perfrt_end("b");
        _exit(0);
    }
    waitpid(child, NULL, 0);
    team("in");
    perfrt_end("a");
}

static void reset(void)
{
    team_under("a");
    perfrt_reset("a");
#pragma omp parallel num_threads(2)
    perfrt_reset("in");
    team_under("a");
}

static void *nothing(void *argument)
{
    return argument;
}

static void folded(void)
{
    for (int i = 0; i < 4096; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, nothing, NULL) == 0)
            pthread_join(thread, NULL);
    }
    masters_that_end();
}

static void killed(void)
{
    perfrt_begin("a");
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp master
        raise(SIGKILL);
#pragma omp barrier
    }
}

static void league(void)
{
#pragma omp teams num_teams(2)
    mark("a");
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"several-paths", several_paths},
                 {"masters-that-end", masters_that_end},
                 {"nested", nested},
                 {"across-constructs", across_constructs},
                 {"same-name", same_name},
                 {"forked", forked},
                 {"reset", reset},
                 {"folded", folded},
                 {"league", league},
                 {"killed", killed}};
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(arguments[1], cases[i].name)) {
            cases[i].run();
            return 0;
        }
    return 2;
}
