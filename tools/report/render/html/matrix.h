/* Who sent how much to whom, in bounded room: where there are too many pairs, square blocks of
 * ranks share a cell, which remembers its heaviest pair. Start with {.most_cells = ...}. */
#pragma once

#include "tools/lib/json.h"
#include "tools/report/read/process.h"

enum { MATRIX_BYTES, MATRIX_MESSAGES, MATRIX_MEASURES };

struct matrix_cell {
    uint64_t pairs; /* 0 in a free slot */
    struct matrix_amount {
        double sum, most;
        uint32_t from, to; /* the pair with the most */
    } amounts[MATRIX_MEASURES];
};

/* Neighbouring ranks of which the same is known. */
struct matrix_rows {
    uint32_t first, last;
    enum rows_state { ROWS_WHOLE, ROWS_PARTIAL, ROWS_UNKNOWN, ROWS_WITHOUT_MPI } state;
    const char *reason;
};

struct matrix {
    uint32_t most_cells; /* at least 4 */
    uint32_t shift;      /* a block has 2^shift ranks each way */
    struct matrix_cell *slots;
    uint32_t slot_count, cell_count;
    int64_t ranks;
    bool has_mpi, picked;
    struct matrix_rows *rows; /* by rank; those without a record are in none */
    uint32_t rows_count;
    struct keyset reasons;
    double outside[MATRIX_MEASURES]; /* sent to processes of other worlds */

    /* The rank whose processes are being added. Several of them may send to one peer. */
    struct matrix_rows row;
    bool has_row;
    struct mpi_peer *peers;
    uint32_t peer_count;
};

/* In the catalog's order. */
void matrix_add(struct matrix *matrix, const struct process *process);

/* Writes the members of page/matrix_data.js's `Traffic`; none for a run without MPI. */
void matrix_finish(struct matrix *matrix, struct json *json);
