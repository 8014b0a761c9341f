/* What tests/fuzz/NAME.c defines, and what it may use. It runs in a directory of its own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/settings/settings.h"
#include "base/text/text.h"
#include "pinning/cpu_list.h"

struct fuzz_target {
    const char *const *seeds; /* ends with a null */
    const char *seed_files;   /* a pattern under the source tree */
    void (*start)(void);      /* what it takes from memory_keep() lasts */
    /* The input has no terminator. What it takes from memory_keep() is freed afterwards. */
    void (*run)(struct span input);
};

extern const struct fuzz_target fuzz_target;

#define SEEDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* For what must hold whatever the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* Sets the variable to `prefix` and `value`, and loads the settings again. */
void fuzz_set(enum setting which, const char *prefix, struct span value);

/* Makes the directories on the way. */
void fuzz_write_file(const char *path, struct span contents);

/* At least one CPU, and none that a set cannot hold. */
bool fuzz_list_is_sound(const struct cpu_list *list);
