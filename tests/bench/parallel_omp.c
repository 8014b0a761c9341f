/* parallel_omp [region|barrier|lock|critical|task]: prints the nanoseconds that an empty one takes
 * in a team of two threads. Only one of them uses the last three. */
#include <omp.h>

#include "tests/bench/bench.h"

static omp_lock_t lock;

static void empty_region(void)
{
#pragma omp parallel num_threads(2)
    __asm__ volatile("");
}

static void barrier(void)
{
#pragma omp barrier
}

static void free_lock(void)
{
    omp_set_lock(&lock);
    omp_unset_lock(&lock);
}

static void free_critical(void)
{
#pragma omp critical
    __asm__ volatile("");
}

static void awaited_task(void)
{
#pragma omp task
    __asm__ volatile("");
#pragma omp taskwait
}

/* Both threads must meet equally many, so the number of batches is fixed. */
static void print_barriers_cost(void)
{
    double best = INFINITY;
#pragma omp parallel num_threads(2) reduction(min : best)
    for (int batch = 0; batch < 100; batch++) {
        const int64_t start = now_ns();
        for (int i = 0; i < BATCH_CALLS; i++)
            barrier();
        const double cost = (double)(now_ns() - start) / BATCH_CALLS;
        best = cost < best ? cost : best;
    }
    printf("%.2f\n", best);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "region";
    omp_init_lock(&lock);
    if (!strcmp(what, "region")) {
        print_cost(empty_region);
    } else if (!strcmp(what, "barrier")) {
        print_barriers_cost();
    } else {
#pragma omp parallel num_threads(2)
#pragma omp master
        print_cost(!strcmp(what, "lock")       ? free_lock
                   : !strcmp(what, "critical") ? free_critical
                                               : awaited_task);
    }
    return 0;
}
