/* The estimate of waiting in MPI, whom it was for, and the findings. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/mpi_builder.h"
#include "tools/lib/memory.h"

TestSuite(report_mpi_waits, .init = records_setup, .fini = records_teardown);

enum { LARGE = 64 << 20 };

static struct record_mpi_site *collective(const char *call, uint32_t size, uint32_t group)
{
    struct record_mpi_site *site = build_site(NULL, call, 0x10);
    site->group_size = size;
    site->group_id = group;
    return site;
}

static void wait_for(int32_t rank, uint32_t address, uint64_t calls, uint64_t bytes, double seconds)
{
    struct record_mpi_site *site = build_site(NULL, "MPI_Recv", address);
    build_calls(site, calls, bytes, seconds);
    build_awaited(site, rank, calls, bytes, seconds);
}

/* Of the longest site. */
static void expect_whom(const char *expected)
{
    json_t *site = json_at(render_json(), "mpi_sites.0");
    SCOPED_STRING ranks = string_from_malloc(json_dumps(json_at(site, "late_ranks"), JSON_COMPACT));
    SCOPED_STRING whom =
        new_string("%s %s%s", json_string_value(json_at(site, "waited_for")) ?: "unknown", ranks,
                   json_is_true(json_at(site, "through_others")) ? " *" : "");
    cr_expect_str_eq(whom, expected);
}

static void expect_waiting(double least, double most)
{
    json_t *site = json_at(render_json(), "mpi_sites.0");
    const double share =
        json_number_value(json_at(site, "wait_time")) / json_number_value(json_at(site, "time"));
    cr_expect(share >= least && share <= most, "%g of the time is waiting", share);
    cr_expect_str_eq(json_string_value(json_at(site, "estimated.0")), "wait_time");
}

/* The only finding, or with null none. */
static void expect_finding(const char *text)
{
    json_t *findings = json_at(render_json(), "findings");
    cr_assert_eq(json_array_size(findings), text != NULL, "%s", render(report_table));
    if (text)
        expect_words(json_string_value(json_at(findings, "0.text")), text);
}

Test(report_mpi_waits, who_always_waits_for_a_few_bytes_does_not_transfer)
{
    build_rank(0, 2, 2);
    build_calls(build_site(NULL, "MPI_Send", 0x20), 10, 8, 0.000001);
    save_built_rank();
    build_rank(1, 2, 2);
    wait_for(0, 0x10, 10, 8, 0.1);
    save_built_rank();
    expect_waiting(0.999, 1);
    expect_whom("ranks [0]");
    expect_finding("wait in MPI for rank 0, most in MPI_Recv at app+0x10");
}

Test(report_mpi_waits, a_large_ping_pong_does_not_wait)
{
    for (int32_t rank = 0; rank < 2; rank++) {
        build_rank(rank, 2, 2.2);
        build_calls(build_site(NULL, "MPI_Recv", 0x10), 100, LARGE, 0.011)->quickest_ticks = 8000;
        build_calls(build_site(NULL, "MPI_Send", 0x20), 100, LARGE, 0.01);
        /* This one found its message there. */
        build_calls(build_site(NULL, "MPI_Wait", 0x30), 1, LARGE, 0.000001);
        save_built_rank();
    }
    expect_waiting(0, 0.1);
    expect_finding(NULL);
}

Test(report_mpi_waits, other_sites_show_what_a_large_message_needs)
{
    build_rank(0, 1, 20);
    wait_for(1, 0x10, 10, LARGE, 0.5);
    build_calls(build_site(NULL, "MPI_Send", 0x20), 10, LARGE, 0.01);
    save_built_rank();
    expect_waiting(0.95, 0.98);
}

Test(report_mpi_waits, empty_polls_are_waiting_for_the_only_peer)
{
    build_rank(0, 1, 20);
    build_calls(build_site(NULL, "MPI_Test", 0x10), 1000000, 0, 0.000001)->flags =
        RECORD_MPI_EMPTY_POLLS | RECORD_MPI_ESTIMATED;
    build_peer(5, 0, 1, 8);
    save_built_rank();
    expect_words(render(report_table), "~1.00 s ~1.00 s ~100");
    expect_whom("ranks [5]");
}

Test(report_mpi_waits, a_chain_leads_to_the_rank_that_computes)
{
    enum { RANKS = 40, HEAD = 17 };
    for (int32_t rank = 0; rank < RANKS; rank++) {
        build_rank(rank, RANKS, 2);
        wait_for(rank < HEAD ? rank + 1 : rank - 1, 0x10, 10, 8, rank == HEAD ? 0.001 : 0.1);
        save_built_rank();
    }
    expect_whom("ranks [17] *");
}

Test(report_mpi_waits, a_rank_that_is_slow_itself_ends_the_chain)
{
    for (int32_t rank = 0; rank < 3; rank++) {
        build_rank(rank, 3, 3);
        wait_for(rank ? rank - 1 : 2, 0x10 + (uint32_t)rank, 10, 8, rank == 2 ? 0.2 : 0.1);
        save_built_rank();
    }
    expect_whom("ranks [1]");
}

Test(report_mpi_waits, a_wait_in_another_phase_is_no_chain)
{
    static const double in_receives[] = {0, 0.1, 0.1}, in_barriers[] = {0.1, 0.000002, 0.1};
    for (int32_t rank = 0; rank < 3; rank++) {
        build_rank(rank, 3, 4);
        wait_for(0, 0x20 + (uint32_t)rank, 19, 8, in_receives[rank]);
        build_calls(collective("MPI_Barrier", 3, 1), 10, 0, in_barriers[rank]);
        save_built_rank();
    }
    expect_whom("ranks [1]");
}

static void starve(double lived, double starved)
{
    built_thread->flags |= RECORD_THREAD_WAITED | RECORD_THREAD_SPLIT;
    built_thread->values[CPU_COLUMN] = (uint64_t)((lived - starved) * 1e9);
    built_thread->values[COLUMNS] = 0;
    *(struct record_times *)(built_thread->values + COLUMNS + 1) = (struct record_times){
        (uint64_t)(starved * 1e9), .user_ns = built_thread->values[CPU_COLUMN]};
}

static void save_in_turn(double seconds, double starved)
{
    for (int32_t rank = 0; rank < 2; rank++) {
        build_rank(rank, 2, 20 * seconds);
        starve(20 * seconds, starved);
        struct record_mpi_site *site = collective("MPI_Barrier", 2, 1);
        build_calls(site, 10, 0, seconds);
        build_calls(site, 10, 0, 0.000002);
        save_built_rank();
    }
}

Test(report_mpi_waits, ranks_in_turn_get_a_finding)
{
    save_in_turn(0.1, 0);
    expect_whom("each in turn []");
    expect_finding("wait for each other in turn in MPI_Barrier at app+0x10: ~1.00 s a rank, "
                   "50% of the run");
}

Test(report_mpi_waits, a_short_run_gets_none)
{
    save_in_turn(0.005, 0);
    expect_finding(NULL);
}

Test(report_mpi_waits, ranks_without_a_cpu_are_only_that)
{
    save_in_turn(0.1, 0.9);
    expect_finding("preempted");
    for (int32_t rank = 0; rank < 2; rank++) {
        build_rank(rank, 2, 2);
        starve(2, rank);
        build_calls(collective("MPI_Barrier", 2, 1), 10, 0, rank ? 0.000002 : 0.1);
        save_built_rank();
    }
    expect_finding("preempted");
}

static void save_groups(const char *call, int32_t group_size)
{
    for (int32_t rank = 0; rank < 8; rank++) {
        build_rank(rank, 8, 2);
        build_calls(collective(call, (uint32_t)group_size, (uint32_t)(rank / group_size)), 10, 8,
                    rank == 1 || rank == 6 ? 0.000005 : 0.1);
        save_built_rank();
    }
}

Test(report_mpi_waits, each_group_has_its_own_late_rank)
{
    save_groups("MPI_Allreduce", 4);
    expect_whom("ranks [1,6]");
}

Test(report_mpi_waits, no_rank_is_named_where_the_data_cannot_tell)
{
    save_groups("MPI_Reduce", 8);
    expect_whom("unknown []");
    save_groups("MPI_Allreduce", 8);
    choice_add_ranks(&render_choice, "0-3");
    expect_whom("unknown []");
}

static void save_messages(uint64_t bytes, double wall)
{
    for (int32_t rank = 0; rank < 2; rank++) {
        build_rank(rank, 2, wall);
        build_text(RECORD_TEXT_MARKER_COST, "1 0 0 0 0 0 0"); /* they are no short regions */
        struct record_mpi_site *site = build_site(NULL, "MPI_Send", 0x20);
        build_calls(site, 200000, bytes, 0.000001);
        build_messages(site, 200000, 0, bytes);
        wait_for(!rank, 0x10, 200000, bytes, 0.000004);
        save_built_rank();
    }
}

Test(report_mpi_waits, tiny_messages_get_a_finding_if_they_cost_time)
{
    save_messages(8, 2);
    expect_finding("MPI_Send at app+0x20 sends 400,000 messages of 8 bytes on average; such tiny "
                   "ones cost ~1.00 s a rank, 50% of the run");
    save_messages(8, 60);
    expect_finding(NULL);
    save_messages(4096, 2);
    expect_finding(NULL);
}

Test(report_mpi_waits, packing_is_no_waiting)
{
    enum { BYTES = 8 << 20 };
    build_rank(0, 1, 6);
    build_calls(build_site(NULL, "MPI_Sendrecv", 0x10), 6, BYTES, 0.002);
    build_site(NULL, "MPI_Isend", 0x20)->flags = RECORD_MPI_PACKS;
    build_calls(build_site(NULL, "MPI_Waitall", 0x30), 6, BYTES, 0.8);
    save_built_rank();
    expect_waiting(0, 0.01);
}

Test(report_mpi_waits, a_rank_does_not_wait_for_itself)
{
    build_rank(0, 1, 2);
    wait_for(0, 0x10, 10, 8, 0.1);
    save_built_rank();
    expect_waiting(0, 0.01);
    expect_whom("unknown []");
}

static void save_rank_with_window(int32_t rank, double life, double in_barrier)
{
    build_rank(rank, 2, life);
    build_tally(TALLY_MPI_WINDOW, NULL, NULL, SECOND);
    build_calls(collective("MPI_Barrier", 2, 1), 1, 0, in_barrier);
    save_built_rank();
}

Test(report_mpi_waits, work_outside_the_window_keeps_nobody_waiting)
{
    save_rank_with_window(0, 2, 0.001);
    save_rank_with_window(1, 1, 0.001);
    cr_expect_not(has_words(render(report_summary), "the ranks wait"));
    save_rank_with_window(1, 1, 0.601);
    expect_json_number(render_json(), "efficiency.saving", 0.3);
    cr_expect_str_eq(json_string_value(json_at(render_json(), "efficiency.estimated.0")), "saving");
    cr_expect(strstr(json_string_value(json_at(render_json(), "findings.0.text")), "save ~300 ms"));
}

Test(report_mpi_waits, missed_calls_are_no_computing)
{
    save_rank_with_window(0, 1, 0.6);
    build_rank(1, 2, 1);
    build_calls(collective("MPI_Barrier", 2, 1), 1, 0, 0.001);
    built_calls->flags = RECORD_TALLY_PARTIAL;
    built_calls->reason = build_text(RECORD_TEXT_STRING, "through pointers");
    save_built_rank();
    cr_expect(json_is_null(json_at(render_json(), "processes.1.mpi.computing")));
    expect_words(render(report_table), "1 1.00 s n/a >1.00 ms");
    cr_expect_not(has_words(render(report_summary), "would save"));
}
