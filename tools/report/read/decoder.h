/* The state of decoding one record, and the references between its blocks. */
#pragma once

#include "tools/report/read/so_far.h"

/* What a block became. References are resolved through these alone, so one that points into the
 * middle of a block, or at a region that comes later, finds nothing. */
struct decoded {
    uint32_t type;
    uint32_t index; /* among the texts or the threads, or its thread's regions */
};

struct decoder {
    const struct snapshot *snapshot;
    struct process *process;
    struct reach reach;
    struct decoded *blocks;       /* by offset / RECORD_ALIGN */
    struct keyset folded_threads; /* by origin; in both, the value is the index */
    struct keyset folded_regions; /* by thread, parent and name */
    const char **creators;        /* by thread index */
    uint32_t creator_count;
    const char *marker_cost;
    struct decoded_text {
        const char *text;
        const char *name; /* with `kind`: what it is as a region's name, once one has had it */
        enum region_kind kind;
    } * texts;
    uint32_t text_count;
    char *spare_text; /* these two are for the texts and regions that are still to come */
    struct value *spare_counts;
};

/* Null unless `ref` is a block of that type that has been decoded. */
static inline const struct decoded *follow(const struct decoder *decoder, record_ref ref,
                                           uint32_t type)
{
    if (ref % RECORD_ALIGN != 0 || ref >= decoder->snapshot->size)
        return NULL;
    const struct decoded *block = &decoder->blocks[ref / RECORD_ALIGN];
    return block->type == type ? block : NULL;
}

/* These return false for a bad reference, and leave the text or name null if `ref` is 0. */
bool follow_text(const struct decoder *decoder, record_ref ref, const char **text);
bool follow_name(const struct decoder *decoder, record_ref ref, struct region *region);

/* ---- decode_totals.c. False for a damaged block. */
bool decode_sockets(struct decoder *decoder, const void *data, uint32_t *index);
bool decode_tally(struct decoder *decoder, const void *data, uint32_t *index);

/* ---- decode_mpi.c. Likewise. */
bool decode_mpi_site(struct decoder *decoder, const void *data, uint32_t *index);
bool decode_mpi_times(struct decoder *decoder, const void *data, uint32_t *index);
bool decode_mpi_sizes(struct decoder *decoder, const void *data, uint32_t *index);
bool decode_mpi_awaited(struct decoder *decoder, const void *data, uint32_t *index);
bool decode_mpi_peers(struct decoder *decoder, const void *data, uint32_t *index);

/* After the last block: leaves one entry for each rank, in order. */
void merge_mpi_peers(struct process *process);
void find_open_mpi_sites(struct process *process);
