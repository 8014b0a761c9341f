/* Profiles: how they add up, merge and fold. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <string.h>

#include "tests/unit/profile_writer.h"
#include "tools/lib/memory.h"

TestSuite(report_profile, .init = records_setup, .fini = records_teardown);

#define expect_folded(wanted) cr_expect_str_eq(render(report_folded), wanted)

Test(report_profile, samples_share_the_user_time_that_they_cover)
{
    build_record("run", 1);
    const struct record_thread *thread = build_busy_thread(0, 0.8, 0.2);
    build_samples(thread, NULL, "main;a", 10)->weight_ns = 3000000;
    build_samples(thread, NULL, "main;b", 20)->weight_ns = 1000000;
    profile_row(thread)->covered_ns = 500000000;
    profile_row(thread)->lost = 10;
    build_busy_thread(1, 0.25, 0);
    save_profiled("p");
    expect_folded("main;a 225000\nmain;b 75000\n(kernel) 200000\n(not sampled) 750000\n");
}

Test(report_profile, a_killed_thread_used_at_least_its_samples)
{
    build_record("run", 1)->state = RECORD_RUNNING;
    struct record_thread *thread = build_thread(0);
    thread->flags = 0;
    build_samples(thread, NULL, "main", 300);
    save_profiled("p");
    expect_folded("main 300000\n");
}

Test(report_profile, a_cut_stack_keeps_its_leaf_and_regions)
{
    build_record("run", 1);
    const struct record_thread *thread = build_busy_thread(0, 1, 0);
    const struct record_region *step = build_region(thread, NULL, "step", SECOND);
    build_samples(thread, build_region(thread, step, "halo", SECOND), "...;deep;leaf", 3);
    build_samples(thread, step, NULL, 1);
    save_profiled("p");
    expect_folded("[step];[halo];(callers unknown);deep;leaf 750000\n"
                  "[step];(rare stacks) 250000\n");
}

Test(report_profile, perfrt_is_no_caller_and_one_leaf)
{
    build_record("run", 1);
    const struct record_thread *thread = build_busy_thread(0, 1, 0);
    build_samples(thread, NULL, "start;/lib/libperfrt.so!run;work", 2);
    build_samples(thread, NULL, "start;/lib/libperfrt.so!begin;/lib/libperfrt.so!push", 1);
    build_samples(thread, NULL, "start;/lib/libperfrt.so!end", 1);
    save_profiled("p");
    expect_folded("start;work 500000\nstart;(perfrt) 500000\n");
}

Test(report_profile, pieces_join_their_function_and_namesakes_stay_apart)
{
    build_record("run", 1);
    const struct record_thread *thread = build_busy_thread(0, 1, 0);
    const char *const stacks[] = {"f;f.part.0", "f.cold",   "f.isra.0", "f._omp_fn.1",       "g@10",
                                  "g@20",       "_Z4normd", "_Z4normf", "/lib/libx.so!@1f0", "f"};
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        build_samples(thread, NULL, stacks[i], 1);
    save_profiled("p");
    expect_folded("f 500000\ng 100000\ng #2 100000\nnorm(double) 100000\nnorm(float) 100000\n"
                  "libx.so+0x1f0 100000\n");
}

Test(report_profile, chance_renames_no_function)
{
    build_record("run", 1);
    const struct record_thread *thread = build_busy_thread(0, 1, 0);
    build_samples(thread, NULL, "/lib/libx.so!poll", 68);
    build_samples(thread, NULL, "/lib/liby.so!poll", 1);
    build_samples(thread, NULL, "g@20", 20);
    build_samples(thread, NULL, "g@10", 11);
    save_profiled("p");
    expect_folded("poll 680000\npoll (liby.so) 10000\ng #2 200000\ng 110000\n");
}

Test(report_profile, code_without_a_name_says_how_much_lies_under_a_caller)
{
    build_record("run", 1);
    const struct record_thread *thread = build_busy_thread(0, 1, 0);
    const char *const stacks[] = {
        "start_thread;@10", "a;@20", "a;@20", "b;@20", "c;@30", "d;@30", "e;@30"};
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        build_samples(thread, NULL, stacks[i], 100);
    save_profiled("p");
    const char *summary = render(report_summary);
    cr_expect(strstr(summary, "%  under start_thread\n"), "%s", summary);
    cr_expect(strstr(summary, "%  mostly under a\n"), "%s", summary);
    cr_expect(strstr(summary, "%  partly under c\n"), "%s", summary);
}

Test(report_profile, python_functions_stand_for_their_interpreter)
{
    build_record("run", 1);
    const struct record_thread *thread = build_busy_thread(0, 1, 0);
    build_samples(thread, NULL,
                  "/bin/python3.12!main;!py::<module>:/a.py;/bin/python3.12!eval;"
                  "!py::Grid.step:/a.py;/bin/python3.12!eval;/bin/python3.12!add",
                  2);
    build_samples(thread, NULL, "!py::<module>:/a.py;/bin/python3.12!eval;/lib/blas.so!dgemm_", 1);
    build_samples(thread, NULL, "/bin/python3.12!main;/bin/python3.12!init", 1);
    save_profiled("p");
    expect_folded("<module>;Grid.step 500000\n<module>;dgemm 250000\nmain;init 250000\n");
}

Test(report_profile, no_name_breaks_a_folded_line)
{
    build_record("run", 1);
    const struct record_thread *thread = build_busy_thread(0, 1, 0);
    build_samples(thread, build_region(thread, NULL, "a;b\n] 7", SECOND), "![jit] x\r 5", 1);
    save_profiled("p");
    expect_folded("[a:b\\x0a] 7];_[jit] x\\x0d 5 1000000\n");
}

static void save_rank(int32_t rank, uint32_t in_solve, uint32_t in_wait)
{
    struct record_header *header = build_record("run", 10 + rank);
    header->rank = rank;
    header->ranks = 2;
    const struct record_thread *thread = build_busy_thread(0, 1, 0.5);
    struct record_region *step = build_region(thread, NULL, "step", SECOND);
    step->values[CPU_COLUMN] = 1000000000;
    build_samples(thread, step, "main;solve;solve", in_solve);
    build_samples(thread, NULL, "main;wait", in_wait);
    save_profiled(rank ? "1" : "0");
}

Test(report_profile, ranks_merge_and_can_be_chosen)
{
    save_rank(0, 750, 250);
    save_rank(1, 500, 500);
    expect_folded("[step];main;solve;solve 1250000\nmain;wait 750000\n(kernel) 1000000\n");
    choice_add_ranks(&render_choice, "1");
    expect_folded("[step];main;solve;solve 500000\nmain;wait 500000\n(kernel) 500000\n");
    render_view.region = "st*";
    expect_folded("[step];main;solve;solve 500000\n[step];(not sampled) 500000\n");
}

Test(report_profile, a_damaged_profile_is_named_and_its_time_not_sampled,
     .init = cr_redirect_stderr)
{
    build_record("run", 1);
    build_samples(build_busy_thread(0, 1, 0), NULL, "main", 1);
    FILE *file = fopen(save_profiled("p"), "r+");
    cr_assert(file && fseek(file, -7, SEEK_END) == 0 && fputc('x', file) && fclose(file) == 0);
    expect_folded("(not sampled) 1000000\n");
    cr_expect(render_failed());
}

Test(report_profile, programs_get_functions_with_recursion_counted_once)
{
    save_rank(0, 750, 250);
    save_rank(1, 500, 500);
    json_t *root = render_json();
    SCOPED_STRING solve = string_from_malloc(json_dumps(json_at(root, "functions.0"), 0));
    cr_expect_str_eq(solve, "{\"name\": \"solve\", \"object\": \"app\", \"file\": null, \"line\": "
                            "null, \"samples\": 1250, \"self_time\": 1.25, \"time\": 1.25}");
    cr_expect_str_eq(json_string_value(json_at(root, "functions.1.name")), "(kernel)");
    cr_expect_eq(json_number_value(json_at(root, "functions.3.time")), 2, "main");
    cr_expect_eq(json_number_value(json_at(root, "processes.1.profile.samples")), 1000);
    expect_words(render(report_functions),
                 "run,function,solve,app,,,1250,1.25,1.25,,/nowhere/app,");
}

Test(report_profile, people_get_functions_libraries_regions_and_ranks)
{
    save_rank(0, 950, 50);
    save_rank(1, 500, 500);
    expect_words(render(report_summary), "Functions solve 48.3% app\n (kernel) 33.3%\n wait 18.3%");
    const char *table = render(report_table);
    expect_words(table, "solve 1.45 s 48.3% 48.3% app\n");
    expect_words(table, "main 2.00 s 66.7% 0.0% app\n");
    expect_words(table, "app 2.00 s 66.7% 2.00 s 66.7%\n");
    expect_words(table, "step solve 1.45 s 100.0%\n (no region) wait 550 ms 100.0%\n");
    expect_words(table, "wait ~50.0 ms 275 ms 500 ms 1\n");
    expect_words(table, "No lines /nowhere/app: No such file");
}

Test(report_profile, threads_losses_and_cuts_are_shown)
{
    build_record("run", 1);
    build_samples(build_busy_thread(0, 1, 0), NULL, "main;work;@10", 200);
    const struct record_thread *worker = build_busy_thread(1, 4, 0);
    build_samples(worker, NULL, "...;work;@10", 300);
    profile_row(worker)->lost = 100;
    save_profiled("p");
    const char *table = render(report_table);
    expect_words(table, "app+0x10 4.00 s 80.0% 80.0% under work\n");
    expect_words(table, "app+0x10 2 1.00 s 2.00 s 3.00 s thread 1\n");
    expect_words(table, "Lost 100 of 600 samples");
    expect_words(table, "Cut 300 of 500 stacks");
}

Test(report_profile, a_refusal_is_one_note_and_a_short_run_gets_none)
{
    build_record("run", 1);
    build_samples(build_busy_thread(0, 0.02, 0), NULL, "main", 3);
    save_profiled("short");
    cr_expect_null(strstr(render(report_summary), "Functions"));
    cr_expect_null(strstr(render(report_table), "ampled"));
    for (int32_t pid = 2; pid < 4; pid++) {
        build_record("run", pid);
        build_busy_thread(0, 1, 0);
        build_profile_problem("refused; allow it");
        save_profiled(pid == 2 ? "a" : "b");
    }
    expect_words(render(report_summary), "Not sampled refused; allow it (2 of 3 processes)\n");
    cr_expect_str_eq(json_string_value(json_at(render_json(), "processes.1.profile.problem")),
                     "refused; allow it");
}

Test(report_profile, with_the_profile_off_programs_get_none)
{
    build_record("run", 1);
    build_text(RECORD_TEXT_SETTING, "PERFRT_PROFILE=Off");
    build_busy_thread(0, 1, 0);
    save_record("p");
    json_t *root = render_json();
    cr_expect_eq(json_array_size(json_at(root, "functions")), 0);
    cr_expect(json_is_null(json_at(root, "processes.0.profile")));
}
