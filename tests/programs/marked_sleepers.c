/* marked_sleepers threads|forks|bare-forks COUNT waits|works|computes: COUNT workers sleep in the
 * region "work", or if bare in none. The last word says what main does meanwhile. */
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

int main(int argc, char *argv[])
{
    pthread_t threads[MOST_WORKERS];
    const long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MOST_WORKERS)
        return 2;
    const int forks = strstr(argv[1], "forks") != NULL;
    for (long i = 0; i < count; i++)
        if (!forks)
            pthread_create(&threads[i], NULL, work, NULL);
        else if (fork() == 0)
            return argv[1][0] == 'b' ? usleep(WORK_US) : work(NULL) != NULL;
    if (strcmp(argv[3], "works") == 0)
        work(NULL);
    while (!forks && strcmp(argv[3], "computes") == 0 && done < count)
        continue;
    for (long i = 0; i < count; i++)
        if (forks)
            wait(NULL);
        else
            pthread_join(threads[i], NULL);
    return 0;
}
