/* What the files that build a profile share. */
#pragma once

#include "tools/report/reduce/profile.h"

/* Those whose `pending` is not zero. */
struct pending_functions {
    uint32_t *items;
    uint32_t count, capacity;
};

struct profile_builder {
    enum profile_detail detail;
    const char *regions;
    /* Their ids are the positions in the profile's arrays. */
    struct keyset nodes, functions, libraries, lines, node_lines;
    struct keyset symbols, symbol_starts; /* number the functions of a file that share a symbol */
    struct keyset hosts;                  /* by function and host */
    double *host_times;                   /* by id in `hosts` */
    uint32_t host_count;
    struct pending_functions of_rank, of_thread;
    struct thread_id rank;
};

/* ---- profile_frames.c: from a process's places to the profile's functions. */

struct place_frames {
    uint32_t *functions; /* the outermost first, then those inlined into it */
    uint32_t count;
    uint32_t line; /* in the last */
    bool is_piece; /* see symbol_is_piece() */
    bool is_own, is_interpreter;
    const struct code_file *without_lines; /* its file, if that gave no line */
};

/* The process owns `functions`. */
struct place_frames place_frames_find(struct profile *profile, const struct process *process,
                                      const struct process_profile *file, uint32_t place,
                                      bool with_source);

uint32_t stand_in(struct profile *profile, enum function_kind kind);

/* ---- profile_sums.c: totals, orders and labels, once the tree is whole. */
void profile_sum_up(struct profile *profile);
