/* MPI's call sites, bytes and peers in the report. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/mpi_builder.h"

TestSuite(report_mpi, .init = records_setup, .fini = records_teardown);

Test(report_mpi, peers_are_summed_and_by_destination)
{
    build_rank(0, 4, 2);
    build_calls(build_site(NULL, "MPI_Send", 0x10), 1, 8, 0.001);
    build_peer(3, 2, 0, 100);
    build_peer(2, 0, 5, 8);
    build_peer(-1, 1, 0, 7);
    build_peer(3, 1, 1, 1000);
    save_built_rank();
    json_t *mpi = json_at(render_json(), "processes.0.mpi");
    expect_json_number(mpi, "sent_bytes", 1207);
    expect_json_number(mpi, "received_bytes", 1040);
    cr_expect_eq(json_array_size(json_at(mpi, "peers")), 2);
    cr_expect(json_is_null(json_at(mpi, "peers.0.rank")));
    expect_json_number(mpi, "peers.1.rank", 3);
    expect_json_number(mpi, "peers.1.messages", 3);
    expect_json_number(mpi, "peers.1.bytes", 1200);
}

Test(report_mpi, unknown_bytes_are_not_zero)
{
    build_rank(0, 1, 2);
    build_calls(build_site(NULL, "MPI_Send", 0x10), 1, 0, 0.001);
    built_traffic->flags = RECORD_TALLY_UNKNOWN;
    built_traffic->reason = build_text(RECORD_TEXT_STRING, "a strange MPI");
    save_built_rank();
    json_t *mpi = json_at(render_json(), "processes.0.mpi");
    cr_expect(json_is_null(json_at(mpi, "sent_bytes")));
    cr_expect(json_is_null(json_at(mpi, "peers")));
    cr_expect_str_eq(json_string_value(json_at(mpi, "unavailable.peers.reason")), "a strange MPI");
}

Test(report_mpi, bad_blocks_are_damage)
{
    for (int flaw = 0; flaw < 8; flaw++) {
        build_rank(0, 1, 2);
        const struct record_region *marker = build_marker(NULL, "step");
        struct record_mpi_site *site = build_site(marker, "MPI_Send", 0x10);
        switch (flaw) {
        case 1:
            site->region = ref_of(marker);
            break;
        case 2:
            site->place = marker->name;
            break;
        case 3:
            build_calls(site, 1, 8, 1)->size_class = 65;
            break;
        case 4:
            build_messages(site, 1, 0, 8)->site = ref_of(marker);
            break;
        case 5:
            build_awaited(site, -2, 1, 8, 1);
            break;
        case 6:
            build_peer(-2, 1, 0, 8);
            break;
        case 7:
            ((struct record_mpi_site *)build_block(RECORD_MPI_SITE, 64))->region = site->region;
            break;
        default:
            break;
        }
        save_built_rank();
        render(report_table);
        cr_expect_eq(render_failed(), flaw != 0, "flaw %d", flaw);
    }
}
