/* For programs: one process's time in MPI, its payload and its peers. */
#include "tools/report/read/mpi_sites.h"
#include "tools/report/sections/sections.h"

static struct value count_with(struct value trust, uint64_t count)
{
    trust.number += (double)count;
    return trust;
}

static void put_peer(struct sheet *sheet, const struct mpi_peer *peer, struct value trust)
{
    put_scope(sheet, "mpi_peer");
    put_id(sheet, peer->rank, .name = "rank", .csv = "peer");
    put_value(sheet, count_with(trust, peer->sent_messages), QUANTITY_COUNT, .name = "messages",
              .csv = "sent_messages");
    put_value(sheet, count_with(trust, peer->sent_bytes), QUANTITY_BYTES, .name = "bytes",
              .csv = "sent_bytes");
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
}

void put_peer_columns(struct sheet *sheet)
{
    put_peer(sheet, &(struct mpi_peer){0}, value_of(0));
}

static void write_peers(struct sheet *sheet, const struct process *process)
{
    const struct value trust = mpi_traffic_trust(process);
    if (isnan(trust.number)) {
        put_value(sheet, trust, QUANTITY_COUNT, .name = "peers");
        put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
        return;
    }
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
    IN_TABLE(sheet, .name = "peers")
        for (uint32_t p = 0; p < process->peer_count; p++)
            if (process->peers[p].sent_messages)
                IN_ROW(sheet)
                    put_peer(sheet, &process->peers[p], trust);
}

void put_process_mpi(struct sheet *sheet, const struct process *process)
{
    if (sheet->format == FORMAT_CSV) {
        write_peers(sheet, process);
        return;
    }
    const struct mpi_split split = mpi_split_of(process);
    if (!split.threads) {
        put_text(sheet, NULL, .name = "mpi");
        return;
    }
    const struct mpi_bytes payload = mpi_payload_of(process);
    IN_GROUP(sheet, .name = "mpi") {
        put_seconds(sheet, split.mpi, .name = "time");
        put_seconds(sheet, split.init_and_finalize, .name = "init_and_finalize");
        put_seconds(sheet, split.computing, .name = "computing");
        put_count(sheet, split.threads, .name = "threads");
        put_value(sheet, payload.sent, QUANTITY_BYTES, .name = "sent_bytes");
        put_value(sheet, payload.received, QUANTITY_BYTES, .name = "received_bytes");
        write_peers(sheet, process);
    }
}
