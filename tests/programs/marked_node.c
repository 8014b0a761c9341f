/* Follows its arguments: +NAME and -NAME are markers, !NAME is LIKWID's start, =NAME a reset,
 * "close" closes every descriptor above 2, "team" has four threads in the region "team" while the
 * next step runs, and anything else is a shell command. */
#include "markers/likwid/calls.h"
#include <perfrt.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEAM = 4 };

static pthread_barrier_t barrier;

static void *member(void *unused)
{
    perfrt_begin("team");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    perfrt_end("team");
    return unused;
}

static int run(const char *command)
{
    return system(command); /* NOLINT(cert-env33-c) */
}

static int run_with_team(const char *command)
{
    pthread_t threads[TEAM];
    pthread_barrier_init(&barrier, NULL, TEAM + 1);
    for (int i = 0; i < TEAM; i++)
        pthread_create(&threads[i], NULL, member, NULL);
    pthread_barrier_wait(&barrier);
    const int status = run(command);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < TEAM; i++)
        pthread_join(threads[i], NULL);
    return status;
}

static int start_as_in_likwid(const char *name)
{
    perfrt_likwid_activate(true);
    return perfrt_likwid_start(name, strlen(name));
}

int main(int argc, char **argv)
{
    int failed = 0;
    for (int i = 1; i < argc && !failed; i++) {
        if (argv[i][0] == '+')
            failed = perfrt_begin(argv[i] + 1);
        else if (argv[i][0] == '-')
            failed = perfrt_end(argv[i] + 1);
        else if (argv[i][0] == '!')
            failed = start_as_in_likwid(argv[i] + 1);
        else if (argv[i][0] == '=')
            failed = perfrt_reset(argv[i] + 1);
        else if (!strcmp(argv[i], "team"))
            failed = run_with_team(argv[++i]);
        else if (strcmp(argv[i], "close") != 0)
            failed = run(argv[i]);
        else
            for (int fd = 3; fd < 2048; fd++)
                close(fd);
    }
    return failed != 0;
}
