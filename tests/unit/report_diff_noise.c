/* The gate on repeated and on disturbed runs. */
#include <criterion/criterion.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"
#include "tools/report/diff/diff.h"

TestSuite(report_diff_noise, .init = records_setup, .fini = records_teardown);

/* Its threads share CPU 0, and each spends its life in the region "solve". */
struct run {
    double on_cpu, waited; /* each thread's seconds */
    uint32_t threads;
    bool has_extra_region;
};

static struct catalog catalogs[SIDES];

static void add_run(int side, struct run run)
{
    static int32_t runs;
    SCOPED_STRING name = new_string("run%d", ++runs);
    const uint64_t ticks = (uint64_t)((run.on_cpu + run.waited) * SECOND);
    build_record(name, runs)->end_ticks = ticks;
    for (uint32_t t = 0; t < (run.threads ? run.threads : 1); t++) {
        struct record_thread *thread = build_thread(t);
        struct record_region *solve = build_region(thread, NULL, "solve", ticks);
        thread->flags |= RECORD_THREAD_WAITED;
        thread->ticks = ticks;
        solve->values[AWAY_COLUMN] = (uint64_t)(run.waited * SECOND);
        thread->values[CPU_COLUMN] = (uint64_t)(run.on_cpu * 1e9);
        thread->values[COLUMNS + 1] = (uint64_t)(run.waited * 1e9);
        if (run.has_extra_region)
            build_region(thread, solve, "extra", ticks / 2);
    }
    catalog_add(&catalogs[side], save_record(name));
}

static void add_runs(int side, uint32_t count, struct run run)
{
    for (uint32_t i = 0; i < count; i++)
        add_run(side, run);
}

/* Of all runs since the last call. */
static struct diff compared(const char *measure, const char *region)
{
    struct diff diff = {.question = {measure, region, 5, WORSE_AS_USUAL}};
    for (int side = 0; side < SIDES; side++) {
        struct catalog *catalog = new_array(1, sizeof *catalog);
        struct series *series = &diff.series[side];
        *catalog = catalogs[side];
        catalogs[side] = (struct catalog){0};
        for (uint32_t r = 0; r < catalog->run_count; r++)
            *APPEND(series->others, series->other_count) = &catalog->runs[r];
        series_keep_one(series, &diff.sides[side], (struct report){.catalog = catalog});
    }
    cr_assert(diff_compare(&diff));
    return diff;
}

Test(report_diff_noise, waiting_that_could_reverse_the_verdict)
{
    static const struct {
        struct run old, new;
        enum diff_verdict of_one, of_five;
    } cases[] = {
        {{.on_cpu = 1}, {1, .waited = 0.5}, VERDICT_TROUBLE, VERDICT_TROUBLE},
        {{1, .waited = 0.5}, {.on_cpu = 1.2}, VERDICT_TROUBLE, VERDICT_TROUBLE},
        {{1, .waited = 0.5}, {1, .waited = 0.5}, VERDICT_TROUBLE, VERDICT_PASSED},
        {{.on_cpu = 1}, {2, .waited = 0.5}, VERDICT_REGRESSION, VERDICT_REGRESSION},
        {{.on_cpu = 2}, {1, .waited = 0.5}, VERDICT_PASSED, VERDICT_PASSED},
        /* Threads that wait only for each other, and then for a neighbour too. */
        {{1, 3, .threads = 4}, {1, 3, .threads = 4}, VERDICT_PASSED, VERDICT_PASSED},
        {{1, 3, .threads = 4}, {1.1, 3.3, .threads = 4}, VERDICT_REGRESSION, VERDICT_REGRESSION},
        {{.on_cpu = 1}, {1, 1, .threads = 2}, VERDICT_REGRESSION, VERDICT_REGRESSION},
        {{1, 3, .threads = 4}, {1, 4, .threads = 4}, VERDICT_TROUBLE, VERDICT_TROUBLE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (uint32_t runs = 1; runs <= 5; runs += 4)
            for (int of_region = 0; of_region <= 1; of_region++) {
                add_runs(OLD, runs, cases[i].old);
                add_runs(NEW, runs, cases[i].new);
                const struct diff diff = compared("time", of_region ? "solve" : NULL);
                cr_expect_eq(diff.verdict, runs == 1 ? cases[i].of_one : cases[i].of_five,
                             "case %zu, %u runs: %s", i, runs, diff.explanation);
                cr_expect_eq(diff.undecided, diff.verdict == VERDICT_TROUBLE);
            }
    add_run(OLD, (struct run){.on_cpu = 1});
    add_run(NEW, (struct run){1, .waited = 0.5});
    cr_expect_eq(compared("task-clock", NULL).verdict, VERDICT_PASSED);
}

Test(report_diff_noise, noise_asks_for_more_runs)
{
    for (int i = 0; i < 3; i++) {
        add_run(OLD, (struct run){.on_cpu = 1 + 0.05 * i});
        add_run(NEW, (struct run){.on_cpu = 1 + 0.05 * i, .has_extra_region = i == 0});
    }
    const struct diff diff = compared("time", NULL);
    cr_expect(diff.undecided && diff.runs_needed > 10 && diff.runs_needed < 30);
    expect_words(diff.explanation, "perfrt run --repeat");
    cr_expect_float_eq(diff.chosen.values[OLD].number, 1.05, 1e-5);
    cr_assert_eq(diff.region_count, 2);
    const struct diff_row *extra = &diff.regions[!!diff.regions[0].paths[OLD]];
    cr_expect(extra->figures[NEW]->runs_with == 1 && extra->values[NEW].number == 0);
}
