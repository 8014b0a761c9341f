/* Each rule, with runs that trigger it and runs that must not. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"

TestSuite(report_findings, .init = records_setup, .fini = records_teardown);

enum { MILLISECOND_NS = 1000000 };

static struct record_header *listed_process(int32_t rank, const char *list)
{
    struct record_header *header = build_record("run", 100 + rank);
    header->rank = rank;
    if (list)
        build_text(RECORD_TEXT_CPU_LIST, list);
    return header;
}

static struct record_thread *worker(uint32_t index, uint64_t cpu_bits, uint64_t cpu_ms)
{
    struct record_thread *thread = build_thread(index);
    thread->values[CPU_COLUMN] = cpu_ms * MILLISECOND_NS;
    thread->values[COLUMNS] = cpu_bits;
    return thread;
}

static void expect_findings(const char *expected)
{
    struct builder list;
    FILE *out = builder_start(&list);
    json_t *findings = json_at(render_json(), "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        fprintf(out, "%s%s", i ? "; " : "",
                json_string_value(json_at(json_array_get(findings, i), "text")));
    SCOPED_STRING actual = builder_finish(&list);
    cr_expect(strcmp(actual, expected) == 0, "'%s', not '%s'", actual, expected);
}

static void make_wait(struct record_thread *thread, uint64_t ms)
{
    thread->flags |= RECORD_THREAD_WAITED;
    thread->values[COLUMNS + 1] = ms * MILLISECOND_NS;
}

Test(report_findings, sharing_explains_only_the_waits_on_the_shared_cpus)
{
    listed_process(-1, "0,0,1");
    make_wait(worker(0, 1, 500), 500);
    make_wait(worker(1, 1, 500), 500);
    struct record_thread *other = worker(2, 2, 500);
    save_record("a");
    expect_findings(
        "2 busy threads shared CPU 0 of n01, which cost ~500 ms of 1.00 s: thread 0, thread 1");
    make_wait(other, 300);
    save_record("a");
    expect_findings("2 busy threads shared CPU 0 of n01, which cost ~500 ms of 1.00 s: thread 0, "
                    "thread 1; threads on n01 were "
                    "preempted: thread 2 waited for a CPU for 300 ms of its 1.00 s");
}

Test(report_findings, a_preempted_thread_is_named_with_its_process)
{
    build_record("run", 7);
    make_wait(worker(0, 3, 500), 500);
    save_record("a");
    build_record("run", 8);
    worker(0, 3, 500);
    save_record("b");
    expect_findings("threads on n01 were preempted: pid 7 thread 0 waited for a CPU for 500 ms of "
                    "its 1.00 s");
}

Test(report_findings, a_wrong_mask_shows_in_every_format)
{
    listed_process(-1, "0,1");
    worker(0, 1, 500);
    worker(1, 2, 1);
    worker(2, 1, 500);
    save_record("a");
    const char *const shared = "Warning 2 busy threads shared CPU 0 of n01, which cost up to 500 "
                               "ms of\n 1.00 s: thread 0, thread 2\n";
    const char *const idle = "Warning CPU 1 of n01 stayed idle, though listed\n";
    const char *text = render(report_table);
    expect_words(text, shared);
    expect_words(text, idle);
    expect_words(text, "Remedy: list a CPU");
    text = render(report_summary);
    expect_words(text, shared);
    expect_words(text, idle);
    json_t *findings = json_at(render_json(), "findings");
    cr_expect_str_eq(json_string_value(json_at(findings, "0.rule")), "shared-cpu");
    cr_expect_str_eq(json_string_value(json_at(findings, "1.rule")), "idle-cpu");
    cr_expect_eq(json_integer_value(json_at(findings, "1.cpus.0")), 1);
}

Test(report_findings, a_sleeper_is_no_rival)
{
    listed_process(-1, "0,1");
    worker(0, 1, 900);
    worker(1, 1, 5);
    worker(2, 2, 900);
    worker(3, 2, 100)->ticks = 100 * SECOND;
    save_record("a");
    expect_findings("");
}

/* As OpenBLAS's threads do when the library is loaded. Other load makes both wait longer. */
Test(report_findings, a_thread_that_spins_briefly_is_no_rival)
{
    listed_process(-1, "0");
    struct record_thread *threads[] = {worker(0, 1, 1500), worker(1, 1, 98)};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        threads[i]->ticks = 1800 * SECOND / 1000;
        make_wait(threads[i], 300);
    }
    save_record("a");
    expect_findings("");
}

Test(report_findings, threads_that_take_turns_are_no_rivals)
{
    listed_process(-1, "0");
    make_wait(worker(0, 1, 500), 5);
    make_wait(worker(1, 1, 500), 5);
    save_record("a");
    expect_findings("");
}

Test(report_findings, a_successor_is_no_rival)
{
    listed_process(-1, "0");
    worker(0, 1, 900);
    worker(1, 1, 900)->start_ticks = SECOND - 1000;
    save_record("a");
    expect_findings("");
}

Test(report_findings, ranks_share_only_on_one_host_at_one_time)
{
    listed_process(0, "0");
    worker(0, 1, 500);
    save_record("a");
    struct record_header *second = listed_process(1, "0");
    worker(0, 1, 500);
    save_record("b");
    expect_findings("2 busy threads shared CPU 0 of n01, which cost up to 500 ms of 1.00 s: rank 0 "
                    "thread 0, rank 1 thread 0");
    second->start_unix_ns = UINT64_C(1000) * MILLISECOND_NS;
    save_record("b");
    expect_findings("");
    second->start_unix_ns = 0;
    build_text(RECORD_TEXT_HOST, "n02");
    save_record("b");
    expect_findings("");
}

Test(report_findings, more_threads_than_listed_cpus)
{
    listed_process(-1, NULL);
    for (uint32_t t = 0; t < 6; t++)
        worker(t, 3, 300);
    save_record("a");
    expect_findings("");
    build_text(RECORD_TEXT_CPU_LIST, "0,1");
    save_record("a");
    expect_findings("6 busy threads shared CPUs 0-1 of n01, which cost up to 600 ms of 1.00 s: "
                    "thread 0, thread 1, thread 2, "
                    "thread 3 and 2 more");
}

Test(report_findings, a_cpu_that_a_thread_may_have_used_is_not_idle)
{
    listed_process(-1, "0,1,2,3");
    worker(0, 1, 900);
    struct record_thread *other = worker(1, 2, 900);
    save_record("a");
    expect_findings("CPUs 2-3 of n01 stayed idle, though listed");
    other->flags |= RECORD_THREAD_FOLDED;
    save_record("a");
    expect_findings("");
    other->flags = RECORD_THREAD_READ;
    other->values[COLUMNS] = 15;
    save_record("a");
    expect_findings("");
}

Test(report_findings, what_was_not_measured_is_neither_busy_nor_idle)
{
    listed_process(-1, "0,1");
    worker(0, 1, 900);
    worker(1, 1, 900)->flags = 0;
    worker(2, 2, 0)->flags = 0;
    save_record("a");
    expect_findings("");
}

Test(report_findings, a_short_run_leaves_no_cpu_idle)
{
    listed_process(-1, "0,1");
    worker(0, 1, 50);
    save_record("a");
    expect_findings("");
}

Test(report_findings, the_summary_stays_short)
{
    listed_process(-1, NULL);
    for (uint32_t t = 0; t < 24; t++)
        worker(t, UINT64_C(1) << t / 2, 500);
    save_record("a");
    expect_words(render(report_summary), "and 10 more");
    expect_words(render(report_table), "and 9 more");
    cr_expect_eq(json_array_size(json_at(render_json(), "findings")), 12);
}
