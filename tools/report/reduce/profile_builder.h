/* What the files that build a profile share. */
#pragma once

#include "tools/lib/numberset.h"
#include "tools/report/reduce/profile.h"

/* Those whose `pending` is not zero. */
struct pending_functions {
    uint32_t *items;
    uint32_t count, capacity;
};

/* Where the samples of a stack go, within one region. */
struct landing {
    const struct place_frames *leaf; /* null if none of its frames is shown */
    uint32_t node;
    uint32_t host, node_line; /* positions, or PROFILE_NONE */
    bool has_interpreter;
};

/* Ranks have mostly the same stacks, so each is put into the tree once. */
struct known_stacks {
    struct numberset stacks;  /* by caller and place */
    struct numberset landed;  /* by region's node and stack */
    struct landing *landings; /* by id in `landed` */
    uint32_t count;
};

struct profile_builder {
    enum profile_detail detail;
    const char *regions;
    /* Their ids are the positions in the profile's arrays. */
    struct keyset functions, libraries, lines;
    struct numberset nodes, node_lines;
    struct keyset region_names;           /* by kind */
    struct keyset symbols, symbol_starts; /* number the functions of a file that share a symbol */
    struct keyset hosts;                  /* by function and host */
    double *host_times;                   /* by id in `hosts` */
    uint32_t host_count;
    /* Ranks run the same code, so each place is looked into once. */
    struct keyset file_objects, file_symbols;
    struct numberset file_functions, file_places;
    struct known_place {
        const struct place_frames *frames[2]; /* without and with the source; null until needed */
    } * places;                               /* by id in `file_places` */
    uint32_t place_count;
    struct known_stacks known;
    uint32_t stand_ins[FUNCTION_KINDS]; /* plus 1; 0 until they are needed */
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

/* A new array with the run's number for each of the file's places. */
uint32_t *places_number(struct profile_builder *builder, const struct process_profile *file);

/* `numbers` is that array. The result lasts as long as the profile. */
const struct place_frames *place_frames_find(struct profile *profile,
                                             const struct process_profile *file,
                                             const uint32_t numbers[], uint32_t place,
                                             bool with_source);

uint32_t stand_in(struct profile *profile, enum function_kind kind);

/* ---- profile_stacks.c: from a process's stacks to the nodes of the tree. */

/* The child for that function or, with PROFILE_NONE, for that region. */
uint32_t profile_node_add(struct profile *profile, uint32_t parent, uint32_t function,
                          const struct region *region);

struct numbered_stacks {
    struct profile *profile;
    const struct process_profile *file;
    const uint32_t *places, *stacks; /* the run's numbers for the file's places and nodes */
};

/* It lasts as long as the process's `scratch`, and until the next call. */
struct numbered_stacks stacks_number(struct profile *profile, const struct process *process,
                                     const struct process_profile *file);

/* Of the file's node `leaf`, below the region's node `within`; it lasts until the next call. Null
 * for a stack that was too rare to keep, or has no frame to show. */
const struct landing *landing_of(const struct numbered_stacks *own, uint32_t within, uint32_t leaf);

/* ---- profile_sums.c: totals, orders and labels, once the tree is whole. */
void profile_sum_up(struct profile *profile);
