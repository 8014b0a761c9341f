/* The POP efficiencies, from records whose answers are exact. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "base/records/mpi_format.h"
#include "base/records/openmp_format.h"
#include "tests/unit/record_builder.h"

TestSuite(report_efficiency, .init = records_setup, .fini = records_teardown);

#define CONSTRUCT "|omp|/nowhere/app|abcd|1f0"

static void expect_near(const char *path, double expected)
{
    const json_t *number = json_at(render_json(), path);
    cr_expect(json_is_number(number), "%s", path);
    cr_expect_float_eq(json_number_value(number), expected, 1e-9, "%s is %g", path,
                       json_number_value(number));
}

static void expect_unavailable(const char *reason)
{
    cr_expect(json_is_null(json_at(render_json(), "efficiency.parallel")));
    expect_words(render(report_table), reason);
    cr_expect(!has_words(render(report_summary), "Efficiency"));
}

/* With a window of 1 s. */
static struct record_header *build_rank(int32_t rank, int32_t ranks)
{
    static int32_t pid = 100;
    struct record_header *header = build_record("run", pid++);
    header->rank = rank;
    header->ranks = ranks;
    build_tally(TALLY_MPI_WINDOW, NULL, NULL, SECOND);
    return header;
}

static void save_waiting_rank(const char *name, int32_t rank, double in_mpi)
{
    build_rank(rank, 2);
    const struct record_thread *thread = build_thread(0);
    build_tally(TALLY_MPI_WINDOW, MPI_WINDOW_TIME,
                build_automatic(thread, NULL, "|mpi|MPI_Init", 0.5), 0);
    const struct record_region *outer = build_region(thread, NULL, "step", SECOND);
    build_automatic(thread, build_region(thread, outer, "step", SECOND), "|mpi|MPI_Barrier",
                    in_mpi);
    build_region(thread, outer, name, 1);
    save_record(name);
}

static void build_account(const struct record_region *region, uint64_t ticks, uint64_t size,
                          uint64_t waiting, uint64_t common)
{
    build_tally(TALLY_OPENMP_SPAN, NULL, region, ticks);
    build_tally(TALLY_OPENMP_TEAM, NULL, region, size * ticks);
    build_tally(TALLY_OPENMP_TEAM_WAIT, NULL, region, waiting);
    build_tally(TALLY_OPENMP_COMMON_WAIT, NULL, region, common);
    build_tally(TALLY_OPENMP_LARGEST_TEAM, NULL, region, size)->flags = RECORD_TALLY_PEAK;
}

/* Two threads, which wait for 0.3 of its length in all and for 0.1 in common. */
static struct record_region *build_team(const struct record_thread *master,
                                        const struct record_region *parent, uint64_t ticks)
{
    struct record_region *region =
        build_automatic(master, parent, CONSTRUCT, (double)ticks / SECOND);
    build_account(region, ticks, 2, 3 * ticks / 10, ticks / 10);
    return region;
}

Test(report_efficiency, mpi_alone_and_the_regions_that_all_ranks_enter)
{
    save_waiting_rank("a", 0, 0.2);
    save_waiting_rank("b", 1, 0.8);
    expect_near("efficiency.parallel", 0.5);
    expect_near("efficiency.load_balance", 0.625);
    expect_near("efficiency.communication", 0.8);
    expect_near("region_efficiencies.0.load_balance", 0.625);
    cr_expect_eq(json_array_size(json_at(render_json(), "region_efficiencies")), 1);
    cr_expect(json_is_null(json_at(render_json(), "efficiency.openmp")));
    expect_words(render(report_summary), "50.0%; worst is MPI load balance, 62.5%");
    expect_words(render(report_csv), ",0.5,0.5,0.625,0.8,");
}

Test(report_efficiency, ranks_are_weighted_by_their_threads)
{
    build_rank(0, 2);
    const struct record_thread *master = build_thread(0);
    build_automatic(master, build_team(master, NULL, SECOND / 2), "|mpi|MPI_Send", 0.1);
    build_automatic(master, NULL, "|mpi|MPI_Barrier", 0.25);
    save_record("a");
    save_waiting_rank("b", 1, 0.1);
    expect_near("efficiency.parallel", (0.25 + 0.75 + 0.9) / 3);
    expect_near("efficiency.load_balance", (2 * 0.7 + 0.9) / 3 / 0.9);
    expect_near("efficiency.openmp_serial", 2.35 / 2.85);
    expect_near("efficiency.openmp_load_balance", 2.85 / 2.95);
    expect_near("efficiency.openmp_scheduling", 2.95 / 3);
}

Test(report_efficiency, workers_that_wait_for_mpi_are_serial_as_in_talp)
{
    build_rank(0, 2);
    const struct record_thread *master = build_thread(0);
    build_team(master, NULL, SECOND / 4);
    build_automatic(master, NULL, "|mpi|MPI_Barrier", 0.75);
    save_record("a");
    save_waiting_rank("b", 1, 0.1);
    expect_near("efficiency.openmp_serial", 2.175 / (2.175 + 0.75));
    cr_assert(choice_add_ranks(&render_choice, "0-1"));
    expect_near("efficiency.openmp_serial", 2.175 / (2.175 + 0.75));
}

Test(report_efficiency, a_large_serial_part_is_found_with_its_region)
{
    build_record("run", 1);
    const struct record_thread *master = build_thread(0);
    const struct record_region *all = build_region(master, NULL, "all", 2 * SECOND);
    build_region(master, all, "setup", SECOND);
    build_region(master, build_team(master, all, SECOND / 2), "inside", 1);
    save_record("p");
    expect_near("efficiency.parallel", 2.35 / 4);
    expect_near("efficiency.saving", 0.75);
    cr_expect(json_is_null(json_at(render_json(), "efficiency.load_balance")));
    cr_expect(json_is_null(json_at(render_json(), "region_efficiencies.2.parallel")));
    expect_words(render(report_table), "idle in serial code, mostly in 'setup'");
}

/* Two threads work for `work`. Then the master is in MPI for the rest of 1 s. */
static void save_funneled_rank(const char *name, int32_t rank, double work)
{
    const uint64_t rest = SECOND - (uint64_t)(work * SECOND);
    build_rank(rank, 2);
    const struct record_thread *master = build_thread(0);
    struct record_region *region = build_automatic(master, NULL, CONSTRUCT, 1);
    build_automatic(master, region, "|mpi|MPI_Barrier", 1 - work);
    build_account(region, SECOND, 2, rest, 0);
    struct record_thread *worker = build_thread(1);
    worker->kind = THREAD_OPENMP;
    build_tally(TALLY_OPENMP_WAIT, "barrier", build_automatic(worker, NULL, CONSTRUCT, 1), rest);
    save_record(name);
}

Test(report_efficiency, members_that_wait_for_an_mpi_call_are_held_up_by_mpi)
{
    save_funneled_rank("a", 0, 0.25);
    save_funneled_rank("b", 1, 1);
    expect_near("efficiency.load_balance", 0.625);
    expect_near("efficiency.openmp_load_balance", 1);
    expect_near("efficiency.saving", 0.375);
    expect_near("efficiency.share_of_run", 0.5);
    expect_words(render(report_summary), "covers the 1.00 s");
    cr_expect(!has_words(render(report_table), "the threads of rank 0 wait"));
}

Test(report_efficiency, a_call_that_overlaps_with_work_holds_up_nobody_else)
{
    build_rank(0, 1);
    const struct record_thread *master = build_thread(0);
    struct record_region *region = build_automatic(master, NULL, CONSTRUCT, 1);
    build_automatic(master, region, "|mpi|MPI_Wait", 0.75);
    build_account(region, SECOND, 3, SECOND / 2, 0);
    build_automatic(build_thread(1), NULL, CONSTRUCT, 1);
    build_tally(TALLY_OPENMP_OUTER_WAIT, NULL,
                build_automatic(build_thread(2), NULL, CONSTRUCT, 0.5), SECOND / 2);
    save_record("p");
    expect_near("efficiency.communication", 0.75);
    expect_near("efficiency.openmp_load_balance", 2.5 / 3);
}

/* It lives for 2 s from `start` on, the last of them with a team unless it is serial. */
static void save_program(const char *name, int32_t pid, uint64_t start, bool is_serial)
{
    build_record("run", pid)->start_unix_ns = start * 1000000000;
    const struct record_thread *master = build_thread(0);
    if (!is_serial)
        build_account(build_automatic(master, NULL, CONSTRUCT, 1), SECOND, 2, SECOND / 2, 0);
    save_record(name);
}

Test(report_efficiency, processes_count_one_after_another_and_only_then)
{
    save_program("a", 1, 0, true);
    save_program("b", 2, 2, false);
    expect_near("efficiency.time", 4);
    expect_near("efficiency.saving", 1.5);
    expect_words(render(report_table), "60.0% efficient, as the workers were idle for 3.00 s");
    expect_words(json_string_value(json_at(render_json(), "findings.1.text")),
                 "250 ms, 6% of the run");
    save_program("a", 1, 0, false);
    expect_near("efficiency.saving", 1);
    save_program("a", 1, 1, false);
    expect_unavailable("lived at the same time");
}

Test(report_efficiency, masters_count_one_after_another_and_only_then)
{
    build_record("run", 1);
    build_thread(0);
    struct record_thread *first = build_thread(1), *second = build_thread(2);
    build_account(build_automatic(first, NULL, CONSTRUCT, 1), SECOND, 2, 0, 0);
    build_account(build_automatic(second, NULL, CONSTRUCT, 1), SECOND, 2, 0, 0);
    save_record("p");
    expect_unavailable("several threads started teams");
    second->start_ticks = SECOND;
    save_record("p");
    expect_near("efficiency.parallel", 1);
}

Test(report_efficiency, waiting_in_a_nested_team_of_one_is_the_outer_teams_too)
{
    build_record("run", 1);
    const struct record_thread *master = build_thread(0);
    struct record_region *outer = build_automatic(master, NULL, CONSTRUCT, 1);
    struct record_region *inner = build_automatic(master, outer, CONSTRUCT "0", 0.75);
    build_account(outer, SECOND, 2, 0, 0);
    build_account(inner, SECOND * 3 / 4, 1, SECOND / 2, SECOND / 2);
    build_tally(TALLY_OPENMP_WAIT, "critical", inner, SECOND / 2);
    save_record("p");
    expect_near("parallel_regions.0.imbalance", 0.25);
    expect_near("parallel_regions.0.waits.critical", 0.5);
}

Test(report_efficiency, a_serial_program_has_none)
{
    build_record("run", 1);
    build_region(build_thread(0), NULL, "all", SECOND);
    save_record("p");
    cr_expect(json_is_null(json_at(render_json(), "efficiency.parallel")));
    cr_expect(!has_words(render(report_table), "Efficiency"));
}

Test(report_efficiency, a_part_of_the_ranks_gives_none)
{
    save_waiting_rank("a", 0, 0.2);
    expect_unavailable("some ranks left no record");
    build_record("run", 1)->rank = 1;
    build_thread(0);
    save_record("b");
    expect_unavailable("no MPI call was seen in some ranks");
    build_rank(1, 2)->state = RECORD_KILLED;
    build_thread(0);
    save_record("b");
    expect_unavailable("a process was killed");
    save_waiting_rank("b", 1, 0.2);
    save_waiting_rank("c", 0, 0.2);
    expect_unavailable("several MPI jobs");
    cr_assert(choice_add_ranks(&render_choice, "1"));
    expect_unavailable("only a part of the run");
}

Test(report_efficiency, work_by_other_threads_gives_none)
{
    save_waiting_rank("a", 0, 0.2);
    build_rank(1, 2);
    build_thread(0);
    struct record_thread *pool = build_thread(1);
    pool->kind = THREAD_POOL;
    pool->values[CPU_COLUMN] = 500000000;
    save_record("b");
    expect_unavailable("a notable part of the work");
}
