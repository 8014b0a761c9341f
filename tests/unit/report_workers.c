/* How many worked at once must not depend on what else the machine runs. */
#include <criterion/criterion.h>
#include <string.h>

#include "tools/report/reduce/workers.h"
#include "tools/report/scaling/study.h"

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
        for (int i = 0; i < 2 * ROUNDS; i++) {
            const int start = PREPARING + i / 2 * WORK;
            all[1 + i] = worker(2 + i, start * load, WORK, 0, load);
        }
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

static void expect_guess(struct size_worker *all, uint32_t count, double expected, int load)
{
    const struct worker_count found = workers_at_once(all, count);
    cr_expect(found.number == expected && found.is_guess, "%g for %g at a load of %d, %s",
              found.number, expected, load, found.is_guess ? "guessed" : "sure");
}

enum { MOST_WORKERS = 16 };

Test(report_workers, a_main_that_takes_turns_with_its_pool_is_no_further_worker)
{
    for (int load = 1; load <= MOST_LOAD; load++)
        for (int n = 1; n <= MOST_WORKERS; n++) {
            struct size_worker all[1 + MOST_WORKERS] = {
                worker(SHELL, 0, 301, 300.0 / n * load, load)};
            for (int i = 1; i <= n; i++)
                all[i] = worker(1 + i, load, 300.0 / n, 300 * load, load);
            expect_guess(all, 1 + n, n, load);
        }
}

/* Three threads in step on two CPUs. What the brief ones have waited looks like sleep. */
Test(report_workers, unknown_waiting_is_no_sign_of_turns)
{
    struct size_worker all[] = {worker(SHELL, 0, 43, 18, 1), worker(2, 21, 20, 20, 1),
                                worker(3, 21, 20, 20, 1)};
    all[1].lacks_waiting = all[2].lacks_waiting = true;
    expect_guess(all, 3, 3, 1);
}

Test(report_workers, threads_that_serve_a_pool_of_processes_are_no_workers)
{
    for (int load = 1; load <= MOST_LOAD; load++) {
        struct size_worker all[] = {worker(SHELL, 0, 350, 0, load),
                                    worker(2, 50 * load, 300, 0, load),
                                    worker(3, 50 * load, 300, 0, load)};
        all[0].life.weight = 3;
        all[0].crew_sleeps = true;
        expect_at_once(all, 3, 3, load);
    }
}

/* As with Python's fork server. Both are slow to start. */
Test(report_workers, a_main_may_wait_for_its_grandchildren)
{
    for (int load = 1; load <= MOST_LOAD; load++) {
        struct size_worker all[] = {
            worker(SHELL, 0, 100, 200 * load, load), worker(2, 70 * load, 80, 150 * load, load),
            worker(3, 150 * load, 150, 0, load), worker(4, 150 * load, 150, 0, load)};
        all[2].parent = all[3].parent = 2;
        expect_at_once(all, 4, 2, load);
    }
}

/* Where the sleep is as long as the work, a main that prepares and waits has the same totals. */
Test(report_workers, a_main_may_sleep_before_it_does_its_share)
{
    for (int load = 1; load <= MOST_LOAD; load++) {
        struct size_worker all[] = {worker(SHELL, 0, 100, 600, load), worker(2, 600, 100, 0, load),
                                    worker(3, 600, 100, 0, load)};
        if (load == 6 || load == 7)
            expect_guess(all, 3, 2, load);
        else
            expect_at_once(all, 3, 3, load);
    }
}

Test(report_workers, a_main_that_polls_is_no_worker)
{
    for (int load = 1; load <= MOST_LOAD; load++) {
        struct size_worker all[] = {worker(SHELL, 0, 15, 86 * load, load),
                                    worker(2, load, 100, 0, load), worker(3, load, 100, 0, load)};
        all[0].runnable *= fmin(load, 5); /* it waits for a CPU after each sleep */
        expect_at_once(all, 3, 2, load);
    }
}

Test(report_workers, what_the_totals_show_is_no_guess)
{
    for (int load = 1; load <= MOST_LOAD; load++)
        for (int joins_in = 0; joins_in <= 1; joins_in++) {
            struct size_worker all[] = {
                worker(SHELL, 0, 300 + 100 * joins_in, 100 * !joins_in * load, load),
                worker(2, 300 * load, 100, 0, load), worker(3, 300 * load, 100, 0, load)};
            const struct worker_count found = workers_at_once(all, 3);
            cr_expect(found.number == 2 + joins_in && !found.is_guess, "at a load of %d", load);
        }
}

Test(report_workers, starting_thousands_of_summed_threads_is_no_work)
{
    for (int load = 1; load <= MOST_LOAD; load++) {
        struct size_worker all[] = {worker(SHELL, 0, 300, 20 * load, load),
                                    worker(2, load, 310, 9 * load, load)};
        all[1].life.weight = 4;
        all[1].summed = 12000;
        all[1].is_guess = true;
        expect_guess(all, 2, 4, load);
    }
}

/* It lives for a second, and can run for `runnable` of it. */
static struct process process_of(struct thread *thread, int32_t pid, double runnable, int load)
{
    *thread = (struct thread){.kind = THREAD_MAIN,
                              .threads = 1,
                              .origin = "app",
                              .known_time = value_of(1),
                              .user_time = value_of(runnable / load),
                              .waited = value_of(runnable - runnable / load)};
    return (struct process){
        .header = {.pid = pid, .rank = -1, .ticks_per_second = 1000, .end_ticks = 1000},
        .known_time = value_of(1),
        .threads = thread,
        .thread_count = 1};
}

Test(report_workers, short_commands_that_overlap_give_a_guess)
{
    for (int load = 1; load <= MOST_LOAD; load++)
        for (uint32_t n = 1; n <= 4; n++) {
            struct run_size size = {0};
            struct thread row, thread;
            struct process sums = process_of(&row, 0, n - 0.3, load);
            const struct process xargs = process_of(&thread, 1, 0.1, load);
            row.threads = 60;
            row.known_time = value_of(n - 0.3);
            run_size_add_short_commands(&size, &sums);
            run_size_add(&size, &xargs);
            run_size_finish(&size);
            cr_expect(size.threads == n && size.is_guess == (n > 1), "at a load of %d", load);
        }
}

Test(report_workers, the_resource_tracker_of_python_is_no_worker)
{
    for (int load = 1; load <= MOST_LOAD; load++) {
        const char *words[] = {"python3", "-c",
                               "from multiprocessing.resource_tracker import main;main(5)"};
        struct run_size size = {0};
        struct thread threads[2];
        const struct process app = process_of(&threads[0], 1, 1, load);
        struct process tracker = process_of(&threads[1], 2, 0.3, load);
        tracker.command = (struct text_list){words, COUNT_OF(words)};
        run_size_add(&size, &app);
        run_size_add(&size, &tracker);
        run_size_finish(&size);
        cr_expect_eq(size.threads, 1, "at a load of %d", load);
    }
}

Test(report_workers, an_efficiency_that_rests_on_a_guess_is_marked)
{
    for (uint32_t guessed = 0; guessed <= 2; guessed++) {
        const struct catalog_run run = {.id = "id"};
        char settings[] = "none";
        struct study_run runs[2];
        for (uint32_t n = 1; n <= 2; n++)
            runs[n - 1] = (struct study_run){.run = &run,
                                             .ranks = 1,
                                             .threads = n,
                                             .cpus = n,
                                             .settings = settings,
                                             .guesses_threads = n == guessed,
                                             .figures[FIGURE_TIME] = value_of(1.0 / n)};
        struct study study = {.runs = runs, .run_count = 2};
        cr_assert(study_arrange(&study, NULL) && study_compare(&study));
        cr_expect_eq(study.rows[1].efficiency.estimated, guessed > 0);
        cr_expect(!study.rows[1].speedup.estimated);
        cr_assert_eq(study.warnings.count, guessed > 0);
        cr_expect(!guessed || strstr(study.warnings.keys[0]->text, "--tag threads=N"));
    }
}
