/* Automatic regions: their kinds, the threads' balance and the ranks' split. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "base/records/openmp_format.h"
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
    expect_words(render(report_table), "omp app+0x1f0 2 4 1.00 s");
}

Test(report_parallel, a_constructs_time_has_its_last_barrier_and_the_tasks_there)
{
    build_record("run", 1);
    struct record_thread *master = build_thread(0);
    build_tally(TALLY_OPENMP_OUTER_WAIT, NULL, build_automatic(master, NULL, CONSTRUCT, 0.125),
                SECOND / 4);
    struct record_region *tasks =
        build_automatic(master, NULL, "|omp-tasks|/nowhere/app|abcd|1f0", 0.5);
    build_tally(TALLY_OPENMP_OUTER_WAIT, NULL, build_automatic(master, tasks, CONSTRUCT, 0.25),
                SECOND / 8);
    save_record("p");
    json_t *root = render_json();
    expect_number(root, "parallel_regions.0.max", 0.625);
    expect_number(root, "parallel_regions.0.time", 0.875);
    expect_words(render(report_table), "omp app+0x1f0 1 1 875 ms");
}

static struct record_thread *team_worker;
static struct record_region *workers_region;

/* Two threads for 1 s. The master works 0.2 s, and waits 0.5 s of the rest at a barrier. */
static struct record_region *build_team(struct record_tally **waiting)
{
    struct record_thread *master = build_thread(0);
    struct record_region *region = build_automatic(master, NULL, CONSTRUCT, 0.7);
    build_tally(TALLY_OPENMP_WAIT, "barrier", build_region(master, region, "inner", SECOND / 2),
                SECOND / 2);
    build_tally(TALLY_OPENMP_OUTER_WAIT, NULL, region, SECOND * 3 / 10);
    build_tally(TALLY_OPENMP_SPAN, NULL, region, SECOND);
    build_tally(TALLY_OPENMP_TEAM, NULL, region, 2ULL * SECOND);
    *waiting = build_tally(TALLY_OPENMP_TEAM_WAIT, NULL, region, SECOND * 8 / 10);
    team_worker = build_thread(1);
    workers_region = build_automatic(team_worker, NULL, CONSTRUCT, 1);
    return region;
}

Test(report_parallel, imbalance_is_the_share_of_waiting)
{
    struct record_tally *waiting;
    build_record("run", 1);
    build_team(&waiting);
    save_record("p");
    json_t *root = render_json();
    expect_number(root, "parallel_regions.0.imbalance", 0.4);
    expect_number(root, "parallel_regions.0.waits.barrier", 0.5);
    expect_number(root, "processes.0.threads.0.openmp.parallel_regions.0.work_time", 0.2);
    expect_words(json_string_value(json_at(root, "findings.0.text")),
                 "wait for 40% of their time in 'omp app+0x1f0', mostly at the barriers inside it, "
                 "as thread 1 worked 1.00 s and thread 0 only 200 ms; that costs ~400 ms, 20% of");
    expect_words(json_string_value(json_at(root, "findings.0.remedy")),
                 "as in single or if(0) tasks, into tasks that others can take; drop needless");
    render_view.by = BY_THREAD;
    expect_words(render(report_table), "omp app+0x1f0 thread 0 200 ms 800 ms 300 ms 500 ms");
}

Test(report_parallel, a_finding_names_the_kind_of_waiting)
{
    struct record_tally *waiting;
    build_record("run", 1);
    build_tally(TALLY_OPENMP_WAIT, "lock", build_team(&waiting), SECOND * 3 / 10);
    save_record("p");
    cr_expect_str_eq(json_string_value(json_at(render_json(), "findings.0.rule")), "contention");
}

static void expect_rule(const char *rule, const char *words)
{
    save_record("p");
    json_t *root = render_json();
    cr_expect_str_eq(json_string_value(json_at(root, "findings.0.rule")), rule);
    expect_words(json_string_value(json_at(root, "findings.0.text")), words);
}

Test(report_parallel, waiting_for_tasks_is_a_finding)
{
    struct record_tally *waiting;
    build_record("run", 1);
    build_tally(TALLY_OPENMP_WAIT, "taskwait", build_team(&waiting), SECOND * 3 / 10);
    expect_rule("task-wait", "mostly for tasks");
}

/* The worker's 1 s has kept the master waiting. */
Test(report_parallel, a_barrier_waits_for_tasks_only_if_they_took_long)
{
    struct record_tally *waiting;
    build_record("run", 1);
    build_team(&waiting);
    struct record_tally *tasks = build_tally(TALLY_OPENMP_TASKS, NULL, workers_region, SECOND / 10);
    expect_rule("thread-imbalance", "at the barriers inside it");
    tasks->value = SECOND * 8 / 10;
    expect_rule("task-wait", "mostly for tasks");
}

Test(report_parallel, even_tasks_are_not_blamed_for_an_uneven_loop)
{
    struct record_tally *waiting;
    build_record("run", 1);
    build_tally(TALLY_OPENMP_TASKS, NULL, build_team(&waiting), SECOND / 5);
    build_tally(TALLY_OPENMP_TASKS, NULL, workers_region, SECOND / 5);
    expect_rule("thread-imbalance", "at the barriers inside it");
}

Test(report_parallel, only_short_calls_are_blamed_for_what_all_threads_wait)
{
    struct record_tally *waiting;
    build_record("run", 1);
    struct record_region *region = build_team(&waiting);
    build_tally(TALLY_OPENMP_COMMON_WAIT, NULL, region, SECOND * 6 / 10);
    region->calls = 5000;
    expect_rule("thread-imbalance", "at the barriers inside it");
    region->calls = 50000;
    expect_rule("short-construct", "to fork and join");
}

/* The worker takes 1 s, and the master 0.2 s. */
Test(report_parallel, a_thread_that_lacked_a_cpu_is_no_imbalance)
{
    struct record_tally *waiting;
    build_record("run", 1);
    build_team(&waiting);
    team_worker->flags |= RECORD_THREAD_WAITED;
    team_worker->values[COLUMNS + 1] = 100000000;
    save_record("p");
    expect_words(render(report_table), "the threads wait");
    team_worker->values[COLUMNS + 1] = 800000000;
    save_record("p");
    cr_expect_not(has_words(render(report_table), "the threads wait"));
}

static void expect_no_imbalance(const char *reason)
{
    save_record("p");
    json_t *root = render_json();
    cr_expect(json_is_null(json_at(root, "parallel_regions.0.imbalance")));
    cr_expect(json_is_null(json_at(root, "parallel_regions.0.wait_time")));
    expect_words(render(report_table), reason);
    cr_expect(!has_words(render(report_table), "the threads wait"));
}

Test(report_parallel, waiting_that_is_not_known_gives_no_imbalance)
{
    struct record_tally *waiting;
    build_record("run", 1);
    struct record_region *region = build_team(&waiting);
    region->open = 1;
    expect_no_imbalance("has not ended");
    region->open = 0;
    waiting->flags = RECORD_TALLY_UNKNOWN;
    waiting->reason = build_text(RECORD_TEXT_STRING, "hidden");
    expect_no_imbalance("hidden");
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
