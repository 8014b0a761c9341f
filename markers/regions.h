/* Entering and leaving regions in every case: first use, limits, mistakes and overlap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "markers/thread.h"

/* In place of a length, for a name that has a terminator. */
#define TERMINATED SIZE_MAX

/* Lengths that are too large get a spelling that no path ever has. */
ALWAYS_INLINE spelling spelling_of(const char *text, size_t length)
{
    if (length == TERMINATED)
        return (uintptr_t)text;
    return length <= NAME_MAX_LENGTH ? (uintptr_t)text + ((length + 1) << 48) : 0;
}

/* These return what the public calls do. `thread` comes from regions_lock_thread(). */
int regions_begin(struct thread *thread, const char *text, size_t length);
int regions_end(struct thread *thread, const char *text, size_t length);
int regions_enter(struct thread *thread, int32_t id);
int regions_leave(struct thread *thread, int32_t id);
int regions_enter_under(struct thread *thread, const struct path *parent, int32_t id);

/* Counts a call that cannot be measured for `error`. `name` may be null. */
int regions_refuse(struct thread *thread, const struct name *name, int error);

/* The path that a region takes when it begins under `parent`; null if that would be a new one. */
struct path *regions_known_path(const struct thread *thread, const struct path *parent, int32_t id);

/* Returns what `add` does, which runs with the lock and uncounted; or an error if the thread can
 * have no more paths. */
typedef int paths_adder(struct thread *thread, void *context);
int regions_add_paths(struct thread *thread, paths_adder *add, void *context);

/* Readies the calling thread and sets GATE_BUSY. Null if that cannot be, with what the caller
 * should return in `result`: 0 if the runtime is off. */
struct thread *regions_lock_thread(int *result);

/* Adds to a tally of the calling thread's innermost open region. False if it has none, or is inside
 * another marker. */
bool regions_add(const struct measure *measure, uint64_t amount);

/* Counts a finished call that was on no thread's stack, at the top of the calling thread's tree. */
void regions_add_call(int32_t id, uint64_t ticks);

/* Checks a caller's name and measures it. Returns 0 or a negative errno, with a warning. */
int regions_check_name(const char *text, size_t length, struct span *name);
