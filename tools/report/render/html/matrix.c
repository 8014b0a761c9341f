#include "tools/report/render/html/matrix.h"

#include <stdlib.h>

#include "tools/report/read/mpi_sites.h"
#include "tools/report/reduce/roles.h"
#include "tools/report/render/html/charts.h"
#include "tools/report/render/render.h"

enum { FIRST_SLOTS = 64 };

static uint64_t block_of(const struct matrix_cell *cell, uint32_t shift)
{
    return (uint64_t)(cell->amounts->from >> shift) << 32 | cell->amounts->to >> shift;
}

static void merge_cell(struct matrix *matrix, const struct matrix_cell *part)
{
    const uint64_t block = block_of(part, matrix->shift);
    uint64_t slot = block * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    struct matrix_cell *cell;
    do
        cell = &matrix->slots[slot++ & (matrix->slot_count - 1)];
    while (cell->pairs && block_of(cell, matrix->shift) != block);

    if (!cell->pairs) {
        *cell = *part;
        matrix->cell_count++;
        return;
    }
    cell->pairs += part->pairs;
    for (uint32_t m = 0; m < MATRIX_MEASURES; m++) {
        const double sum = cell->amounts[m].sum + part->amounts[m].sum;
        if (part->amounts[m].most > cell->amounts[m].most)
            cell->amounts[m] = part->amounts[m];
        cell->amounts[m].sum = sum;
    }
}

static void rebuild(struct matrix *matrix, uint32_t slot_count)
{
    SCOPED struct matrix_cell *old = matrix->slots;
    const uint32_t old_count = matrix->slot_count;
    matrix->slots = new_array(slot_count, sizeof *matrix->slots);
    matrix->slot_count = slot_count;
    matrix->cell_count = 0;
    for (uint32_t i = 0; i < old_count; i++)
        if (old[i].pairs)
            merge_cell(matrix, &old[i]);
}

static void add_pair(struct matrix *matrix, uint32_t from, const struct mpi_peer *peer)
{
    const double bytes = (double)peer->sent_bytes, messages = (double)peer->sent_messages;
    const uint32_t to = (uint32_t)peer->rank;
    if (matrix->cell_count >= matrix->slot_count / 4 * 3)
        rebuild(matrix, matrix->slot_count ? 2 * matrix->slot_count : FIRST_SLOTS);
    merge_cell(matrix, &(struct matrix_cell){
                           1, {{bytes, bytes, from, to}, {messages, messages, from, to}}});
    while (matrix->cell_count > matrix->most_cells) {
        matrix->shift++;
        rebuild(matrix, matrix->slot_count);
    }
}

static int peers_by_rank(const void *left, const void *right)
{
    const struct mpi_peer *a = left, *b = right;
    return ORDER(a->rank, b->rank);
}

static void end_row(struct matrix *matrix)
{
    if (!matrix->has_row)
        return;
    const struct matrix_rows row = matrix->row;
    for (uint32_t i = 0; i < matrix->peer_count; i++) {
        struct mpi_peer *peer = &matrix->peers[i];
        if (i + 1 < matrix->peer_count && peer[1].rank == peer->rank) {
            peer[1].sent_bytes += peer->sent_bytes;
            peer[1].sent_messages += peer->sent_messages;
        } else {
            add_pair(matrix, row.first, peer);
        }
    }
    release(matrix->peers);
    matrix->peers = NULL;
    matrix->peer_count = 0;

    struct matrix_rows *last = matrix->rows_count ? &matrix->rows[matrix->rows_count - 1] : NULL;
    if (last && last->last + 1 == row.first && last->state == row.state &&
        last->reason == row.reason)
        last->last = row.first;
    else
        *APPEND(matrix->rows, matrix->rows_count) = row;
}

/* A rank's wrapper script and its children have no MPI, and take nothing from what is known. */
static void judge_row(struct matrix *matrix, struct value traffic)
{
    struct matrix_rows *row = &matrix->row;
    const enum rows_state state = isnan(traffic.number) ? ROWS_UNKNOWN
                                  : traffic.partial     ? ROWS_PARTIAL
                                                        : ROWS_WHOLE;
    row->state = row->state == ROWS_WITHOUT_MPI || row->state == state ? state : ROWS_PARTIAL;
    if (state != ROWS_WHOLE && traffic.excuse.reason && !row->reason)
        row->reason = keyset_add(&matrix->reasons, 0, traffic.excuse.reason)->text;
}

static void add_peers(struct matrix *matrix, const struct process *process)
{
    const uint32_t earlier = matrix->peer_count;
    for (uint32_t i = 0; i < process->peer_count; i++) {
        const struct mpi_peer *peer = &process->peers[i];
        if (!peer->sent_messages)
            continue;
        if (peer->rank < 0) {
            matrix->outside[MATRIX_BYTES] += (double)peer->sent_bytes;
            matrix->outside[MATRIX_MESSAGES] += (double)peer->sent_messages;
            continue;
        }
        *APPEND(matrix->peers, matrix->peer_count) = *peer;
        if (peer->rank >= matrix->ranks)
            matrix->ranks = (int64_t)peer->rank + 1;
    }
    if (earlier)
        qsort(matrix->peers, matrix->peer_count, sizeof *matrix->peers, peers_by_rank);
}

void matrix_add(struct matrix *matrix, const struct process *process)
{
    if (process->header.rank < 0)
        return;
    const uint32_t rank = (uint32_t)process->header.rank;
    if (!matrix->has_row || matrix->row.first != rank) {
        end_row(matrix);
        matrix->row = (struct matrix_rows){rank, rank, ROWS_WITHOUT_MPI, NULL};
        matrix->has_row = true;
    }
    matrix->picked |= process->picked;
    if (matrix->ranks < process->header.ranks)
        matrix->ranks = process->header.ranks;
    if (matrix->ranks <= rank)
        matrix->ranks = (int64_t)rank + 1;
    if (!tallies_find(&process->tallies, TALLY_MPI_TRAFFIC, NULL) && !process_calls_mpi(process))
        return;
    const struct value traffic = mpi_traffic_trust(process);
    matrix->has_mpi = true;
    judge_row(matrix, traffic);
    if (!isnan(traffic.number))
        add_peers(matrix, process);
}

static void put_doubt(struct json *json, int64_t first, int64_t last, bool partial, const char *why)
{
    if (first <= last)
        IN_ARRAY(json, NULL) {
            json_put_integer(json, NULL, first);
            json_put_integer(json, NULL, last);
            json_put_flag(json, NULL, partial);
            page_put_text(json, NULL, why);
        }
}

static void put_doubts(struct json *json, const struct matrix *matrix)
{
    const char *absent = matrix->picked ? HTML_NOT_CHOSEN : "no record was found";
    int64_t next = 0;
    for (uint32_t i = 0; i < matrix->rows_count; i++) {
        const struct matrix_rows *rows = &matrix->rows[i];
        put_doubt(json, next, (int64_t)rows->first - 1, false, absent);
        if (rows->state != ROWS_WHOLE)
            put_doubt(json, rows->first, rows->last, rows->state == ROWS_PARTIAL,
                      rows->reason ? rows->reason : "its MPI calls were not measured");
        next = (int64_t)rows->last + 1;
    }
    put_doubt(json, next, matrix->ranks - 1, false, absent);
}

static int cells_by_block(const void *left, const void *right)
{
    const struct matrix_cell *a = left, *b = right;
    return ORDER(block_of(a, 0), block_of(b, 0));
}

/* Ranks are written as differences, which are short. */
static void put_block(struct json *json, const struct matrix_cell *cell, int64_t previous_from)
{
    const struct matrix_amount *bytes = &cell->amounts[MATRIX_BYTES],
                               *messages = &cell->amounts[MATRIX_MESSAGES];
    json_put_integer(json, NULL, bytes->from - previous_from);
    json_put_integer(json, NULL, (int64_t)bytes->to - bytes->from);
    json_put_number(json, NULL, bytes->sum);
    json_put_number(json, NULL, messages->sum);
    if (cell->pairs == 1)
        return;
    json_put_number(json, NULL, (double)cell->pairs);
    json_put_number(json, NULL, bytes->most);
    json_put_number(json, NULL, messages->most);
    json_put_integer(json, NULL, (int64_t)messages->from - bytes->from);
    json_put_integer(json, NULL, (int64_t)messages->to - bytes->to);
}

static void put_cells(struct json *json, struct matrix *matrix)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < matrix->slot_count; i++)
        if (matrix->slots[i].pairs)
            matrix->slots[count++] = matrix->slots[i];
    if (count)
        qsort(matrix->slots, count, sizeof *matrix->slots, cells_by_block);
    for (uint32_t i = 0; i < count; i++)
        IN_ARRAY(json, NULL)
            put_block(json, &matrix->slots[i], i ? matrix->slots[i - 1].amounts->from : 0);
}

void matrix_finish(struct matrix *matrix, struct json *json)
{
    end_row(matrix);
    /* A merged cell takes nearly three times the room on the page. */
    while (matrix->shift && matrix->cell_count > matrix->most_cells / 3 + 1) {
        matrix->shift++;
        rebuild(matrix, matrix->slot_count);
    }
    if (!matrix->has_mpi)
        return;
    json_put_integer(json, "ranks", matrix->ranks);
    json_put_integer(json, "block", INT64_C(1) << matrix->shift);
    IN_ARRAY(json, "outside")
        for (uint32_t m = 0; m < MATRIX_MEASURES; m++)
            json_put_number(json, NULL, matrix->outside[m]);
    IN_ARRAY(json, "doubts")
        put_doubts(json, matrix);
    IN_ARRAY(json, "cells")
        put_cells(json, matrix);
}
