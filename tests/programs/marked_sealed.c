/* marked_sealed HOW [alone]: ends within the region "all", after 100 ms, while a second thread goes
 * on using markers. Or `marked_sealed abandon THREADS`: threads end within a region. */
#include <perfrt.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool stop;
static unsigned long calls;

static void *mark_on(void *unused)
{
    for (; !__atomic_load_n(&stop, __ATOMIC_RELAXED); calls++) {
        perfrt_begin("busy");
        perfrt_end("busy");
    }
    return unused;
}

static void *abandon(void *microseconds)
{
    perfrt_begin("abandoned");
    if (microseconds)
        usleep((useconds_t)(size_t)microseconds);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (!strcmp(argv[1], "abandon")) {
        for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
            pthread_create(&thread, NULL, abandon, (void *)(size_t)(left <= 4 ? 25000 : 0));
            pthread_join(thread, NULL);
        }
        return 0;
    }
    const bool alone = argc > 2;
    perfrt_begin("all");
    if (!alone)
        pthread_create(&thread, NULL, mark_on, NULL);
    perfrt_begin("nap");
    usleep(100000);
    perfrt_end("nap");
    if (!strcmp(argv[1], "exec"))
        execl("/bin/true", "true", (char *)NULL);
    if (!strcmp(argv[1], "fail")) {
        for (int i = 0; i < 50; i++)
            execl("/nonexistent", "nothing", (char *)NULL);
        __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
        if (!alone)
            pthread_join(thread, NULL);
        perfrt_begin("busy");
        perfrt_end("busy");
        printf("%lu\n", calls + 1);
        fflush(stdout);
        raise(SIGKILL);
    }
    return 0;
}
