/* Writes profiles by hand, beside the records of record_builder.h. */
#pragma once

#include "base/records/profile_format.h"
#include "tests/unit/record_builder.h"

/* A thread whose record has these seconds. All of its CPU time counts as covered. */
struct record_thread *build_busy_thread(uint32_t index, double user, double kernel);

/* The thread's row in the profile that is being built; it is added if it is new. */
struct profile_thread *profile_row(const struct record_thread *thread);

/* `stack` has symbols, outermost first, with ";" between them, and may begin with "...;" for a cut.
 * "FILE!symbol" lies in that file and not in /nowhere/app, "!symbol" in generated code, and "@HEX"
 * after a symbol, or in its place, is the function's start. Null stands for rare stacks. Each
 * sample weighs a millisecond. `region` may be null. */
struct profile_count *build_samples(const struct record_thread *thread,
                                    const struct record_region *region, const char *stack,
                                    uint32_t samples);

/* As if the observer had not seen the process end. */
void build_profile_unfinished(void);

void build_profile_problem(const char *text);

/* Writes the record and its profile, and begins a new profile. Returns the profile's path, which
 * lasts until the next call. */
const char *save_profiled(const char *name);
