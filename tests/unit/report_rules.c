/* The rules about lost time and doubtful counts: runs that trigger each, and runs that must not. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"

TestSuite(report_rules, .init = records_setup, .fini = records_teardown);

#define CONSTRUCT "|omp|/nowhere/app|abcd|1f0"

enum { SWITCH_COLUMN = 2, MILLISECOND = SECOND / 1000 };

static void expect_rules(const char *expected)
{
    struct builder list;
    FILE *out = builder_start(&list);
    json_t *findings = json_at(render_json(), "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        fprintf(out, "%s%s", i ? " " : "",
                json_string_value(json_at(json_array_get(findings, i), "rule")));
    SCOPED_STRING actual = builder_finish(&list);
    cr_expect(strcmp(actual, expected) == 0, "'%s', not '%s'", actual, expected);
}

static void expect_text(const char *part)
{
    expect_words(json_string_value(json_at(render_json(), "findings.0.text")), part);
}

Test(report_rules, uneven_threads)
{
    build_record("run", 1);
    build_region(build_thread(0), NULL, "work", SECOND / 5);
    struct record_region *slow = build_region(build_thread(1), NULL, "work", SECOND);
    save_record("a");
    expect_rules("thread-imbalance");
    expect_text("in 'work': thread 1 took 1.00 s and thread 0 only 200 ms; even work "
                "would save ~400 ms, 20% of the run");
    cr_expect_str_eq(json_string_value(json_at(render_json(), "findings.0.estimated.0")), "lost");
    const char *table = render(report_table);
    cr_expect(strstr(table, "\nFindings\n") &&
              strstr(table, "Findings") < strstr(table, "Placement"));

    slow->ticks = 500 * MILLISECOND;
    save_record("a");
    expect_rules("");
}

Test(report_rules, threads_that_are_no_team_are_not_uneven)
{
    build_record("run", 1);
    build_region(build_thread(0), NULL, "work", SECOND / 10);
    struct record_thread *second = build_thread(1);
    struct record_region *slow = build_region(second, NULL, "work", SECOND);
    save_record("a");
    expect_rules("thread-imbalance");
    slow->calls = 10;
    save_record("a");
    expect_rules("");
    slow->calls = 1;
    second->start_ticks = SECOND;
    save_record("a");
    expect_rules("");
}

static void save_rank(int32_t rank, const char *region, double seconds)
{
    build_record("run", rank + 1)->rank = rank;
    build_automatic(build_thread(0), NULL, region, seconds);
    save_record(rank ? "b" : "a");
}

Test(report_rules, ranks_wait_for_the_one_that_computes_longest)
{
    save_rank(0, "|mpi|MPI_Barrier", 1.5);
    save_rank(1, "|mpi|MPI_Barrier", 0.1);
    expect_rules("rank-imbalance");
    expect_text("wait in MPI for rank 1: outside MPI, rank 1 took 1.90 s and rank 0 only 500 ms");
    save_rank(1, "|mpi|MPI_Barrier", 1.4);
    expect_rules("");
}

Test(report_rules, uneven_ranks_without_mpi_regions)
{
    save_rank(0, CONSTRUCT, 1.5);
    save_rank(1, CONSTRUCT, 0.5);
    expect_text("the ranks are uneven in 'omp app+0x1f0': rank 0 took 1.50 s");
    save_rank(1, CONSTRUCT, 1.4);
    expect_rules("");
}

Test(report_rules, preemption_is_time_spent_waiting_for_a_cpu)
{
    const struct record_header *header = build_record("run", 1);
    struct record_thread *thread = build_thread(0);
    uint64_t *waited = thread->values + header->columns + header->cpu_words;
    *waited = 500000000;
    save_record("a");
    expect_rules("");
    thread->flags |= RECORD_THREAD_WAITED;
    save_record("a");
    expect_rules("preemption");
    expect_text("thread 0 waited for a CPU for 500 ms of its");
    *waited = 90000000;
    save_record("a");
    expect_rules("");
}

Test(report_rules, short_regions)
{
    build_record("run", 1);
    build_text(RECORD_TEXT_MARKER_COST, "1");
    struct record_region *region = build_region(build_thread(0), NULL, "inner", SECOND / 2);
    region->calls = 200000;
    save_record("a");
    expect_rules("short-region");
    expect_text("'inner' is too short to measure well: its 200,000 calls took 2.50 us each");
    region->calls = 20000;
    save_record("a");
    expect_rules("");
    region->calls = 5000;
    region->ticks = MILLISECOND;
    save_record("a");
    expect_rules("");
}

Test(report_rules, only_events_that_were_asked_for_are_missed)
{
    build_record("run", 1);
    const record_ref reason = build_text(RECORD_TEXT_STRING, "no PMU");
    build_event("cycles", RECORD_NO_COLUMN)->reason = reason;
    build_thread(0);
    build_text(RECORD_TEXT_SETTING, "PERFRT_GROUP= default");
    save_record("a");
    expect_rules("");
    build_text(RECORD_TEXT_SETTING, "PERFRT_EVENTS=cycles");
    save_record("a");
    expect_rules("missing-counts");
    expect_text("cycles could not be counted, though asked for: no PMU");
}

Test(report_rules, a_thread_without_its_counts)
{
    build_record("run", 1);
    const record_ref problem = build_text(RECORD_TEXT_STRING, "too many open files");
    build_thread(0)->problem = problem;
    save_record("a");
    expect_text("some counts of 1 thread are missing: too many open files");
}

Test(report_rules, estimates)
{
    build_record("run", 1);
    build_event("cycles", 2)->running_column = 3;
    struct record_thread *thread = build_thread(0);
    thread->values[3] = 1000;
    save_record("a");
    expect_rules("");
    thread->values[4] = 3000;
    save_record("a");
    expect_rules("estimated-counts");
    expect_text("cycles are estimates, scaled up from as little as 25.0%");
}

Test(report_rules, the_greater_loss_comes_first)
{
    build_record("run", 1);
    build_text(RECORD_TEXT_MARKER_COST, "1");
    struct record_thread *first = build_thread(0);
    build_region(first, NULL, "work", SECOND);
    build_region(build_thread(1), NULL, "work", SECOND / 2);
    struct record_region *inner = build_region(first, NULL, "inner", SECOND / 2);
    inner->calls = 200000;
    save_record("a");
    expect_rules("thread-imbalance short-region");
    inner->calls = 400000;
    save_record("a");
    expect_rules("short-region thread-imbalance");
}
