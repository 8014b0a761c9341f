/* The seccomp filters that the program, or one that it has replaced, was seen to install. They are
 * taken to hold for all of its threads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/system/filter_program.h"

/* Of all filters together. Past it, every call counts as forbidden. */
enum { SANDBOX_MOST_STEPS = 4096 };

extern __attribute__((visibility("hidden"))) bool sandbox_known_absent;

/* False also before the first system call. */
ALWAYS_INLINE bool sandbox_is_absent(void)
{
    return __atomic_load_n(&sandbox_known_absent, __ATOMIC_RELAXED);
}

/* Null `arguments` stands for any. */
bool sandbox_allows(long number, const long arguments[6]);

/* From now on, whatever its arguments, as for a filter of which there is no copy. */
void sandbox_forbid(long number);

uint32_t sandbox_filter_count(void);

/* These need the lock. The first comes before the kernel is given the filter, and returns what the
 * second needs if the kernel refuses it. A filter without steps forbids everything. */
uint32_t sandbox_add(const struct filter_step *steps, uint32_t count);
void sandbox_take_back(uint32_t filter);

#define SANDBOX_VARIABLE "PERFRT_SANDBOX"

/* "PERFRT_SANDBOX=...", which is in the environment for the next program; null without filters. */
const char *sandbox_variable(void);

/* Replaces the filters by those in that variable's value, which may be null. */
void sandbox_load(const char *text);
