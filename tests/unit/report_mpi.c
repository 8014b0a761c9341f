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

Test(report_mpi, a_site_is_merged_over_paths_and_ranks)
{
    for (int32_t rank = 0; rank < 2; rank++) {
        build_rank(rank, 2, 100);
        for (int path = 0; path < 2; path++) {
            struct record_mpi_site *site =
                build_site(build_marker(NULL, path ? "a" : "b"), "MPI_Isend", 0x10);
            build_calls(site, 10, 0, 0.01 * (rank + 1));
            build_messages(site, 10, 0, path ? 100 : 5000);
        }
        build_peer(!rank, 20, 20, 2550);
        save_built_rank();
    }
    json_t *sites = json_at(render_json(), "mpi_sites");
    cr_expect_eq(json_array_size(sites), 1);
    expect_json_number(sites, "0.calls", 40);
    expect_json_number(sites, "0.min", 0.2);
    expect_json_number(sites, "0.max", 0.4);
    expect_json_number(sites, "0.sent_bytes", 102000);
    expect_json_number(sites, "0.sizes.1.from_bytes", 4096);
    expect_json_number(sites, "0.sizes.1.sent_messages", 20);
    const char *table = render(report_table);
    expect_words(table, "MPI_Isend app+0x10 40 300 ms 400 ms");
    expect_words(table, "16 B to under 256 B 20 2.00 kB");
    expect_words(table, "1 0 20 51.0 kB");
    const char *csv = render(report_csv);
    cr_expect(strstr(csv, ",mpi_site,MPI_Isend,") && strstr(csv, ",mpi_size,MPI_Isend,") &&
                  strstr(csv, ",mpi_peer,"),
              "%s", csv);
    render_view.region = "a";
    expect_words(render(report_table), "MPI_Isend app+0x10 20 150 ms 200 ms");
}

static void send_below(const struct record_region *parent, uint64_t bytes)
{
    struct record_mpi_site *site = build_site(parent, "MPI_Send", 0x10);
    build_calls(site, 1, bytes, 0.125);
    build_messages(site, 1, 0, bytes);
}

Test(report_mpi, a_region_has_all_bytes_below_it_and_recursion_counts_once)
{
    build_rank(0, 1, 100);
    const struct record_region *outer = build_marker(NULL, "solve");
    const struct record_region *halo = build_marker(outer, "halo");
    send_below(outer, 1);
    send_below(halo, 20);
    send_below(build_marker(halo, "solve"), 300);
    save_built_rank();
    json_t *regions = json_at(render_json(), "processes.0.threads.0.regions");
    expect_json_number(regions, "0.sent_bytes", 321);
    expect_json_number(regions, "1.sent_bytes", 320);
    expect_words(render(report_table),
                 "solve 375 ms 321 B 0 B\n halo 250 ms 320 B 0 B\n solve 125 ms 300 B");
    render_view.flat = true;
    const char *table = render(report_table);
    expect_words(table, "solve 375 ms 321 B");
    expect_words(table, "halo 250 ms 320 B");
}

Test(report_mpi, a_missing_rank_or_size_leaves_lower_bounds)
{
    build_rank(0, 2, 100);
    send_below(build_marker(NULL, "step"), 300);
    struct record_mpi_site *site = build_site(NULL, "MPI_Recv", 0x20);
    build_calls(site, 1, 0, 1);
    site->unsized = build_text(RECORD_TEXT_STRING, "a strange type");
    save_built_rank();
    json_t *sites = json_at(render_json(), "mpi_sites");
    cr_expect_str_eq(json_string_value(json_at(sites, "0.unavailable.wait_time.reason")),
                     "a strange type");
    cr_expect(json_is_null(json_at(sites, "0.received_bytes")));
    expect_json_number(sites, "1.unavailable.sent_bytes.at_least", 300);
    expect_json_number(sites, "1.unavailable.calls.at_least", 1);
    expect_json_number(sites, "1.unavailable.ranks.at_least", 1);
    cr_expect_null(json_object_get(json_at(sites, "1.unavailable.mean"), "at_least"));
    cr_expect_str_eq(json_string_value(json_at(sites, "1.unavailable.mean.reason")),
                     "some ranks left no record");
    expect_words(render(report_table), "step >125 ms >300 B");
}
