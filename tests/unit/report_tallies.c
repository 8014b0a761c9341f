/* Numbers that the report merges without knowing their feature. */
#include <criterion/criterion.h>

#include "tests/unit/record_builder.h"

TestSuite(report_tallies, .init = records_setup, .fini = records_teardown);

static void save_peak(const char *name, int32_t pid, uint64_t bytes, uint32_t flags)
{
    build_record("run", pid);
    build_thread(0);
    const record_ref reason = flags ? build_text(RECORD_TEXT_STRING, "it was killed") : 0;
    struct record_tally *tally = build_tally("memory.peak_bytes", NULL, NULL, bytes);
    tally->flags = RECORD_TALLY_PEAK | flags;
    tally->reason = reason;
    save_record(name);
}

Test(report_tallies, the_largest_peak_counts)
{
    save_peak("a", 1, 3000000, 0);
    save_peak("b", 2, 5000000, 0);
    expect_words(render(report_table), "app 1 3.00 MB\n app 2 5.00 MB\n all 2 5.00 MB\n");
}

Test(report_tallies, a_part_never_passes_for_the_whole)
{
    save_peak("a", 1, 3000000, 0);
    save_peak("b", 2, 5000000, RECORD_TALLY_PARTIAL);
    save_peak("c", 3, 9000000, RECORD_TALLY_UNKNOWN);
    expect_words(render(report_table), "app 2 >5.00 MB\n app 3 n/a\n all 3 >5.00 MB\n Unavailable "
                                       "Peak memory (in part): it was killed\n");
    const char *csv = render(report_csv);
    expect_words(csv, ",0,3000000,,,,,run,1,3,,\r\nrun,n01,2,");
    expect_words(csv, ",0,,,,,,run,1,3,,\"peak_bytes at least 5000000\"\r\nrun,n01,3,");
    json_t *json = render_json();
    cr_expect(json_is_null(json_at(json, "processes.1.memory.peak_bytes")));
    cr_expect(json_is_null(json_at(json, "processes.2.memory.peak_bytes")));
    cr_expect_eq(
        json_integer_value(json_at(json, "processes.1.memory.unavailable.peak_bytes.at_least")),
        5000000);
    cr_expect_str_eq(
        json_string_value(json_at(json, "processes.2.memory.unavailable.peak_bytes.reason")),
        "it was killed");
}

Test(report_tallies, a_record_without_one_makes_it_partial)
{
    save_peak("a", 1, 3000000, 0);
    build_record("run", 2);
    save_record("b");
    expect_words(render(report_table), "all 2 >3.00 MB\n");
}

static uint32_t expect_sums(const struct report *report)
{
    struct overview overview;
    overview_read(&overview, report, NULL);
    cr_expect_eq(value_whole(tally_of(&overview.tallies, "io", NULL)), 33);
    cr_expect_eq(value_whole(tally_of(&overview.tallies, "io", "log")), 3);
    cr_expect(tally_of(&overview.tallies, "io", "other").meaningless);
    cr_expect_eq(tally_of(&overview.kept[1].process->threads[0].tallies, "io", NULL).number, 200);
    cr_expect_eq(value_whole(tally_of(&overview.regions.paths[0].tallies, "io", NULL)), 3000);
    return 1;
}

Test(report_tallies, keys_and_owners_stay_apart)
{
    for (uint64_t pid = 1; pid <= 2; pid++) {
        build_record("run", (int32_t)pid);
        const struct record_thread *thread = build_thread(0);
        build_tally("io", "log", NULL, pid);
        build_tally("io", "data", NULL, 10 * pid);
        build_tally("io", NULL, thread, 100 * pid);
        build_tally("io", NULL, build_region(thread, NULL, "dump", 1), 1000 * pid);
        save_record(pid == 1 ? "a" : "b");
    }
    render(expect_sums);
    render_view.flat = true;
    render(expect_sums);
}

Test(report_tallies, an_owner_that_is_none_is_damage)
{
    build_record("run", 1);
    build_tally("io", NULL, build_event("cycles", 2), 1);
    save_record("a");
    render(report_table);
    cr_expect(render_failed());
}
