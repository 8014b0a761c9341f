/* Right numbers, and none where nothing was measured. */
#include <criterion/criterion.h>

#include "tests/unit/record_builder.h"

TestSuite(report_values, .init = records_setup, .fini = records_teardown);

#define THREAD "processes.0.threads."
#define expect_number(path, value)                                                                 \
    cr_expect(json_is_number(json_at(json, path)) &&                                               \
                  json_number_value(json_at(json, path)) == (value),                               \
              "%s is %g", path, json_number_value(json_at(json, path)))
#define expect_null(path) cr_expect(json_is_null(json_at(json, path)), "%s", path)

Test(report_values, unmeasured_is_null)
{
    build_record("run", 100);
    build_event("faults", 2);
    build_thread(3)->flags |= RECORD_THREAD_FOUND;
    build_thread(0)->flags = 0;
    build_thread(1)->missing_in_totals.bits[0] = 1 << 2;
    struct record_thread *thread = build_thread(2);
    thread->missing_in_regions.bits[0] = 1 << 2 | 1 << AWAY_COLUMN;
    thread->values[2] = 7;
    build_region(thread, NULL, "done", 5);
    struct record_region *open = build_region(thread, NULL, "open", 0);
    open->calls = 0;
    open->open = 1;
    save_record("a");

    json_t *json = render_json();
    expect_null(THREAD "0.time");
    expect_null(THREAD "0.counts.task-clock");
    expect_null(THREAD "1.counts.faults");
    expect_number(THREAD "1.counts.task-clock", 0);
    expect_number(THREAD "2.counts.faults", 7);
    expect_null(THREAD "2.regions.0.counts.faults");
    expect_null(THREAD "2.regions.0.counts.task-clock");
    expect_null(THREAD "2.regions.1.min");
    expect_null(THREAD "2.regions.1.max");
    expect_null(THREAD "3.time");
    const char *table = render(report_table);
    expect_words(table, "0 100 n/a n/a n/a\n");
    expect_words(table, "sum >0 s >7\n");
    expect_words(table, "open * 0 >0 s >0 s n/a n/a n/a\n");
}

Test(report_values, multiplexed_counts_are_scaled)
{
    static const int64_t running_and_missed[][2] = {{250, 750}, {0, 10}, {99999, 1}, {10, -1}};
    build_record("run", 100);
    build_event("cycles", 2)->running_column = 3;
    for (uint32_t i = 0; i < COUNT_OF(running_and_missed); i++) {
        struct record_thread *thread = build_thread(i);
        thread->values[2] = 1000000;
        thread->values[3] = (uint64_t)running_and_missed[i][0];
        thread->values[4] = (uint64_t)running_and_missed[i][1];
    }
    save_record("a");

    json_t *json = render_json();
    expect_number(THREAD "0.counts.cycles", 4000000);
    expect_number(THREAD "0.coverage.cycles", 0.25);
    expect_null(THREAD "1.counts.cycles");
    expect_number(THREAD "2.counts.cycles", 1000000);
    cr_expect_null(json_object_get(json_at(json, THREAD "2"), "coverage"));
    expect_number(THREAD "3.counts.cycles", 1000000);
    const char *table = render(report_table);
    expect_words(table, " ~4,000,000\n");
    expect_words(table, "25.0%");
    const char *csv = render(report_csv);
    expect_words(csv, ",4000000,,,,,run,1,3,,\"cycles 25.0%\"\r\n");
}

Test(report_values, region_cpu_time_leaves_out_time_away)
{
    build_record("run", 100);
    const struct record_thread *thread = build_thread(0);
    build_region(thread, NULL, "busy", 1000)->values[AWAY_COLUMN] = 400;
    build_region(thread, NULL, "asleep", 1000)->values[AWAY_COLUMN] = 1001;
    save_record("a");

    json_t *json = render_json();
    expect_number(THREAD "0.regions.0.counts.task-clock", 600000);
    expect_number(THREAD "0.regions.1.counts.task-clock", 0);
}

Test(report_values, folded_threads_merge_by_origin)
{
    static const char *const origins[] = {"libpool.so", "app", "libpool.so"};
    build_record("run", 100);
    for (uint32_t i = 0; i < COUNT_OF(origins); i++) {
        const record_ref origin = build_text(RECORD_TEXT_STRING, origins[i]);
        struct record_thread *thread = build_thread(i + 1);
        thread->flags |= RECORD_THREAD_FOLDED;
        thread->threads = 10;
        thread->origin = origin;
        thread->values[CPU_COLUMN] = 50;
        build_region(thread, build_region(thread, NULL, "task", SECOND), "part", (i + 1) * SECOND);
    }
    save_record("a");

    json_t *json = render_json();
    cr_assert_eq(json_array_size(json_at(json, "processes.0.threads")), 2);
    cr_assert_eq(json_array_size(json_at(json, THREAD "1.regions")), 2);
    expect_number(THREAD "1.index", 3);
    expect_number(THREAD "1.threads", 20);
    expect_number(THREAD "1.counts.task-clock", 100);
    expect_number(THREAD "1.regions.1.calls", 2);
    expect_number(THREAD "1.regions.1.min", 1);
    expect_number(THREAD "1.regions.1.max", 3);
    const char *table = render(report_table);
    expect_words(table, "part ~3.00 s n/a 3 n/a n/a n/a n/a 6.00 s\n");
}

Test(report_values, spread_is_apart_from_the_sum)
{
    build_record("run", 100);
    for (uint32_t i = 0; i < 2; i++)
        build_region(build_thread(i), NULL, "sleep", (1 + 2 * i) * SECOND);
    save_record("a");

    const char *text = render(report_table);
    expect_words(text, "Region Threads sum min mean max mean sum Max in\n"
                       " sleep 2 2 1.00 s 2.00 s 3.00 s 2.00 s 4.00 s thread 1\n");
    text = render(report_summary);
    expect_words(text, "sleep 3.00 s slowest of 2 threads\n");
}

Test(report_values, processes_may_count_different_events)
{
    for (int32_t i = 0; i < 2; i++) {
        build_record("run", 100 + i);
        build_event(i ? "second" : "first", 2);
        struct record_thread *thread = build_thread(0);
        thread->values[2] = 5 + i;
        build_region(thread, NULL, "work", 1)->values[2] = 1 + i;
        save_record(i ? "b" : "a");
    }
    const char *text = render(report_csv);
    expect_words(text, ",task-clock,first,second,user_time,kernel_time,waited,blocked_time,elapsed,"
                       "run_id,run_ranks,run_threads,run_repeat,coverage\r\n");
    expect_words(text, ",0,5,,,,,,,run,1,2,,\r\n");
    expect_words(text, ",0,,6,,,,,,run,1,2,,\r\n");
    text = render(report_table);
    expect_words(text, ">5 >6\n");
    expect_words(text, ">1 >2\n");
}

Test(report_values, notes_say_each_thing_once)
{
    for (int32_t i = 0; i < 2; i++) {
        build_record("run", 100 + i)->dropped_calls = 4;
        const record_ref reason = build_text(RECORD_TEXT_STRING, "no PMU");
        const record_ref remedy = build_text(RECORD_TEXT_STRING, "use bare metal");
        for (int e = 0; e < 2; e++) {
            struct record_event *event = build_event(e ? "cycles" : "branches", RECORD_NO_COLUMN);
            event->reason = reason;
            event->remedy = remedy;
        }
        build_text(RECORD_TEXT_WARNING, "bad mask");
        build_thread(0);
        save_record(i ? "b" : "a");
    }
    const char *table = render(report_table);
    expect_words(table, "Notes\n Unavailable branches, cycles: no PMU\n Remedy: use bare metal\n"
                        " Dropped 8 region calls");
    expect_words(table, "Warning bad mask (2 times)\n");
}
