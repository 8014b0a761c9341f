/* working_omp THREADS ROUNDS MAIN_WORKS: after some work of its own, main starts THREADS threads
 * and joins them, ROUNDS times. With no rounds, they are an OpenMP team. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_THREADS = 8, WORK_NS = 20000000 };

static pthread_barrier_t together;

static long long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* In steps, so that the threads' lives overlap on any number of CPUs. */
static void *work(void *barrier)
{
    enum { STEPS = 10 };
    for (int step = 0; step < STEPS; step++) {
        for (const long long end = cpu_ns() + WORK_NS / STEPS; cpu_ns() < end;)
            continue;
        if (barrier)
            pthread_barrier_wait(barrier);
    }
    return NULL;
}

int main(int argc, char *argv[])
{
    pthread_t threads[MOST_THREADS];
    if (argc != 4)
        return 2;
    const long count = strtol(argv[1], NULL, 10), rounds = strtol(argv[2], NULL, 10);
    const int main_works = argv[3][0] == '1';
    if (count < 1 || count > MOST_THREADS)
        return 2;

    work(NULL);
    if (!rounds) {
#pragma omp parallel num_threads(count)
        work(NULL);
    }
    pthread_barrier_init(&together, NULL, (unsigned)(count + main_works));
    for (long round = 0; round < rounds; round++) {
        for (long t = 0; t < count; t++)
            pthread_create(&threads[t], NULL, work, &together);
        if (main_works)
            work(&together);
        for (long t = 0; t < count; t++)
            pthread_join(threads[t], NULL);
    }
    return 0;
}
