/* Reading what users type. Nothing here allocates or depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

/* A piece of a string; not terminated. */
struct span {
    const char *at;
    size_t length;
};

/* For "%.*s". Long input is cut, so that the rest of a message still fits. */
#define SPAN_ARGS(span) (int)((span).length < 200 ? (span).length : 200), (span).at

/* Why input was refused, and what to do about it. */
struct problem {
    char text[768];
};

/* Always returns false, for `return problem_set(...)`. An argument may be the problem's own text.
 */
PRINTF(2, 3) bool problem_set(struct problem *problem, const char *format, ...);

/* A null `text` gives an empty span. */
struct span span_of(const char *text);

/* Also takes off what only looks blank: see base/text/invisible.h. */
struct span span_trim(struct span text);

/* These three ignore letter case. span_skip() removes the prefix if it is there. */
bool span_is(struct span text, const char *word);
bool spans_match(struct span a, struct span b);
bool span_skip(struct span *text, const char *prefix);

/* Moves the text before the next `separator` from `rest` into `item`, trimmed. Returns false once
 * `rest` is used up. "a," has two items, the second empty. */
bool span_next(struct span *rest, char separator, struct span *item);

/* The whole span must be digits of `base`, 10 or 16, and fit. */
bool span_to_number(struct span text, uint32_t base, uint64_t *number);

/* Those two in one. */
bool span_next_number(struct span *rest, char separator, uint32_t base, uint64_t *number);

/* The decimal number that follows `label` and any blanks, as in files under /proc. */
bool text_number_after(const char *text, const char *label, uint64_t *number);

uint64_t span_hash(struct span text);

/* Finds the candidate that is closest to a mistyped name. Start with {.typed = ...}. */
struct nearest {
    struct span typed;
    const char *best; /* null until a candidate was offered */
    uint32_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);

/* Appends to a terminated string in a buffer of `size` bytes. Returns false if it was cut. */
PRINTF(3, 4) bool text_append(char *buffer, size_t size, const char *format, ...);

/* The part of a path after its last slash. */
const char *path_file_name(const char *path);

/* The number in front of a unit. strtod() would follow the locale, and take "inf" and "0x1p3". */

/* Removes digits with at most one point from the start of `rest`. False without a digit. */
bool decimal_take(struct span *rest, double *number);

/* The time between two samples, as users type it: 100ms, 0.5 s, 2min. */

/* `option` names it in a message. A number without a unit is refused, unless `bare_is_seconds`. */
bool interval_read(const char *option, const char *text, bool bare_is_seconds, uint64_t *ns,
                   struct problem *problem);
