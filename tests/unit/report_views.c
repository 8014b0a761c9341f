/* Flat, sorted, filtered and split views of the regions. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"

TestSuite(report_views, .init = records_setup, .fini = records_teardown);

static const char *table_with(struct view_options view)
{
    render_view = view;
    return render(report_table);
}

static void expect_order(const char *text, const char *first, const char *second)
{
    const char *at = strstr(text, first);
    cr_expect(at && strstr(text, second) > at, "'%s' is not before '%s' in:\n%s", first, second,
              text);
}

static void save_tree(void)
{
    build_record("run", 1);
    struct record_thread *thread = build_thread(0);
    build_region(thread, NULL, "setup", SECOND / 10)->calls = 7;
    struct record_region *solve = build_region(thread, NULL, "solve", SECOND);
    solve->self_ticks = SECOND / 4;
    build_region(thread, solve, "halo", SECOND / 4);
    build_region(thread, solve, "solve", SECOND / 2);
    build_region(thread, NULL, "halo", SECOND / 8);
    save_record("a");
}

Test(report_views, flat_merges_paths_and_counts_recursion_once)
{
    save_tree();
    const char *table = table_with((struct view_options){.flat = true});
    expect_words(table, "solve 2 1.00 s 750 ms 1.00 s 1.00 s 1.00 s\n halo 2 375 ms 375 ms");
    expect_words(table, "solve 1.00 s\n");
}

Test(report_views, flat_keeps_what_finished_inside_an_unfinished_call)
{
    build_record("run", 1);
    struct record_thread *thread = build_thread(0);
    struct record_region *outer = build_region(thread, NULL, "solve", 0);
    outer->calls = 0;
    outer->open = 1;
    build_region(thread, outer, "solve", SECOND / 2);
    save_record("a");
    expect_words(table_with((struct view_options){.flat = true}), "solve * 1 >500 ms");
}

Test(report_views, sorting_keeps_children_under_their_parent)
{
    save_tree();
    const char *table = table_with((struct view_options){.sort = "Time"});
    expect_order(table, "\n  solve", "\n    solve");
    expect_order(table, "\n    solve", "\n    halo");
    expect_order(table, "\n    halo", "\n  halo");
    expect_order(table, "\n  halo", "\n  setup");
    expect_order(table_with((struct view_options){.sort = "calls"}), "setup", "solve");
    expect_order(table_with((struct view_options){.sort = "name"}), "\n  halo", "setup");
    expect_order(table_with((struct view_options){.sort = "task-clock"}), "solve", "setup");
}

Test(report_views, filters)
{
    save_tree();
    const char *table = table_with((struct view_options){.region = "none, HA*"});
    expect_order(table, "\n  solve", "\n    halo");
    cr_expect(!strstr(table, "setup") && !strstr(table, "\n    solve"));
    table = table_with((struct view_options){.top = 1});
    expect_words(table, "The 1 longest of 5 call paths");
    cr_expect_not(strstr(table, "halo"));
    table = table_with((struct view_options){.top = 2, .sort = "calls"});
    expect_words(table, "The first 2 of 5 call paths");
}

static void save_ranks(int32_t ranks)
{
    for (int32_t rank = 0; rank < ranks; rank++) {
        SCOPED_STRING name = new_string("%d", rank);
        build_record("run", rank + 1)->rank = rank;
        build_text(RECORD_TEXT_HOST, rank % 2 ? "odd" : "even");
        build_region(build_thread(0), NULL, "work", 1000);
        build_region(build_thread(1), NULL, "work", 1000 * (uint64_t)(1 + (rank + 2) % ranks));
        save_record(name);
    }
}

Test(report_views, the_holder_of_the_maximum_and_each_unit)
{
    save_ranks(4);
    expect_words(table_with((struct view_options){0}), "rank 1 thread 1\n");
    const char *table = table_with((struct view_options){.by = BY_RANK});
    expect_words(table, "work 4 1.00 ms 2.50 ms 4.00 ms rank 1\n");
    expect_words(table, "work rank 0 2 2 3.00 ms 3.00 ms 4.00 ms\n");
    table = table_with((struct view_options){.by = BY_HOST});
    expect_words(table, "work even 4 4 3.00 ms 3.00 ms 6.00 ms\n odd 4 4 4.00 ms 4.00 ms 8.00 ms");
    expect_words(table_with((struct view_options){.by = BY_THREAD}), "rank 3 thread 1 1 2.00 ms");
}

Test(report_views, a_thousand_ranks_stay_readable)
{
    save_ranks(1000);
    for (enum view_unit by = BY_NOTHING; by <= BY_RANK; by++) {
        uint32_t lines = 0;
        for (const char *at = table_with((struct view_options){.by = by}); *at; at++)
            lines += *at == '\n';
        cr_expect_lt(lines, 100);
    }
    const char *table = table_with((struct view_options){.by = BY_RANK});
    expect_words(table, "work 1,000 1.00 ms 50");
    expect_words(table, "rank 997 2 2 1.00 s");
    expect_words(table, "rank 998 2 2 1.00 ms");
}
