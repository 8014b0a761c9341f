/* A region's elapsed time over processes whose lives are known. */
#include <criterion/criterion.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"

TestSuite(report_succession, .init = records_setup, .fini = records_teardown);

enum { MS = SECOND / 1000 };

/* All in milliseconds: it lives from `start` for `life`, and begins its one job `after` that. */
static void add_process(int32_t rank, uint64_t start, uint64_t life, uint64_t after, uint64_t job)
{
    static int32_t pid;
    struct record_header *header = build_record("run", ++pid);
    header->rank = rank;
    header->start_unix_ns = 1700000000000000000 + start * 1000000;
    header->start_ticks = SECOND;
    header->end_ticks = SECOND + life * MS;
    struct record_thread *thread = build_thread(0);
    thread->start_ticks = SECOND;
    thread->ticks = life * MS;
    build_region(thread, NULL, "job", job * MS)->begun_ticks = SECOND + after * MS;
    SCOPED_STRING name = new_string("%d", pid);
    save_record(name);
}

static void expect_elapsed(double milliseconds)
{
    const double elapsed =
        json_number_value(json_at(render_json(), "processes.0.threads.0.regions.0.elapsed"));
    cr_expect_float_eq(1000 * elapsed, milliseconds, 1e-3, "%g s", elapsed);
}

Test(report_succession, processes_in_a_row_add_up)
{
    for (uint64_t i = 0; i < 300; i++)
        add_process(-1, 4 * i, 3, 0, 2);
    expect_elapsed(600);
}

Test(report_succession, short_jobs_beside_and_after_a_long_one)
{
    add_process(-1, 0, 3000, 0, 1000);
    for (uint64_t i = 0; i < 600; i++)
        add_process(-1, 1 + 3 * i, 3, 0, 2);
    /* The long one ends at 1000, after which 267 start. */
    expect_elapsed(1534);
}

Test(report_succession, a_pool_of_many_processes_takes_its_longest_lane)
{
    for (uint64_t i = 0; i < 150; i++)
        for (uint64_t lane = 0; lane < 4; lane++)
            add_process(-1, 10 * i + 2 * lane, 10, 0, 10);
    expect_elapsed(1500);
}

Test(report_succession, a_child_follows_its_waiting_parent)
{
    add_process(-1, 0, 700, 0, 400);
    add_process(-1, 450, 210, 5, 200);
    expect_elapsed(600);
}

Test(report_succession, a_program_between_two_launches_counts)
{
    for (int32_t rank = 0; rank < 2; rank++) {
        add_process(rank, 0, 200, 0, 100 + 10 * (uint64_t)rank);
        add_process(rank, 400, 200, 0, 100);
    }
    add_process(-1, 250, 100, 0, 50);
    expect_elapsed(260);
}
