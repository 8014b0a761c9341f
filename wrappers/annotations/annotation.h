/* Regions from another interface's annotations, whose ends name no region. */
#pragma once

#include <stdint.h>

#include "base/records/format.h"
#include "base/text/text.h"
#include "markers/perfrt.h"
#include "markers/thread.h"

/* The region for a name of any length, or for none; an errno at a limit, and 0 while off. */
perfrt_region_t annotation_region(enum record_region_kind kind, struct span domain,
                                  struct span text);

/* In place of a region: it only keeps the stack in step. */
enum { ANNOTATION_UNMEASURED = INT32_MIN };

/* Each thread has a stack for each address that is given as `stack`. All three return the region's
 * level in it, from 0; a pop of nothing returns -1. `owner` means something to the caller alone. */
int annotation_push(const void *stack, perfrt_region_t region, uintptr_t owner);
int annotation_pop(const void *stack);
int annotation_end(struct annotation *entry);

/* The calling thread's open one before `entry`, or for null its innermost; null if there is none.
 */
static inline struct annotation *annotation_before(const struct annotation *entry)
{
    const struct thread *thread = current_thread;
    const size_t place = entry ? (size_t)(entry - thread->annotations) : thread->annotation_count;
    return place ? &thread->annotations[place - 1] : NULL;
}

/* The body may end the one that it visits. */
#define ANNOTATIONS_FROM_TOP(entry)                                                                \
    for (struct annotation * (entry) = NULL; ((entry) = annotation_before(entry));)

/* Gives up the call, but keeps the entry for its pop. With `is_loss`, the report tells of that. */
void annotation_drop(struct annotation *entry, bool is_loss);

/* For messages. */
const char *annotation_name(const struct annotation *entry);

/* A range lies on no stack: it may overlap anything, and stop on another thread. Its id is never 0.
 * One that has stopped can start again, until it is destroyed. */
uint32_t range_create(perfrt_region_t region);
void range_start(uint32_t id);
void range_stop(uint32_t id);
void range_destroy(uint32_t id);

void ranges_warn_of_unfinished(void);
