/* Which regions of two runs are the same, and when a change is a regression. */
#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"
#include "tools/report/diff/diff.h"

TestSuite(report_diff, .init = records_setup, .fini = records_teardown);

/* Names are comma-separated; `expected` has the new position of each old one, or a dash. */
static void expect_matches(const char *old, const char *new, const char *expected)
{
    struct call_tree trees[SIDES] = {0};
    for (int side = 0; side < SIDES; side++) {
        SCOPED_STRING names = new_string("%s", side == OLD ? old : new);
        for (char *rest = names, *name; (name = strsep(&rest, ","));) {
            struct region region = {.name = name, .kind = REGION_OPENMP, .parent = NO_PARENT};
            if (strstr(name, " tasks"))
                region.kind = REGION_OPENMP_TASKS;
            release(call_tree_paths(&trees[side],
                                    &(struct thread){.regions = &region, .region_count = 1}));
        }
    }
    uint32_t *matches = diff_match(&trees[OLD], &trees[NEW]);
    char actual[16] = "";
    for (uint32_t n = 0; n < trees[OLD].count; n++)
        actual[n] = matches[n] == NO_PATH ? '-' : (char)('0' + matches[n]);
    cr_expect_str_eq(actual, expected, "%s: %s, not %s", old, actual, expected);
    release(matches);
}

Test(report_diff, constructs_that_moved)
{
    expect_matches("omp f a.c:92,omp f a.c:99", "omp f a.c:106,omp f a.c:99", "10");
    expect_matches("omp f a.c:5,omp f a.c:5 tasks", "omp f a.c:7,omp f a.c:7 tasks", "01");
    expect_matches("omp f a.c:5,omp f a.c:9", "omp f a.c:9", "-0");
    expect_matches("omp f a.c:5", "omp g a.c:5", "-");
    expect_matches("omp app+0x20,omp app+0x10", "omp g a.c:5,omp f a.c:1", "01");
    expect_matches("omp app+0x20,omp app+0x10", "omp g a.c:5", "--");
}

static struct record_thread *run_of(const char *name, double seconds, uint64_t flops)
{
    static const char group[] = "G|EVENTSET\nF flops\nMETRICS\nRate [FLOP/s] F/time\n";
    struct record_header *header = build_record(name, 1);
    header->end_ticks = (uint64_t)(seconds * SECOND);
    ((struct record_text *)((char *)header + build_text(RECORD_TEXT_GROUP, group)))->bytes[1] = 0;
    build_event("flops", 2);
    struct record_thread *thread = build_thread(0);
    thread->values[2] = flops;
    return thread;
}

static enum diff_verdict verdict_on(const char *old_path, struct diff_question question)
{
    const char *paths[SIDES] = {old_path, save_record("new")};
    struct catalog catalogs[SIDES] = {0};
    struct diff diff = {.question = question};
    for (int side = 0; side < SIDES; side++) {
        catalog_add(&catalogs[side], paths[side]);
        results_read(&diff.sides[side],
                     &(struct report){.catalog = &catalogs[side], .run = catalogs[side].runs});
    }
    cr_assert(diff_compare(&diff));
    const enum diff_verdict verdict = diff.verdict;
    return verdict;
}

#define expect_verdict(expected, ...)                                                              \
    cr_expect_eq(verdict_on(old, (struct diff_question){__VA_ARGS__}), VERDICT_##expected)

Test(report_diff, wall_time_events_and_rates)
{
    run_of("old", 2, 1000);
    SCOPED_STRING old = new_string("%s", save_record("old"));
    run_of("new", 2.2, 800);
    expect_verdict(PASSED, .measure = "time", .limit = 10);
    expect_verdict(REGRESSION, .measure = "time", .limit = 9.9);
    expect_verdict(PASSED, .measure = "flops", .limit = 0);
    expect_verdict(REGRESSION, .measure = "flops", .limit = 0, .worse = WORSE_LOWER);
    expect_verdict(REGRESSION, .measure = "rate [flop/s]", .limit = 19);
    run_of("new", 1, 5000);
    expect_verdict(PASSED, .measure = "Rate", .limit = 0);
}

Test(report_diff, what_was_not_measured_never_passes)
{
    build_region(run_of("old", 2, 0), NULL, "solve", SECOND);
    SCOPED_STRING old = new_string("%s", save_record("old"));
    struct record_thread *thread = run_of("new", 2, 1);
    expect_verdict(REGRESSION, .measure = "flops", .limit = 1000);
    expect_verdict(TROUBLE, .measure = "time", .region = "solve", .limit = 5);
    build_region(thread, NULL, "solve", 2 * SECOND);
    expect_verdict(REGRESSION, .measure = "time", .region = "solve", .limit = 5);
    thread->missing_in_totals.bits[0] = 1 << 2;
    expect_verdict(TROUBLE, .measure = "flops", .limit = 5);
    build_record("new", 1)->state = RECORD_RUNNING;
    expect_verdict(TROUBLE, .measure = "time", .limit = 5);
    struct record_header *header = build_record("new", 1);
    header->rank = 0;
    header->ranks = 2;
    expect_verdict(TROUBLE, .measure = "time", .limit = 5);
}

Test(report_diff, mpi_calls_that_one_run_has_not_measured_are_left_out)
{
    build_region(run_of("old", 2, 0), NULL, "solve", SECOND);
    SCOPED_STRING old = new_string("%s", save_record("old"));
    struct record_thread *thread = run_of("new", 2, 0);
    struct record_region *solve = build_region(thread, NULL, "solve", SECOND);
    solve->self_ticks -= build_automatic(thread, solve, "|mpi|MPI_Send", 0.5)->ticks;
    expect_verdict(PASSED, .measure = "time", .region = "*", .limit = 5);
    expect_verdict(TROUBLE, .measure = "self", .region = "solve", .limit = 5);
}
