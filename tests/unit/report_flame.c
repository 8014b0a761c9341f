/* What the page is given of a profile, and how a source is held against its functions. */
#include <criterion/criterion.h>
#include <jansson.h>
#include <string.h>

#include "tests/unit/profile_writer.h"
#include "tools/report/render/html/source_text.h"

TestSuite(report_flame, .init = records_setup, .fini = records_teardown);

/* 40 ranks of one second, each with 3 times 100 functions of its own. */
static void expect_bounded(int name_length, size_t least_nodes, size_t most_bytes)
{
    enum { RANKS = 40, STACKS = 100 };
    for (int rank = 0; rank < RANKS; rank++) {
        build_record("run", rank + 1)->rank = rank;
        const struct record_thread *thread = build_busy_thread(0, 0.75, 0.25);
        for (int i = rank * STACKS; i < (rank + 1) * STACKS; i++) {
            SCOPED_STRING stack = new_string("main;a%0*d;b%d;c%d", name_length, i, i, i);
            build_samples(thread, NULL, stack, 1 + (uint32_t)i % 7);
        }
        SCOPED_STRING name = new_string("p%d", rank);
        save_profiled(name);
    }
    const char *text = strchr(strstr(render(report_html), "id=\"data-flame\""), '{');
    const size_t bytes = strcspn(text, "<");
    json_t *flame = json_loadb(text, bytes, 0, NULL), *nodes = json_object_get(flame, "nodes");
    double all = 0, merged = 0;
    size_t kept = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *row = json_array_get(nodes, i);
        const bool is_merged = json_integer_value(json_array_get(row, 1)) < 0;
        const double time = json_number_value(json_array_get(row, 2));
        cr_assert_leq(json_integer_value(json_array_get(row, 0)), (json_int_t)i);
        all += time;
        merged += is_merged ? time : 0;
        kept += !is_merged;
    }
    json_decref(flame);
    cr_expect_float_eq(all, RANKS, 1e-5);
    cr_expect_gt(merged, 0);
    cr_expect(least_nodes <= kept && kept < 10000, "%zu nodes", kept);
    cr_expect_lt(bytes, most_bytes);
}

Test(report_flame, what_is_merged_away_still_adds_up)
{
    expect_bounded(1, 9999, 1000000);
}

Test(report_flame, long_names_leave_room_for_fewer_nodes)
{
    expect_bounded(400, 1000, 1500000);
}

Test(report_flame, a_heading_confirms_a_source_or_refutes_it_or_says_nothing)
{
    enum verdict { CONFIRMS, REFUTES, SILENT };
    static const struct {
        const char *function;
        uint32_t line;
        enum verdict verdict;
    } cases[] = {{"ns::Grid<a::b>::step(ns::Cell&) const", 1, CONFIRMS},
                 {"(anonymous namespace)::step<int>", 1, CONFIRMS},
                 {"step", 2, REFUTES},
                 {"step", 99, REFUTES},
                 {"Grid::~Grid", 2, CONFIRMS},
                 {"dgemm", 3, CONFIRMS},
                 {"gemm", 3, SILENT},
                 {"sum_int", 4, SILENT},
                 {"step::{lambda}::operator()", 5, SILENT},
                 {"Tree<int, int>::insert", 6, CONFIRMS},
                 {"Less::operator()", 9, CONFIRMS},
                 {"operator()", 5, SILENT}};
    char text[] = "void Grid<T>::step (Cell &c) const\r\nGrid::~Grid()\r      SUBROUTINE DGEMM(A)\n"
                  "MAKE(sum, int)\nsum_int(1);\nTree<A,\nB>::\ninsert()\nbool operator()(T a)";
    struct source_text source = {0};
    source_text_split(&source, text);
    cr_assert_eq(source.line_count, 9);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool confirms = false;
        const bool refutes =
            source_heading_problem(&source, cases[i].function, cases[i].line, &confirms);
        cr_expect_eq(confirms, cases[i].verdict == CONFIRMS, "%s", cases[i].function);
        cr_expect_eq(refutes, cases[i].verdict == REFUTES, "%s", cases[i].function);
    }
}
