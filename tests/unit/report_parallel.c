/* Automatic regions: their kinds, the threads' balance and the ranks' split. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "tests/unit/record_builder.h"

TestSuite(report_parallel, .init = records_setup, .fini = records_teardown);

#define CONSTRUCT "|omp|/nowhere/app|abcd|1f0"

static void expect_number(json_t *root, const char *path, double expected)
{
    cr_expect_float_eq(json_number_value(json_at(root, path)), expected, 1e-9, "%s", path);
}

Test(report_parallel, a_construct_is_merged_over_paths_and_recursion_counts_once)
{
    build_record("run", 1);
    struct record_thread *master = build_thread(0), *worker = build_thread(1);
    build_automatic(master, build_region(master, NULL, "a", SECOND), CONSTRUCT, 0.25);
    build_automatic(master, build_automatic(master, NULL, CONSTRUCT, 0.25), CONSTRUCT, 0.125);
    build_automatic(worker, NULL, CONSTRUCT, 1)->calls = 2;
    save_record("p");
    json_t *root = render_json();
    expect_number(root, "parallel_regions.0.min", 0.5);
    expect_number(root, "parallel_regions.0.imbalance", 0.25);
    expect_words(render(report_table), "omp app+0x1f0 2 4 500 ms 750 ms 1.00 s 25.0%");
}

Test(report_parallel, threads_with_different_calls_have_no_imbalance)
{
    build_record("run", 1);
    build_automatic(build_thread(0), NULL, CONSTRUCT, 1)->calls = 2;
    build_automatic(build_thread(1), NULL, CONSTRUCT, 0.5);
    save_record("p");
    cr_expect(json_is_null(json_at(render_json(), "parallel_regions.0.imbalance")));
}

Test(report_parallel, a_process_wide_region_is_labelled_and_apart_from_its_namesake)
{
    build_record("run", 1);
    struct record_thread *thread = build_thread(0);
    build_region(thread, NULL, "solve", SECOND);
    build_automatic(thread, NULL, "|all|solve", 1)->values[AWAY_COLUMN] = (uint64_t)-SECOND;
    save_record("p");
    const char *table = render(report_table);
    expect_words(table, "solve 1.00 s\n solve (all) 2.00 s");
    expect_words(table, "sums over all threads");
}

/* A name as version 2 has it; the first byte of `name` makes room for the kind. */
static void build_of_kind(const struct record_header *header, const struct record_thread *thread,
                          enum record_region_kind kind, const char *name)
{
    struct record_text *text =
        (void *)((char *)header + build_automatic(thread, NULL, name, 1)->name);
    text->key = RECORD_TEXT_REGION_NAME;
    text->bytes[0] = (char)kind;
}

Test(report_parallel, a_marker_may_have_any_bytes)
{
    const struct record_header *header = build_record("run", 1);
    const struct record_thread *thread = build_thread(0);
    build_automatic(thread, NULL, "|omp|x", 1);
    build_of_kind(header, thread, RECORD_KIND_MARKER, "?|mpi|y");
    build_of_kind(header, thread, RECORD_KIND_MPI, "?MPI_Send");
    save_record("a");
    static const char *const expected[][2] = {
        {"\\x00omp\\x00x", "marker"}, {"\\x00mpi\\x00y", "marker"}, {"MPI_Send", "mpi"}};
    json_t *regions = json_at(render_json(), "processes.0.threads.0.regions");
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        json_t *region = json_array_get(regions, i);
        cr_expect_str_eq(json_string_value(json_at(region, "name")), expected[i][0]);
        cr_expect_str_eq(json_string_value(json_at(region, "kind")), expected[i][1]);
    }
}

Test(report_parallel, a_construct_without_its_place_is_damage)
{
    const struct record_header *header = build_record("run", 1);
    build_of_kind(header, build_thread(0), RECORD_KIND_OPENMP, "?/nowhere/app");
    save_record("p");
    render(report_table);
    cr_expect(render_failed());
}

static void save_rank(int32_t rank, bool unfinished)
{
    char name[16];
    struct record_header *header = build_record("run", rank + 1);
    header->rank = rank;
    struct record_thread *thread = build_thread(0);
    build_automatic(thread, NULL, "|mpi|MPI_Init", 0.25);
    struct record_region *outer =
        build_automatic(thread, NULL, "|mpi|MPI_Allreduce", 0.25 + rank / 128.0);
    outer->open = unfinished;
    build_automatic(thread, build_region(thread, outer, "op", 1), "|mpi|MPI_Send", 0.125);
    snprintf(name, sizeof name, "p%d", rank);
    save_record(name);
}

Test(report_parallel, nested_mpi_calls_count_once_and_unfinished_ones_are_no_computing)
{
    save_rank(0, false);
    save_rank(1, true);
    json_t *root = render_json();
    expect_number(root, "processes.0.mpi.time", 0.5);
    expect_number(root, "processes.0.mpi.computing", 1.5);
    cr_expect(json_is_null(json_at(root, "processes.1.mpi.computing")));
    expect_words(render(report_table), "0 2.00 s 1.50 s 500 ms 250 ms 25.0%");
}

Test(report_parallel, many_ranks_show_their_extremes)
{
    for (int32_t rank = 0; rank <= 64; rank++)
        save_rank(rank, false);
    const char *table = render(report_table);
    expect_words(table, "64 2.00 s 1.00 s 1.00 s 250 ms 50.0%");
    expect_words(table, "mean 2.00 s 1.25 s 750 ms 250 ms 37.5%");
    expect_words(table, "The 8 with least and most MPI time of 65 ranks");
    cr_expect_not(has_words(table, " 32 2.00 s"));
}
