/* Prints the MPI blocks of records, which say more than the report: lines of a rank, a key and
 * numbers. tests/programs/mpi/traffic/ writes what it expects in the same form. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/records/mpi_format.h"

static _Alignas(8) char record[1 << 22];
static int rank;

#define AT(type, ref) ((const struct type *)(record + (ref)))
#define TEXT(ref) (int)AT(record_text, ref)->length, AT(record_text, ref)->bytes
/* A region's name starts with its kind. */
#define NAME(ref) (int)AT(record_text, ref)->length - 1, AT(record_text, ref)->bytes + 1
#define NAME_OF(site) NAME(AT(record_region, AT(record_mpi_site, site)->region)->name)
#define FOUR(counts)                                                                               \
    (counts)->sent_messages, (counts)->sent_bytes, (counts)->received_messages,                    \
        (counts)->received_bytes
#define NUMBER " %" PRIu64

static void print_peers(const struct record_mpi_peers *block)
{
    for (const struct record_mpi_peer *peer = block->peers;
         (const char *)(peer + 1) <= (const char *)block + block->block.size; peer++)
        if (peer->sent_messages || peer->received_messages)
            printf("%d peer:%d" NUMBER NUMBER NUMBER NUMBER "\n", rank, peer->rank, FOUR(peer));
}

static void print_times(const struct record_mpi_times *times)
{
    const struct record_mpi_site *site = AT(record_mpi_site, times->site);
    printf("%d %s:%.*s" NUMBER NUMBER "\n", rank,
           times->flags & RECORD_MPI_EMPTY_POLLS ? "empty" : "calls", NAME_OF(times->site),
           times->calls, times->bytes);
    if (site->group_size)
        printf("%d among:%.*s:%u:%u" NUMBER "\n", rank, NAME_OF(times->site), site->group_size,
               site->group_id, times->calls);
}

static void print_tally(const struct record_tally *tally)
{
    const struct record_text *name = AT(record_text, tally->name);
    if (name->length != strlen(TALLY_MPI_TRAFFIC) ||
        memcmp(name->bytes, TALLY_MPI_TRAFFIC, name->length) != 0)
        return;
    if (tally->reason)
        printf("%d %s %.*s\n", rank, tally->flags & RECORD_TALLY_UNKNOWN ? "unknown" : "partial",
               TEXT(tally->reason));
    else
        printf("%d whole 1\n", rank);
}

static void print_block(record_ref at)
{
    const struct record_mpi_sizes *sizes = AT(record_mpi_sizes, at);
    const struct record_mpi_awaited *awaited = AT(record_mpi_awaited, at);
    switch (AT(record_block, at)->type) {
    case RECORD_MPI_SITE:
        if (AT(record_mpi_site, at)->unsized)
            printf("%d unsized:%.*s 1\n", rank, NAME_OF(at));
        break;
    case RECORD_MPI_SIZES:
        printf("%d %.*s" NUMBER NUMBER NUMBER NUMBER "\n", rank, NAME_OF(sizes->site), FOUR(sizes));
        break;
    case RECORD_MPI_AWAITED:
        printf("%d awaited:%.*s:%d" NUMBER "\n", rank, NAME_OF(awaited->site), awaited->rank,
               awaited->calls);
        break;
    case RECORD_MPI_TIMES:
        print_times(AT(record_mpi_times, at));
        break;
    case RECORD_MPI_PEERS:
        print_peers(AT(record_mpi_peers, at));
        break;
    case RECORD_TALLY:
        print_tally(AT(record_tally, at));
        break;
    default:
        break;
    }
}

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        const struct record_header *header = AT(record_header, 0);
        const size_t size = file ? fread(record, 1, sizeof record, file) : 0;
        if (!size || size < header->used)
            return 1;
        fclose(file);
        rank = header->rank;
        for (record_ref at = sizeof *header; at < header->used; at += AT(record_block, at)->size)
            print_block(at);
    }
    return 0;
}
