/* The split of a run's time, and the findings about what the kernel, I/O and memory cost. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"

TestSuite(report_resources, .init = records_setup, .fini = records_teardown);

static const uint64_t MS = 1000000, MB = 1000000;

/* It lived for the run's 2 s. */
static struct record_thread *thread_with(uint32_t index, uint64_t user_ms, uint64_t kernel_ms,
                                         uint64_t waited_ms)
{
    struct record_thread *thread = build_thread(index);
    const struct record_times times = {waited_ms * MS, user_ms * MS, kernel_ms * MS};
    thread->flags |= RECORD_THREAD_WAITED | RECORD_THREAD_SPLIT;
    thread->ticks = 2 * (uint64_t)SECOND;
    thread->values[CPU_COLUMN] = times.user_ns + times.kernel_ns;
    thread->values[COLUMNS] = 3;
    memcpy(&thread->values[COLUMNS + 1], &times, sizeof times);
    return thread;
}

static void build_account(uint32_t kind, uint64_t cpu_ms)
{
    struct record_header *header = build_record("run", (int32_t)kind);
    header->flags = RECORD_NO_PROCESS | RECORD_HAS_ACCOUNT | kind;
    header->user_ns = cpu_ms * MS;
}

static void expect_rules(const char *expected)
{
    SCOPED_STRING rules = NULL;
    json_t *findings = json_at(render_json(), "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        string_append(&rules, " ", "%s",
                      json_string_value(json_at(json_array_get(findings, i), "rule")));
    cr_expect(!strcmp(rules ? rules : "", expected), "not '%s':\n%s", expected,
              render(report_summary));
}

Test(report_resources, sleepers_do_not_drown_those_at_work)
{
    build_record("run", 100);
    thread_with(0, 1500, 200, 100);
    for (uint32_t t = 1; t < 10; t++)
        thread_with(t, 0, 0, 0);
    save_record("a");
    const char *text = render(report_summary);
    expect_words(text, "On CPU user 1.50 s (75%), kernel 200 ms (10%)\n Off CPU waiting for a CPU "
                       "100 ms (5%), blocked 200 ms (10%); 9 idle\n threads left out");
    expect_rules("");
}

Test(report_resources, where_nothing_works_the_sleepers_count)
{
    build_record("run", 100);
    thread_with(0, 100, 0, 0);
    save_record("a");
    expect_words(render(report_table), "blocked 1.90 s (95%)\n");
    expect_rules("");
}

/* Its main thread has the whole life of the process. */
static void save_process(const char *name, uint64_t start_ms, uint64_t ms, uint64_t user_ms)
{
    struct record_header *header = build_record("run", name[0]);
    header->start_unix_ns = start_ms * MS;
    header->end_ticks = thread_with(0, user_ms, 0, 0)->ticks = ms * SECOND / 1000;
    save_record(name);
}

Test(report_resources, sleepers_count_once_while_they_are_alone)
{
    save_process("shell", 0, 4000, 0);
    save_process("nap", 0, 3000, 0);
    expect_words(render(report_table), "blocked 4.00 s (100%); 2 idle");
    save_process("work", 3000, 1000, 1000);
    expect_words(render(report_table), "blocked 3.00 s (75%); 2 idle");
    save_process("work", 1500, 2500, 2500);
    expect_words(render(report_table), "blocked 1.50 s (38%); 2 idle");
    expect_words(render(report_summary), "blocked for about 38%");
    save_process("work", 0, 4000, 4000);
    expect_words(render(report_table), "blocked 0 s (0%); 2 idle");
    cr_expect_eq(json_array_size(json_at(render_json(), "hints")), 0);
}

Test(report_resources, a_thread_that_sleeps_in_a_region_is_not_idle)
{
    save_process("work", 0, 2000, 2000);
    build_record("run", 1);
    build_region(thread_with(0, 0, 0, 0), NULL, "read", SECOND);
    save_record("a");
    expect_words(render(report_table), "blocked 2.00 s (50%)\n");
}

Test(report_resources, a_run_that_is_mostly_blocked_says_so)
{
    build_record("run", 100);
    thread_with(0, 200, 0, 0);
    thread_with(1, 0, 0, 0);
    save_record("a");
    json_t *hint = json_at(render_json(), "hints.0");
    cr_expect_str_eq(json_string_value(json_at(hint, "kind")), "blocked");
    cr_expect_float_eq(json_number_value(json_at(hint, "share")), 0.9, 1e-6);
    expect_words(render(report_table), "--regions omp,mpi,io");
    expect_words(render(report_html), "blocked for about 90% of its wall time");
}

Test(report_resources, much_unrecorded_time_names_its_program)
{
    build_record("run", 100);
    thread_with(0, 10, 0, 0);
    save_record("a");
    build_account(RECORD_OF_COMMAND, 910);
    save_record("command");
    build_account(RECORD_OF_HOST, 0);
    build_tally("unrecorded.cpu_ns", "static", NULL, 800 * MS);
    save_record("host");
    cr_expect_str_eq(json_string_value(json_at(render_json(), "findings.0.text")),
                     "900 ms of the run's 910 ms of CPU time is in no thread's row: static "
                     "(>800 ms) ran without the runtime");
}

static const char *summary_of_run(uint64_t row_ms, uint64_t run_ms)
{
    build_record("run", 100);
    thread_with(0, row_ms, 0, 0);
    save_record("a");
    build_account(RECORD_OF_COMMAND, run_ms);
    save_record("command");
    build_account(RECORD_OF_HOST, 0);
    save_record("host");
    return render(report_summary);
}

/* Of a run too brief for a finding. */
static void expect_hint(uint64_t kernel_ms, uint64_t waited_ms, const char *kind)
{
    struct record_header *header = build_record("run", 100);
    header->end_ticks = thread_with(0, 20, kernel_ms, waited_ms)->ticks =
        (20 + kernel_ms + waited_ms) * SECOND / 1000;
    save_record("a");
    cr_expect_str_eq(json_string_value(json_at(render_json(), "hints.0.kind")), kind);
}

Test(report_resources, time_that_is_in_no_function_gets_a_hint)
{
    expect_hint(150, 0, "kernel");
    expect_hint(0, 40, "waiting");
    build_account(RECORD_OF_COMMAND, 90);
    save_record("command");
    expect_hint(0, 0, "unrecorded");
}

Test(report_resources, a_short_run_that_lacks_much_has_lower_bounds)
{
    cr_expect(strstr(summary_of_run(2, 65), "some of what ran has no row"));
    cr_expect(strstr(summary_of_run(1, 8), "some of what ran has no row"));
    cr_expect(!strchr(summary_of_run(1, 3), '>'));
    cr_expect(!strchr(summary_of_run(60, 65), '>'));
}

Test(report_resources, unrecorded_time_has_the_cause_that_was_seen)
{
    summary_of_run(10, 910);
    struct record_tally *start = build_tally("unrecorded.start_ns", "memcheck", NULL, 850 * MS);
    build_tally("host.cut_off", "user", NULL, 1);
    save_record("host");
    cr_expect_str_eq(json_string_value(json_at(render_json(), "findings.0.text")),
                     "900 ms of the run's 910 ms of CPU time is in no thread's row: memcheck "
                     "(>850 ms) ran before the runtime started in the same process");
    start->value = MS;
    save_record("host");
    expect_words(render(report_table), "processes of another user cannot reach the observer");
}

Test(report_resources, a_launchers_own_work_is_no_alarm_but_as_much_in_a_rank_is)
{
    struct record_header *header = build_record("run", 100);
    header->rank = 0;
    header->flags = RECORD_IS_FIRST;
    thread_with(0, 500, 0, 0);
    save_record("a");
    build_account(RECORD_OF_COMMAND, 900);
    save_record("command");
    build_account(RECORD_OF_HOST, 0);
    save_record("host");
    expect_rules("");

    header = build_record("run", 100);
    header->rank = 0;
    header->flags = RECORD_IS_FIRST | RECORD_HAS_ACCOUNT;
    header->user_ns = 850 * MS;
    thread_with(0, 500, 0, 0);
    save_record("a");
    expect_rules("unrecorded");
}

Test(report_resources, time_in_the_kernel_is_blamed_on_what_explains_it)
{
    build_record("run", 100);
    thread_with(0, 800, 1200, 0);
    save_record("a");
    expect_rules("kernel-time");
    build_tally("io.read_bytes", NULL, NULL, 0);
    struct record_tally *written = build_tally("io.written_bytes", NULL, NULL, 20 * MB);
    save_record("a");
    expect_rules("kernel-time");
    written->value = 2000 * MB;
    save_record("a");
    expect_rules("io");
    expect_words(render(report_summary), "I/O 0 B read, 2.00 GB written");
    build_tally("memory.swapped_bytes", NULL, NULL, 500 * MB);
    save_record("a");
    expect_rules("io");
    build_tally("memory.major_faults", NULL, NULL, 50000);
    save_record("a");
    expect_rules("swapping");
}

Test(report_resources, only_storage_explains_blocked_time)
{
    build_record("run", 100);
    thread_with(0, 10, 10, 0);
    build_tally("io.read_bytes", NULL, NULL, 500 * MB);
    build_tally("io.written_bytes", NULL, NULL, 0);
    build_tally("io.storage_written_bytes", NULL, NULL, 0);
    struct record_tally *fetched = build_tally("io.storage_read_bytes", NULL, NULL, 0);
    save_record("a");
    expect_rules("");
    fetched->value = 500 * MB;
    save_record("a");
    expect_rules("io");
    fetched->flags = RECORD_TALLY_PARTIAL;
    save_record("a");
    expect_rules("");
}

Test(report_resources, lower_bounds_have_no_shares)
{
    build_record("run", 100)->dropped_threads = 1;
    thread_with(0, 800, 1200, 0);
    save_record("a");
    expect_words(render(report_summary), "user >800 ms, kernel >1.20 s\n");
    expect_rules("");
}

Test(report_resources, what_rounding_leaves_is_no_blocked_time)
{
    build_record("run", 100);
    thread_with(0, 1000, 0, 1000)->values[COLUMNS + 1] -= 3;
    save_record("a");
    cr_expect_eq(json_number_value(json_at(render_json(), "processes.0.threads.0.blocked_time")),
                 0);
}

Test(report_resources, lost_regions_do_not_pass_for_self_time)
{
    struct record_header *header = build_record("run", 100);
    struct record_region *outer = build_region(build_thread(0), NULL, "outer", 0);
    outer->calls = 0;
    outer->open = 1;
    outer->begun_ticks = header->start_ticks + 1;
    outer->self_ticks = SECOND / 40;
    header->unsaved_bytes = 4096;
    save_record("a");
    const char *path = "processes.0.threads.0.regions.0.unavailable.self_time.at_least";
    cr_expect_float_eq(json_number_value(json_at(render_json(), path)), 0.025, 1e-9);
}

Test(report_resources, what_cost_no_time_is_no_finding)
{
    build_record("run", 100);
    thread_with(0, 1900, 100, 0);
    build_tally("io.read_bytes", NULL, NULL, 2000 * MB);
    build_tally("io.written_bytes", NULL, NULL, 0);
    build_tally("memory.swapped_bytes", NULL, NULL, 500 * MB);
    build_tally("memory.major_faults", NULL, NULL, 50000);
    save_record("a");
    expect_rules("");
}

Test(report_resources, only_what_cannot_be_reclaimed_is_near_the_limit)
{
    build_record("run", 100);
    build_tally("memory.peak_bytes", NULL, NULL, 3000 * MB);
    save_record("a");
    build_account(RECORD_OF_HOST, 0);
    build_tally("host.limit_bytes", "memory", NULL, 2000 * MB);
    struct record_tally *used = build_tally("host.used_bytes", NULL, NULL, 1000 * MB);
    save_record("host");
    expect_rules("");
    used->value = 1900 * MB;
    save_record("host");
    expect_rules("memory-limit");
    expect_words(render(report_table), "1.90 GB of the host's 2.00 GB");
}
