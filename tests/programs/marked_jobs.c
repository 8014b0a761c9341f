/* Usage: marked_jobs WAVES THREADS MICROSECONDS [HOW]
 * Each thread of a wave sleeps once in the region "job". HOW is one of
 *   linger     the threads live on after their job
 *   turns      they do it in two halves, each under a lock
 *   open       a last call is not ended
 *   unmatched  there is an end too many
 *   kill, term a child gets that signal within "job"
 *   idle       a child gets SIGTERM after its job, as in a pool */
#include <perfrt.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_THREADS = 64 };

static pthread_barrier_t wave;
static sem_t done;
static useconds_t length;
static bool linger, turns;

static void *work_in_turns(void *unused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    for (int half = 0; half < 2; half++) {
        pthread_mutex_lock(&lock);
        perfrt_begin("job");
        usleep(length / 2);
        perfrt_end("job");
        pthread_mutex_unlock(&lock);
        pthread_barrier_wait(&wave);
    }
    sem_post(&done);
    return unused;
}

static void *work(void *unused)
{
    perfrt_begin("job");
    pthread_barrier_wait(&wave);
    if (length)
        usleep(length);
    perfrt_end("job");
    sem_post(&done);
    if (linger)
        pause();
    return unused;
}

static void end_a_child(int signal, bool idle)
{
    int ready[2];
    char byte = 0;
    if (pipe(ready) != 0)
        exit(1);
    const pid_t child = fork();
    if (!child) {
        perfrt_begin("job");
        if (idle)
            perfrt_end("job");
        if (write(ready[1], &byte, 1) == 1)
            pause();
        _exit(1);
    }
    if (child < 0 || read(ready[0], &byte, 1) != 1)
        exit(1);
    kill(child, signal);
    waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
    const long count = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    const char *how = argc > 4 ? argv[4] : "";
    length = (useconds_t)strtol(argv[3], NULL, 10);
    linger = !strcmp(how, "linger");
    turns = !strcmp(how, "turns");
    pthread_barrier_init(&wave, NULL, (unsigned)count);
    sem_init(&done, 0, 0);
    for (long waves = strtol(argv[1], NULL, 10); waves > 0; waves--) {
        pthread_t threads[MOST_THREADS];
        for (long t = 0; t < count; t++)
            if (pthread_create(&threads[t], NULL, turns ? work_in_turns : work, NULL) != 0)
                return 1;
        for (long t = 0; t < count; t++)
            sem_wait(&done);
        for (long t = 0; t < count && !linger; t++)
            pthread_join(threads[t], NULL);
    }
    if (!strcmp(how, "open"))
        perfrt_begin("job");
    else if (!strcmp(how, "unmatched"))
        perfrt_end("job");
    else if (*how && !linger && !turns)
        end_a_child(strcmp(how, "kill") == 0 ? SIGKILL : SIGTERM, !strcmp(how, "idle"));
    return 0;
}
