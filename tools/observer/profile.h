/* One process's samples, as a tree of stacks with counts; see base/records/profile_format.h. Its
 * size is bounded however long the process runs. Start with {0}. */
#pragma once

#include "base/text/text.h"
#include "tools/observer/modules/stacks/stacks.h"

struct stack_node {
    struct code_frame frame;
    uint32_t parent;
    bool is_whole_function; /* and `frame` has its start, or 0 */
};

/* Positions in an array, by a hash of their keys; less than half full. */
struct positions {
    uint32_t *slots, size;
};

struct profile {
    const struct stacks_module *module;
    struct code_space *space; /* null until a thread is sampled */
    struct stack_node *nodes;
    struct profile_count *counts;
    struct profile_thread *threads;
    uint32_t node_count, count_count, thread_count;
    struct positions node_index, count_index;
    struct problem problem;
};

/* ---- profile.c */

/* The leaf comes first. */
uint32_t profile_add_stack(struct profile *profile, const struct code_frame *frames, uint32_t count,
                           bool is_cut);
void profile_add_count(struct profile *profile, struct profile_count count);

bool profile_is_too_large(const struct profile *profile);

/* Takes some detail from the rarest half of the counts, or from all. Sums stay, but nodes get new
 * numbers. */
void profile_coarsen(struct profile *profile, bool all);

void profile_release(struct profile *profile);

/* The slot for a key: one that holds its position, or else PROFILE_NONE for the caller to fill in.
 * `count` items are in it. */
struct key_kind {
    uint64_t (*hash)(const void *item);
    bool (*same)(const void *left, const void *right);
    size_t size;
};

uint32_t *positions_find(struct positions *index, const struct key_kind *kind, const void *items,
                         uint32_t count, const void *key);

/* The position of `key` in `items`, where it is added if need be. */
#define POSITION_OF(index, kind, items, count, key)                                                \
    ({                                                                                             \
        uint32_t *const key_slot = positions_find(index, kind, items, count, &(key));              \
        if (*key_slot == PROFILE_NONE) {                                                           \
            *key_slot = (count);                                                                   \
            *APPEND(items, count) = (key);                                                         \
        }                                                                                          \
        *key_slot;                                                                                 \
    })

static inline uint64_t hash_of_two(uint64_t first, uint64_t second)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    return ((first * odd) ^ second) * odd >> 32;
}

/* ---- profile_file.c. Coarsens it if need be. Returns 0 or a negative errno. */
int profile_write(struct profile *profile, const char *path, bool is_final);
