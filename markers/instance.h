/* A process may hold several copies of the marker code: static ones, the shared library and the
 * preload. One of them works, and the others forward to it, so that there is one record. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "markers/perfrt.h"

/* A copy in another namespace neither works nor forwards. The C library there numbers its thread
 * keys anew but keeps their values in the same slots, so either side's key could replace the
 * other's, or be handed to the other's destructor. */
#define INSTANCE_IN_OTHER_NAMESPACE                                                                \
    "markers in a library that dlmopen or a static program has loaded are not measured; use "      \
    "dlopen, in a dynamically linked program"

/* Copies of different releases meet through this, so members are only ever appended. */
struct instance {
    size_t size;
    const bool *is_preload;
    int (*begin)(const char *name);
    int (*end)(const char *name);
    int (*begin_n)(const char *name, size_t length);
    int (*end_n)(const char *name, size_t length);
    perfrt_region_t (*region)(const char *name);
    int (*enter)(perfrt_region_t region);
    int (*leave)(perfrt_region_t region);
    int (*read)(const char *name, perfrt_totals_t *totals);
    int (*read_count)(const char *name, const char *event, double *count);
    int (*reset)(const char *name);
    perfrt_region_t (*scope_begin)(const char *name);
    int (*begin_all)(const char *name);
    int (*end_all)(const char *name);
    /* Ends the region's innermost call, which other code has interrupted, and counts it as lost. */
    int (*discard)(perfrt_region_t region);
    /* See run_propose(). */
    void (*propose_run)(const char *id, int32_t first_pid);
};

/* This copy's `discard`, which has no public name. */
int regions_discard(perfrt_region_t id);

#define INSTANCE_HAS(copy, member) ((copy)->size > offsetof(struct instance, member))

/* The copy to forward to, or null if this one works. */
const struct instance *other_instance(void);

/* The copy that works, be it this one or another. */
const struct instance *working_instance(void);
