/* Ranks that are missing or died. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "tests/unit/record_builder.h"

TestSuite(report_ranks, .init = records_setup, .fini = records_teardown);

static void save_rank(int32_t rank, int32_t ranks, enum record_state state)
{
    static int32_t pid = 100;
    char name[16];
    struct record_header *header = build_record("run", ++pid);
    header->rank = rank;
    header->ranks = ranks;
    header->state = state;
    build_thread(0);
    snprintf(name, sizeof name, "p%d", pid);
    save_record(name);
}

static void expect_finding(const char *text)
{
    json_t *findings = json_at(render_json(), "findings");
    cr_assert_eq(json_array_size(findings), 1);
    cr_expect_str_eq(json_string_value(json_at(findings, "0.text")), text);
}

Test(report_ranks, a_whole_job_has_no_finding)
{
    save_rank(-1, -1, RECORD_RUNNING);
    save_rank(0, 2, RECORD_REPLACED);
    save_rank(0, 2, RECORD_EXITED);
    save_rank(1, 2, RECORD_EXITED);
    cr_expect_eq(json_array_size(json_at(render_json(), "findings")), 0);
}

Test(report_ranks, missing_ones_show_with_the_remedy_in_every_format)
{
    save_rank(1, 8, RECORD_EXITED);
    save_rank(4, 8, RECORD_EXITED);
    expect_finding(
        "no record of ranks 0, 2-3, 5-7 (6 of 8), which every figure therefore leaves out");
    expect_words(render(report_table), "Warning no record of ranks 0, 2-3, 5-7 (6 of 8)");
    expect_words(render(report_summary), "Warning no record of ranks 0, 2-3, 5-7 (6 of 8)");
    expect_words(render(report_summary), "Remedy: a rank that");
}

Test(report_ranks, gaps_show_where_the_size_is_unknown)
{
    save_rank(0, -1, RECORD_EXITED);
    save_rank(2, -1, RECORD_EXITED);
    expect_finding("no record of rank 1, which every figure therefore leaves out");
}

Test(report_ranks, a_long_list_is_cut_in_text_only)
{
    for (int32_t rank = 0; rank < 40; rank += 2)
        save_rank(rank, INT32_MAX, RECORD_EXITED);
    json_t *finding = json_at(render_json(), "findings.0");
    cr_expect(strstr(json_string_value(json_at(finding, "text")),
                     "29, 31 and 2147483611 more (2147483627 of 2147483647)"));
    cr_expect_eq(json_integer_value(json_at(finding, "ranks.19.1")), INT32_MAX - 1);
}

Test(report_ranks, dead_ones_are_named_with_their_host)
{
    save_rank(0, 3, RECORD_EXITED);
    save_rank(1, 3, RECORD_RUNNING);
    save_rank(1, 3, RECORD_RUNNING);
    save_rank(2, 3, RECORD_RUNNING);
    expect_finding("a process died in ranks 1-2 (2 of 3), on n01");
}

static void save_working_rank(int32_t rank, int32_t ranks)
{
    char name[] = {(char)('a' + rank), '\0'}, *record = (char *)build_record("run", 10 + rank);
    ((struct record_header *)record)->rank = rank;
    ((struct record_header *)record)->ranks = ranks;
    build_event("work", 2);
    const record_ref group =
        build_text(RECORD_TEXT_GROUP, "G EVENTSET\nA work\nMETRICS\nRate A/time\n");
    ((struct record_text *)(record + group))->bytes[1] = '\0';
    build_region(build_thread(0), NULL, "solve", rank ? SECOND : SECOND / 5)->values[2] = 70;
    save_record(name);
}

Test(report_ranks, the_spread_of_the_others_does_not_pass_for_that_of_all)
{
    save_working_rank(0, 2);
    save_working_rank(1, 2);
    const char *table = render(report_table);
    expect_words(table, "solve 2 2 200 ms 600 ms 1.00 s 600 ms 1.20 s");
    expect_words(table, "Rate\n solve 140");
    expect_words(table, "the ranks are uneven");

    save_working_rank(0, 3);
    save_working_rank(1, 3);
    table = render(report_table);
    expect_words(table, "solve >2 >2 n/a n/a >1.00 s n/a >1.20 s");
    expect_words(table, "Unavailable One call: some ranks left no record");
    expect_words(table, "solve n/a n/a >1.00 s");
    expect_words(table, ">2 >2 n/a n/a >2.00 s");
    cr_expect_not(has_words(table, "Rate\n solve 140"));
    cr_expect_not(has_words(table, "the ranks are uneven"));
    render_view.by = BY_RANK;
    expect_words(render(report_table), "solve >2 n/a n/a >1.00 s");
}
