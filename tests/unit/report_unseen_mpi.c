/* MPI calls that only the samples show. */
#include <criterion/criterion.h>

#include "tests/unit/mpi_builder.h"
#include "tests/unit/profile_writer.h"

TestSuite(report_unseen_mpi, .init = records_setup, .fini = records_teardown);

#define MPI "/lib/libmpi.so.40!"

static const char UNSEEN[] = "main;" MPI "PMPI_Barrier;/lib/libopen-pal.so!opal_progress";

static struct record_mpi_site *begin_rank(int32_t rank, double seconds)
{
    build_rank(rank, 2, seconds);
    build_tally(TALLY_MPI_WINDOW, NULL, NULL, (uint64_t)(seconds * SECOND));
    struct record_mpi_site *site = build_site(NULL, "MPI_Allreduce", 0x10);
    build_calls(site, 1, 8, 0.01);
    return site;
}

static bool is_noted(void)
{
    save_profiled("rank0");
    return has_words(render(report_summary), "MPI some or all calls are not measured");
}

static bool is_noted_with(double seconds, const char *stack, uint32_t milliseconds)
{
    begin_rank(0, seconds);
    build_samples(built_thread, NULL, stack, milliseconds);
    return is_noted();
}

Test(report_unseen_mpi, they_are_no_computing)
{
    begin_rank(1, 1);
    save_built_rank();
    cr_expect_not(is_noted_with(1, "main", 400));
    cr_expect(json_is_number(json_at(render_json(), "efficiency.load_balance")));

    cr_expect(is_noted_with(1, UNSEEN, 400));
    cr_expect(json_is_null(json_at(render_json(), "processes.0.mpi.computing")));
    expect_json_number(render_json(), "processes.1.mpi.computing", 0.99);
    cr_expect_not(json_is_number(json_at(render_json(), "efficiency.load_balance")));
    expect_words(render(report_table), "0 1.00 s n/a >10.0 ms");
    expect_words(render(report_table), "Efficiency\n Unavailable samples show unseen MPI calls");
    expect_words(render(report_table), ">2 >10.0 ms");
}

Test(report_unseen_mpi, a_little_time_is_not_noted)
{
    cr_expect_not(is_noted_with(1, UNSEEN, 29));
    cr_expect(is_noted_with(1, UNSEEN, 31));
    cr_expect_not(is_noted_with(10, UNSEEN, 199));
    cr_expect(is_noted_with(10, UNSEEN, 201));
}

Test(report_unseen_mpi, only_the_programs_calls_that_would_be_regions_count)
{
    cr_expect(is_noted_with(1, "main;" MPI "MPI_Send_c", 400));
    static const char *const others[] = {
        "main;" MPI "PMPI_Wtime",
        "main;" MPI "PMPI_Alloc_mem",
        "main;" MPI "PMPI_Type_free",
        "main;" MPI "PMPI_Cart_map;" MPI "PMPI_Barrier",
        "main;/lib/libperfrt.so!call_target;" MPI "PMPI_Test",
        "main;MPI_Barrier",
        "...;" MPI "PMPI_Barrier",
        NULL,
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        cr_expect_not(is_noted_with(1, others[i], 400), "stack %zu", i);
}

Test(report_unseen_mpi, a_tool_may_pass_a_measured_call_on_unseen)
{
    begin_rank(0, 1);
    build_samples(built_thread, build_automatic(built_thread, NULL, "|mpi|MPI_Barrier", SECOND),
                  "main;/lib/libtool.so!MPI_Barrier;" MPI "PMPI_Barrier", 400);
    cr_expect_not(is_noted());
    begin_rank(0, 1);
    build_samples(built_thread, build_marker(NULL, "solve"), UNSEEN, 400);
    cr_expect(is_noted());
}

Test(report_unseen_mpi, the_librarys_own_threads_do_not_count)
{
    begin_rank(0, 1);
    struct record_thread *progress = build_thread(1);
    progress->kind = THREAD_MPI;
    build_samples(progress, NULL, UNSEEN, 400);
    cr_expect_not(is_noted());
}

Test(report_unseen_mpi, a_rank_that_starts_unseen_is_noted_unless_mpi_is_left_out)
{
    for (int is_left_out = 0; is_left_out < 2; is_left_out++) {
        struct record_header *header = build_record("run", 1);
        header->rank = 0;
        header->ranks = 1;
        if (is_left_out)
            build_text(RECORD_TEXT_SETTING, "PERFRT_REGIONS=omp");
        build_samples(build_busy_thread(0, 1, 0), NULL, UNSEEN, 400);
        cr_expect_eq(is_noted(), !is_left_out);
    }
}
