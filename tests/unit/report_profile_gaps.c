/* What a profile lacks never makes a part pass for the whole. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <string.h>

#include "tests/unit/profile_writer.h"
#include "tools/lib/memory.h"

static void setup(void)
{
    cr_redirect_stderr();
    records_setup();
}

TestSuite(report_profile_gaps, .init = setup, .fini = records_teardown);

enum { MS = 1000000, KEEPER = 50 };

static struct record_header *sampled_process(uint32_t flags)
{
    struct record_header *header = build_record("run", 100);
    header->flags = flags | RECORD_IS_FIRST;
    header->parent_pid = KEEPER;
    build_text(RECORD_TEXT_SETTING, "PERFRT_PROFILE=on");
    return header;
}

/* One thread spends a second under `stack`, in a command that takes `cpu_ms`. */
static void save_run(const char *stack, uint64_t cpu_ms, uint32_t flags)
{
    struct record_header *command = build_record("run", KEEPER);
    command->flags =
        flags | RECORD_NO_PROCESS | RECORD_OF_COMMAND | RECORD_HAS_STATUS | RECORD_HAS_ACCOUNT;
    command->user_ns = cpu_ms * MS;
    save_record("command");
    sampled_process(0);
    build_samples(build_busy_thread(0, 1, 0), NULL, stack, 1000);
    save_profiled("p");
}

#define IN_MALLOC "main;/lib/libc.so.6!malloc"

Test(report_profile_gaps, people_get_shares_of_the_run_and_programs_the_threads_time)
{
    save_run(IN_MALLOC, 4000, 0);
    expect_words(render(report_summary), "Functions (unrecorded) 75.0%\n malloc 25.0%");
    expect_words(render(report_table), "25% of the CPU time (1.00 s) went to allocating");
    expect_words(render(report_table), "Shares are of 4.00 s of CPU time");
    expect_words(render(report_html), "(unrecorded)\",\"kind\"");
    cr_expect_str_eq(render(report_folded), "main;malloc 1000000\n");
    cr_expect_eq(json_array_size(json_at(render_json(), "functions")), 2);
}

Test(report_profile_gaps, findings_judge_by_the_runs_cpu_time)
{
    save_run(IN_MALLOC, 6000, 0);
    cr_expect(!has_words(render(report_table), "allocating"));
}

Test(report_profile_gaps, the_usual_little_that_is_unrecorded_has_no_row)
{
    save_run(IN_MALLOC, 1010, 0);
    expect_words(render(report_summary), "Functions malloc 100.0%");
    cr_expect(!has_words(render(report_summary), "Shares are"));
}

Test(report_profile_gaps, shares_of_an_unknown_whole_say_so)
{
    save_run(IN_MALLOC, 1000, RECORD_ACCOUNT_IS_PARTIAL);
    expect_words(render(report_summary), "Shares are of the 1.00 s of CPU time that is known");
    expect_words(render(report_table), "100% of the known CPU time");
}

Test(report_profile_gaps, a_programs_own_function_is_no_allocator_or_lock)
{
    const char *const stacks[] = {"main;cfree", "main;/lib/libmine.so!free", "main;mtx_lock",
                                  "main;pthread_spin_lock", "main;omp_set_lock"};
    for (size_t i = 0; i < COUNT_OF(stacks); i++) {
        save_run(stacks[i], 1000, 0);
        cr_expect(!has_words(render(report_table), "went to"), "%s", stacks[i]);
    }
    save_run("main;/lib/libc.so.6!mtx_lock", 1000, 0);
    expect_words(render(report_table), "went to taking and spinning");
}

Test(report_profile_gaps, a_process_wide_region_has_the_other_threads_time_once)
{
    sampled_process(0);
    const struct record_thread *first = build_busy_thread(0, 0.2, 0);
    struct record_region *all = build_automatic(first, NULL, "|all|solve", 0.8);
    build_samples(first, all, "main;a", 200);
    const struct record_thread *worker = build_busy_thread(1, 0.6, 0);
    build_samples(worker, build_region(worker, NULL, "sweep", SECOND / 2), "b", 500);
    build_samples(worker, NULL, "c", 100);
    save_profiled("p");
    render_view.region = "solve";
    cr_expect_str_eq(render(report_folded),
                     "[solve (all)];main;a 200000\n[solve (all)];(not sampled) 600000\n");
    expect_words(render(report_table), "a 200 ms 25.0%");
    expect_words(render(report_table), "All threads a process-wide region has only");
    render_view.region = "s*";
    expect_words(render(report_folded), "[solve (all)];(not sampled) 100000\n");
}

static const char *problem(void)
{
    const char *text = json_string_value(json_at(render_json(), "processes.0.profile.problem"));
    return text ? text : "none";
}

static void save_without_profile(uint32_t flags, double seconds)
{
    sampled_process(flags);
    build_busy_thread(0, seconds, 0);
    save_record("p");
}

Test(report_profile_gaps, a_missing_profile_has_its_problem_unless_the_run_was_short)
{
    save_without_profile(RECORD_IS_OBSERVED, 0.05);
    cr_expect_str_eq(problem(), "none");
    save_without_profile(0, 1);
    expect_words(problem(), "no observer followed");
    save_without_profile(RECORD_IS_OBSERVED, 1);
    expect_words(problem(), "the observer was killed");
    expect_words(render(report_summary), "Not sampled there is no profile");
}

static void save_covering(uint64_t ms)
{
    sampled_process(RECORD_IS_OBSERVED);
    const struct record_thread *thread = build_busy_thread(0, 1, 0);
    build_samples(thread, NULL, "main", 100);
    profile_row(thread)->covered_ns = ms * MS;
    save_profiled("p");
}

Test(report_profile_gaps, so_has_one_that_ends_early_or_begins_late)
{
    save_covering(800);
    cr_expect_str_eq(problem(), "none");
    build_profile_unfinished();
    save_covering(800);
    expect_words(problem(), "ends early");
    save_covering(200);
    expect_words(problem(), "missed most of a thread");
}
