/* Programs whose low descriptors change hands while threads start, end and mark. */
#include "scenario.h"

#include <fcntl.h>
#include <perfrt.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "random.h"

enum { DATA_SIZE = 1 << 20, FIRST = 3, EACH = 4, SHUFFLERS = 2, THREADS = 300 };

static atomic_int stop, failed_calls;

static void *mark(void *number)
{
    char name[64];
    for (int i = 0; i < 8; i++) {
        snprintf(name, sizeof name, "region %ld of a growing record", (long)number * 8 + i);
        perfrt_begin(name);
        perfrt_end(name);
    }
    /* Only a thread that has lived for a while reads /proc as it ends. */
    if ((long)number % 100 == 0)
        sleep_ms(60);
    return NULL;
}

static void *breed(void *first)
{
    for (long i = 0; i < THREADS / 2; i++)
        join_thread(start_thread(mark, (char *)first + i));
    return NULL;
}

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

/* Closes numbers that it does not own, as a program does that sheds what it has inherited. */
static void *shuffle(void *index)
{
    uint64_t state = (uint64_t)scenario_number + (uintptr_t)index;
    const int source = 100 + (int)(intptr_t)index, first = FIRST + EACH * (int)(intptr_t)index;
    while (!stop) {
        int fd = first + (int)random_below(&state, EACH);
        pthread_mutex_lock(&opening);
        if (random_below(&state, 2)) {
            fd = dup2(source, fd);
        } else {
            for (int other = FIRST; other < FIRST + EACH * SHUFFLERS; other++)
                close(other);
            fd = open("data", O_RDWR);
        }
        usleep(random_below(&state, 30));
        failed_calls += pwrite(fd, "x", 1, 0) != 1 || lseek(fd, 0, SEEK_CUR) != 0 || close(fd);
        pthread_mutex_unlock(&opening);
        usleep(random_below(&state, 30));
    }
    return NULL;
}

static void stress(void)
{
    static char bytes[DATA_SIZE + 1];
    memset(bytes, 'x', DATA_SIZE);
    const int data = open("data", O_RDWR | O_CREAT | O_TRUNC, 0666);
    CHECK_EQUAL(pwrite(data, bytes, DATA_SIZE, 0), DATA_SIZE);
    pthread_t shufflers[SHUFFLERS];
    for (int i = 0; i < SHUFFLERS; i++)
        CHECK_EQUAL(dup2(data, 100 + i), 100 + i);
    close(data);
    for (intptr_t i = 0; i < SHUFFLERS; i++)
        shufflers[i] = start_thread(shuffle, (void *)i);
    const pthread_t breeder = start_thread(breed, (void *)(intptr_t)(THREADS / 2));
    breed(NULL);
    join_thread(breeder);
    stop = 1;
    for (int i = 0; i < SHUFFLERS; i++)
        join_thread(shufflers[i]);

    CHECK_EQUAL(pread(100, bytes, DATA_SIZE + 1, 0), DATA_SIZE);
    CHECK_EQUAL((long)strspn(bytes, "x"), DATA_SIZE);
    printf("%d failed\n", failed_calls);
}

static void *print_progress(void *number)
{
    for (int i = 0; i < 200; i++)
        printf("thread %ld step %d of a long computation\n", (long)number, i);
    return NULL;
}

static void logging(void)
{
    pthread_t threads[64];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(print_progress, (void *)i);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
}

static void *stay(void *unused)
{
    pause();
    return unused;
}

/* Opens nothing, and ends beside a thread that is alive. Its unmatched end gets a warning. */
static void quiet(void)
{
    start_thread(stay, NULL);
    getsid(0);
    for (long i = 0; i < 40; i++)
        join_thread(start_thread(mark, (void *)i));
    perfrt_end("never begun");
}

/* Prints the kernel's count of the region's switches, which has the waits for helpers in it. */
static void switches(void)
{
    start_thread(stay, NULL);
    struct rusage before, after;
    perfrt_begin("outer");
    getrusage(RUSAGE_THREAD, &before);
    for (long i = 1; i < 2000; i += 1 + (i % 100 == 99))
        mark((void *)i);
    getrusage(RUSAGE_THREAD, &after);
    perfrt_end("outer");
    printf("%ld %ld\n", after.ru_nvcsw - before.ru_nvcsw, after.ru_nivcsw - before.ru_nivcsw);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"stress", stress}, {"logging", logging}, {"quiet", quiet}, {"switches", switches}};
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
