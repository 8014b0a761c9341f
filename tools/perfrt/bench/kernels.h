/* The loops that `perfrt bench` times. They are assembly, so that neither the compiler nor its
 * flags change what is measured. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    KERNEL_BLOCK = 512,      /* arrays are a multiple of this long, and aligned to 64 */
    KERNEL_SUMS_BYTES = 896, /* room for the accumulators of any set */
    KERNEL_CHASE_STEPS = 16,
};

/* No count may be 0. */
struct kernel_set {
    const char *name;
    bool (*runs_here)(void); /* null if it always does */
    size_t sums_bytes;       /* what the accumulators of the peak kernels take */
    size_t unsummed_bytes;   /* a power of two, or 0 */

    /* Loads every 64-bit word, in each pass, and adds it to one of the zeroed `sums` unless its
     * offset has the bit of `unsummed_bytes`. */
    void (*load)(uint64_t *sums, const void *from, size_t bytes, uint64_t passes);
    void (*copy)(void *to, const void *from, size_t bytes, uint64_t passes);
    /* a = b * factor + c */
    void (*triad)(double *a, const double *b, const double *c, const double *factor, size_t bytes,
                  uint64_t passes);
    /* Starts each of `sums` at 0, and adds factor * factor to it in every round. */
    void (*peak_dp)(double *sums, const double *factor, uint64_t rounds);
    void (*peak_sp)(float *sums, const float *factor, uint64_t rounds);
    /* Follows KERNEL_CHASE_STEPS pointers a round. */
    void *(*chase)(void *at, uint64_t rounds);
};

/* This architecture's sets, widest first; ends with a null name. */
extern const struct kernel_set kernel_sets[];
