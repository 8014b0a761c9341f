/* Usage: marked_amdahl_omp sleep|spin SERIAL_MS PARALLEL_MS [WORD...]
 * The region "setup" is serial, and the threads share "solve" evenly. It exits with $FAIL_WITH. */
#include <omp.h>
#include <perfrt.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* A macro, so that the samples fall into the function that uses it. */
#define SPIN(ms, step)                                                                             \
    for (const double end = cpu_ms() + (ms); cpu_ms() < end;)                                      \
        for (volatile int i = 0; i < 400000; i += (step))

static __attribute__((noinline)) void read_input(double ms)
{
    SPIN(ms, 1);
}

static __attribute__((noinline)) void sweep(double ms)
{
    SPIN(ms, 2);
}

static void sleep_for(double ms)
{
    usleep((useconds_t)(1000 * ms));
}

int main(int argc, char *argv[])
{
    if (argc < 4)
        return 2;
    const int spins = strcmp(argv[1], "spin") == 0;
    perfrt_begin("setup");
    (spins ? read_input : sleep_for)(strtod(argv[2], NULL));
    perfrt_end("setup");
    perfrt_begin("solve");
#pragma omp parallel
    (spins ? sweep : sleep_for)(strtod(argv[3], NULL) / omp_get_num_threads());
    perfrt_end("solve");
    const char *status = getenv("FAIL_WITH");
    return status ? (int)strtol(status, NULL, 10) : 0;
}
