/* Spins for 60 ms in no region and for 20 ms in "inner", beside a thread that only sleeps. Prints
 * the seconds that the two took. */
#include <perfrt.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double spin(double seconds)
{
    const double start = now();
    for (const clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        continue;
    return now() - start;
}

static void *rest(void *nothing)
{
    pause();
    return nothing;
}

int main(void)
{
    pthread_t helper;
    if (pthread_create(&helper, NULL, rest, NULL) != 0)
        return 1;
    const double outside = spin(0.06);
    PERFRT_SCOPE("inner");
    printf("{\"outside\": %f, \"inner\": %f}\n", outside, spin(0.02));
    return 0;
}
