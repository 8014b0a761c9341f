/* How many worked at once must not depend on what else the machine runs. */
#include <criterion/criterion.h>

#include "tools/report/reduce/workers.h"

enum { SHELL = 1, MOST_LOAD = 20 };

/* In milliseconds. At a load of N, running takes N times as long as on a free CPU. */
static struct size_worker worker(int64_t id, double start, double cpu, double blocked, int load)
{
    const double seconds = (cpu * load + blocked) / 1000;
    return (struct size_worker){
        .life = {start / 1000 + 0.1 * seconds, start / 1000 + 0.9 * seconds, 1},
        .seconds = seconds,
        .cpu_time = cpu / 1000,
        .runnable = cpu * load / 1000,
        .id = id,
        .parent = id == SHELL ? 0 : SHELL};
}

#define expect_at_once(workers, count, expected, load)                                             \
    cr_expect_eq(workers_at_once(workers, count).number, expected, "at a load of %d", load)

Test(report_workers, slow_starts_of_a_pipeline_are_no_work)
{
    for (int load = 1; load <= MOST_LOAD; load++) {
        struct size_worker all[] = {worker(SHELL, 0, 15, 100 + 25 * load, load),
                                    worker(2, 15 * load, 25, 100, load),
                                    worker(3, 15 * load, 15, 100 + 10 * load, load)};
        all[1].life.weight = 2;
        all[1].crew_sleeps = true;
        all[1].kind = 1;
        all[2].kind = 2;
        expect_at_once(all, 3, 2, load);
    }
}

Test(report_workers, both_ends_of_a_pipeline_may_compute)
{
    for (int load = 1; load <= MOST_LOAD; load++) {
        struct size_worker all[] = {worker(SHELL, 0, 1, 300 * load, load),
                                    worker(2, load, 100, 200 * load, load),
                                    worker(3, load, 100, 200 * load, load)};
        all[1].kind = 1;
        all[2].kind = 2;
        expect_at_once(all, 3, 2, load);
    }
}

/* Main prepares, and then starts two workers, round after round. */
static void expect_in_rounds(double main_cpu_a_round, double expected)
{
    enum { ROUNDS = 30, WORK = 20, PREPARING = 200 };
    for (int load = 1; load <= MOST_LOAD; load++) {
        struct size_worker all[1 + 2 * ROUNDS] = {
            worker(SHELL, 0, PREPARING + ROUNDS * main_cpu_a_round,
                   ROUNDS * (WORK - main_cpu_a_round) * load, load)};
        for (int i = 0; i < 2 * ROUNDS; i++)
            all[1 + i] = worker(2 + i, (PREPARING + i / 2 * WORK) * load, WORK, 0, load);
        expect_at_once(all, 1 + 2 * ROUNDS, expected, load);
    }
}

Test(report_workers, starting_many_workers_is_no_work)
{
    expect_in_rounds(1, 2);
}

Test(report_workers, a_main_that_joins_in_counts)
{
    expect_in_rounds(15, 3);
}
