/* Regions from another interface's annotations, whose ends name no region. */
#pragma once

#include <stdint.h>

#include "base/records/format.h"
#include "base/text/text.h"
#include "markers/perfrt.h"

/* The region for a name of any length, or for none; an errno at a limit, and 0 while off. */
perfrt_region_t annotation_region(enum record_region_kind kind, struct span domain,
                                  struct span text);

/* Each thread has a stack for each address that is given as `stack`. Both return the region's level
 * in it, from 0; a pop of nothing returns -1. */
int annotation_push(const void *stack, perfrt_region_t region);
int annotation_pop(const void *stack);

/* Empties one of the calling thread's stacks, and counts none of its calls. */
void annotation_forget(const void *stack);

/* A range lies on no stack: it may overlap anything, and stop on another thread. Its id is never 0.
 * One that has stopped can start again, until it is destroyed. */
uint32_t range_create(perfrt_region_t region);
void range_start(uint32_t id);
void range_stop(uint32_t id);
void range_destroy(uint32_t id);

void ranges_warn_of_unfinished(void);
