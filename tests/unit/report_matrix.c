/* What the page is given of the traffic between ranks. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/mpi_builder.h"
#include "tools/report/render/html/matrix.h"

TestSuite(report_matrix, .init = records_setup, .fini = records_teardown);

static void expect_traffic(const char *expected)
{
    const char *text = strchr(strstr(render(report_html), "id=\"data-traffic\""), '{');
    SCOPED_STRING traffic = new_string("%.*s", (int)strcspn(text, "<"), text);
    for (char *quote = traffic; (quote = strchr(quote, '"'));)
        *quote = '\'';
    cr_expect_str_eq(traffic, expected);
}

static void doubt_traffic(uint32_t flag)
{
    built_traffic->flags = flag;
    built_traffic->reason = build_text(RECORD_TEXT_STRING, "odd MPI");
}

Test(report_matrix, a_silent_rank_differs_from_one_that_is_not_known)
{
    enum { SENDS, SILENT, MISSING, UNKNOWN, PARTIAL, WITHOUT_MPI, LAST_MISSING, RANKS };
    build_rank(SENDS, RANKS, 1);
    build_peer(-1, 2, 0, 5);
    build_peer(MISSING, 3, 1, 100);
    save_built_rank();
    build_rank(SILENT, RANKS, 1);
    build_peer(SENDS, 0, 1, 100);
    save_built_rank();
    build_rank(UNKNOWN, RANKS, 1);
    doubt_traffic(RECORD_TALLY_UNKNOWN);
    save_built_rank();
    build_rank(PARTIAL, RANKS, 1);
    doubt_traffic(RECORD_TALLY_PARTIAL);
    build_peer(SENDS, 1, 0, 8);
    save_built_rank();
    build_record("run", 50)->rank = WITHOUT_MPI;
    save_record("without");
    build_record("run", 51)->rank = SENDS;
    save_record("wrapper");
    expect_traffic("{'ranks':7,'block':1,'outside':[10,2],'doubts':["
                   "[2,2,false,'no record was found'],[3,3,false,'odd MPI'],[4,4,true,'odd MPI'],"
                   "[5,5,false,'its MPI calls were not measured'],"
                   "[6,6,false,'no record was found']],'cells':[[0,2,300,3],[4,-4,8,1]]}");
}

Test(report_matrix, a_run_without_mpi_has_none)
{
    build_record("run", 1)->rank = 0;
    save_record("plain");
    expect_traffic("{}");
}

Test(report_matrix, merged_blocks_keep_their_sums_and_their_heaviest_pairs)
{
    enum { RANKS = 64, MOST_CELLS = 100 };
    struct matrix matrix = {.most_cells = MOST_CELLS};
    for (int32_t rank = 0; rank < RANKS; rank++) {
        build_rank(rank, RANKS, 1);
        for (int32_t to = 0; to < RANKS; to++)
            build_peer(to, rank == 20 && to == 47 ? 9 : 1, 0, rank == 17 && to == 42 ? 1000 : 10);
        struct problem problem = {0};
        SCOPED struct process *process = process_read(save_record("rank"), &problem);
        matrix_add(&matrix, process);
        cr_assert_leq(matrix.slot_count, 3 * MOST_CELLS);
    }
    struct builder builder;
    struct json json = {builder_start(&builder), .compact = true};
    IN_OBJECT(&json, NULL)
        matrix_finish(&matrix, &json);
    SCOPED_STRING text = builder_finish(&builder);
    expect_words(text, "\"block\":16,");
    expect_words(text, "[[0,0,2560,256,256,10,1,0,0],");
    expect_words(text, ",[1,25,3630,264,256,1000,9,3,5],");
}
