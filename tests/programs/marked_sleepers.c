/* marked_sleepers threads|forks|bare-forks COUNT waits|works|computes [ROUNDS]: COUNT workers sleep
 * in the region "work", or if bare in none. The third word says what main does meanwhile. With
 * ROUNDS, main first sleeps alone. */
#include <perfrt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORKERS = 8, WORK_US = 100000 };

static atomic_long done;

static void *work(void *unused)
{
    perfrt_begin("work");
    usleep(WORK_US);
    perfrt_end("work");
    done++;
    return unused;
}

static void run_round(const char *kind, long count, const char *meanwhile)
{
    pthread_t threads[MOST_WORKERS];
    const int forks = strstr(kind, "forks") != NULL;
    done = 0;
    for (long i = 0; i < count; i++)
        if (!forks)
            pthread_create(&threads[i], NULL, work, NULL);
        else if (fork() == 0)
            exit(kind[0] == 'b' ? usleep(WORK_US) : work(NULL) != NULL);
    if (strcmp(meanwhile, "works") == 0)
        work(NULL);
    while (!forks && strcmp(meanwhile, "computes") == 0 && done < count)
        continue;
    for (long i = 0; i < count; i++)
        if (forks)
            wait(NULL);
        else
            pthread_join(threads[i], NULL);
}

int main(int argc, char *argv[])
{
    const long count = argc >= 4 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MOST_WORKERS)
        return 2;
    if (argc > 4)
        usleep(WORK_US);
    for (long rounds = argc > 4 ? strtol(argv[4], NULL, 10) : 1; rounds > 0; rounds--)
        run_round(argv[1], count, argv[3]);
    return 0;
}
