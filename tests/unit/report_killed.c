/* What the report makes of processes, threads and calls that never finished, and of lost data. */
#include <criterion/criterion.h>
#include <errno.h>

#include "tests/unit/record_builder.h"

TestSuite(report_killed, .init = records_setup, .fini = records_teardown);

#define PROCESS "processes.0."
#define MAIN PROCESS "threads.0."

static void expect_number(json_t *root, const char *path, double expected)
{
    const json_t *found = json_at(root, path);
    cr_expect(json_is_number(found), "%s", path);
    cr_expect_float_eq(json_number_value(found), expected, 1e-9 * (1 + expected), "%s is %g", path,
                       json_number_value(found));
}

static struct record_region *left_open(struct record_region *region, double since)
{
    *region = (struct record_region){region->block,  region->thread,
                                     region->parent, region->name,
                                     .open = 1,      .begun_ticks = (uint64_t)(since * SECOND)};
    return region;
}

/* "all" has been open since 0.5 s, and "step" within it ran from 1 to 1.25 s. */
static struct record_thread *build_killed(enum record_state state)
{
    struct record_header *header = build_record("run", 100);
    header->state = state;
    header->end_ticks = state == RECORD_KILLED ? 2 * SECOND : 0;
    build_event("faults", 2);
    struct record_thread *thread = build_thread(0);
    thread->flags = RECORD_THREAD_BASELINE;
    thread->values[2] = 1000;
    struct record_region *all = left_open(build_region(thread, NULL, "all", 0), 0.5);
    struct record_region *step = build_region(thread, all, "step", SECOND / 4);
    step->begun_ticks = SECOND;
    step->values[2] = 7;
    return thread;
}

Test(report_killed, an_observed_death_leaves_whole_totals)
{
    struct record_seen *seen = build_seen(build_killed(RECORD_KILLED), RECORD_SEEN_TO_END, 2);
    seen->values[CPU_COLUMN] = 1900000000;
    seen->values[2] = 40;
    seen->times = (struct record_times){40000000, 1500000000, 400000000};
    seen->flags |= RECORD_SEEN_WAITED | RECORD_SEEN_SCALED;
    seen->partial.bits[0] = 1 << 2;
    build_tally("memory.peak_bytes", NULL, NULL, 0)->flags = RECORD_TALLY_UNKNOWN;
    build_seen(NULL, 0, 1.9)->values[SEEN_PEAK_BYTES] = 5000000;
    save_record("a");
    json_t *root = render_json();
    cr_expect_str_eq(json_string_value(json_at(root, PROCESS "state")), "killed");
    expect_number(root, PROCESS "time", 2);
    expect_number(root, PROCESS "memory.unavailable.peak_bytes.at_least", 5e6);
    expect_number(root, MAIN "time", 2);
    expect_number(root, MAIN "counts.task-clock", 1.9e9);
    cr_expect(json_is_null(json_at(root, MAIN "counts.faults")));
    expect_number(root, MAIN "unavailable.faults.at_least", 40);
    expect_number(root, MAIN "kernel_time", 0.4);
    expect_number(root, MAIN "blocked_time", 0.06);
    cr_expect_eq(json_array_size(json_at(root, MAIN "estimated")), 5);
    cr_expect_str_eq(json_string_value(json_at(root, MAIN "estimated.0")), "task-clock");
    cr_expect_null(json_object_get(json_at(root, PROCESS "threads.0"), "coverage"));
    expect_number(root, MAIN "regions.0.calls", 0);
    expect_number(root, MAIN "regions.0.time", 1.5);
    expect_number(root, MAIN "regions.0.self_time", 1.25);
    expect_number(root, MAIN "regions.0.unavailable.faults.at_least", 7);
    const char *table = render(report_table);
    expect_words(table, "2.00 s ~1.90 s >40");
    cr_expect_not(has_words(table, "shared the hardware"));
    expect_words(table, "all * 0 1.50 s 1.25 s n/a n/a n/a");
}

Test(report_killed, time_off_a_cpu_after_the_last_look_is_neither_waiting_nor_blocking)
{
    struct record_seen *seen = build_seen(build_killed(RECORD_KILLED), RECORD_SEEN_TO_END, 2);
    seen->values[CPU_COLUMN] = 500000000;
    seen->times = (struct record_times){.waited_ns = 1000000000, .user_ns = 500000000};
    seen->flags |= RECORD_SEEN_WAITED | RECORD_SEEN_SCALED;
    seen->undivided_us = 200000;
    save_record("a");
    json_t *root = render_json();
    expect_number(root, MAIN "unavailable.waited.at_least", 1);
    expect_number(root, MAIN "unavailable.blocked_time.at_least", 0.3);
    const char *table = render(report_table);
    expect_words(table, "blocked 200 ms (10%)");
    expect_words(table, ">1.00 s of its 2.00 s");
}

Test(report_killed, without_an_observer_the_last_timestamp_is_a_lower_bound)
{
    build_killed(RECORD_RUNNING);
    save_record("a");
    json_t *root = render_json();
    cr_expect(json_is_null(json_at(root, PROCESS "time")));
    expect_number(root, PROCESS "unavailable.time.at_least", 1.25);
    cr_expect(json_is_null(json_at(root, MAIN "time")));
    expect_number(root, MAIN "unavailable.time.at_least", 1.25);
    expect_number(root, MAIN "unavailable.task-clock.at_least", 0.25e9);
    expect_number(root, MAIN "unavailable.faults.at_least", 7);
    expect_number(root, MAIN "regions.0.unavailable.time.at_least", 0.75);
    expect_number(root, MAIN "regions.1.time", 0.25);
    const char *table = render(report_table);
    expect_words(table, ">1.25 s >250 ms >7");
    expect_words(table, "all * 0 >750 ms >500 ms");
    expect_words(render(report_csv), "time at least 0.75; self_time at least 0.5");
    expect_words(render(report_summary), "all >750 ms");
}

Test(report_killed, a_reading_before_the_end_is_a_lower_bound)
{
    struct record_seen *seen = build_seen(build_killed(RECORD_RUNNING), 0, 1.5);
    seen->values[CPU_COLUMN] = 1400000000;
    seen->values[2] = 3; /* a region has counted more since */
    save_record("a");
    expect_words(render(report_table), ">1.50 s >1.40 s >7");
}

Test(report_killed, an_open_call_is_no_finished_one)
{
    build_record("run", 100);
    struct record_region *region = build_region(build_thread(0), NULL, "work", SECOND / 10);
    region->open = 1;
    region->begun_ticks = SECOND / 2;
    save_record("a");
    expect_words(render(report_table), "work * 1 600 ms 600 ms 100 ms 100 ms 100 ms");
    expect_number(render_json(), MAIN "regions.0.finished_time", 0.1);
}

Test(report_killed, the_mpi_share_holds_the_call_in_which_a_rank_died)
{
    const struct record_thread *thread = build_killed(RECORD_KILLED);
    left_open(build_automatic(thread, NULL, "|mpi|MPI_Recv", 0), 1.5);
    save_record("a");
    expect_words(render(report_table), "2.00 s 1.50 s 500 ms 0 s 25.0%");

    thread = build_killed(RECORD_RUNNING);
    left_open(build_automatic(thread, NULL, "|mpi|MPI_Recv", 0), 1.5);
    build_seen(thread, 0, 1.75);
    save_record("a");
    expect_words(render(report_table), ">1.75 s >1.50 s >250 ms 0 s n/a");
}

Test(report_killed, lost_data_makes_sums_lower_bounds)
{
    struct record_header *header = build_record("run", 100);
    header->unsaved_bytes = 4096;
    header->unsaved_error = EFBIG;
    build_region(build_thread(0), NULL, "work", SECOND / 2);
    save_record("a");
    const char *table = render(report_table);
    expect_words(table, "work >1 >500 ms >500 ms");
    expect_words(table, "`ulimit -f`");
    expect_words(render(report_summary), "work >500 ms");
    expect_words(render(report_csv), "`ulimit -f`");
    expect_words(json_string_value(json_at(render_json(), PROCESS "loss")), "`ulimit -f`");
}
