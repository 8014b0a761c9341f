#include "tests/unit/mpi_builder.h"

#include "tools/lib/memory.h"

struct record_tally *built_calls, *built_traffic;
struct record_thread *built_thread;
static struct record_header *header;

struct record_header *build_rank(int32_t rank, int32_t ranks, double seconds)
{
    header = build_record("run", rank + 1);
    header->rank = rank;
    header->ranks = ranks;
    built_thread = build_thread(0);
    built_thread->ticks = header->end_ticks = (uint64_t)(seconds * SECOND);
    built_calls = build_tally(TALLY_MPI_CALLS, NULL, NULL, 0);
    built_traffic = build_tally(TALLY_MPI_TRAFFIC, NULL, NULL, 0);
    return header;
}

void save_built_rank(void)
{
    SCOPED_STRING name = new_string("rank%d", header->rank);
    save_record(name);
}

struct record_region *build_marker(const struct record_region *parent, const char *name)
{
    return build_region(built_thread, parent, name, SECOND);
}

struct record_mpi_site *build_site(const struct record_region *parent, const char *call,
                                   uint32_t address)
{
    SCOPED_STRING name = new_string("|mpi|%s", call);
    SCOPED_STRING place = new_string("/nowhere/app|abcd|%x", address);
    struct record_region *region = build_automatic(built_thread, parent, name, 0);
    region->calls = 0;
    struct record_text *text = (void *)((char *)header + build_text(RECORD_TEXT_STRING, place));
    for (uint32_t i = 0; i < text->length; i++)
        if (text->bytes[i] == '|')
            text->bytes[i] = '\0';
    struct record_mpi_site *site = build_block(RECORD_MPI_SITE, sizeof *site);
    site->region = ref_of(region);
    site->place = ref_of(text);
    return site;
}

struct record_mpi_times *build_calls(struct record_mpi_site *site, uint64_t calls, uint64_t bytes,
                                     double seconds)
{
    const uint64_t ticks = (uint64_t)llround(seconds * SECOND);
    struct record_mpi_times *times = build_block(RECORD_MPI_TIMES, sizeof *times);
    *times = (struct record_mpi_times){times->block,
                                       ref_of(site),
                                       (uint16_t)mpi_size_class(bytes),
                                       .calls = calls,
                                       .ticks = calls * ticks,
                                       .bytes = calls * bytes,
                                       .quickest_ticks = ticks,
                                       .quickest_bytes = bytes};
    uint32_t duration = 0;
    while (duration < MPI_DURATION_CLASSES - 1 && ticks >> (8 + 2 * duration))
        duration++;
    site->calls_by_duration[duration] += calls;
    struct record_region *region = (void *)((char *)header + site->region);
    region->calls += calls;
    region->self_ticks = region->ticks += times->ticks;
    return times;
}

struct record_mpi_sizes *build_messages(const struct record_mpi_site *site, uint64_t sent,
                                        uint64_t received, uint64_t bytes)
{
    struct record_mpi_sizes *sizes = build_block(RECORD_MPI_SIZES, sizeof *sizes);
    *sizes = (struct record_mpi_sizes){sizes->block, ref_of(site), mpi_size_class(bytes), sent,
                                       sent * bytes, received,     received * bytes};
    return sizes;
}

struct record_mpi_awaited *build_awaited(const struct record_mpi_site *site, int32_t rank,
                                         uint64_t calls, uint64_t bytes, double seconds)
{
    struct record_mpi_awaited *awaited = build_block(RECORD_MPI_AWAITED, sizeof *awaited);
    *awaited = (struct record_mpi_awaited){
        awaited->block, ref_of(site), rank, calls, calls * (uint64_t)llround(seconds * SECOND),
        calls * bytes};
    return awaited;
}

struct record_mpi_peer *build_peer(int32_t rank, uint64_t sent, uint64_t received, uint64_t bytes)
{
    struct record_mpi_peers *block =
        build_block(RECORD_MPI_PEERS, sizeof *block + sizeof *block->peers);
    block->peers[0] =
        (struct record_mpi_peer){rank, 0, sent, sent * bytes, received, received * bytes};
    return block->peers;
}
