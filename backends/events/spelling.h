/* The syntax of event lists, as `perf stat -e` has it. Nothing here looks at the machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text/text.h"

enum { SPELLING_SIZE = 256 };

enum event_modes { MODES_DEFAULT, MODE_USER, MODE_KERNEL, MODES_BOTH };

/* HEAD[:MODIFIERS] or HEAD/TERMS/[MODIFIERS] */
struct spelling {
    struct span whole;
    struct span head;  /* an event, or before terms also a PMU */
    struct span terms; /* `at` is null without slashes */
    enum event_modes modes;
};

struct term {
    struct span key;
    struct span value; /* `at` is null without an equals sign */
};

/* Like span_next() with a comma, but not one between slashes, braces or quotes. */
bool spelling_next(struct span *rest, struct span *item);

/* Copies `text` without the blanks around its punctuation. False if it is too long. */
bool spelling_tidy(struct span text, char tidy[SPELLING_SIZE]);

/* Whether two spellings differ only in letter case and blanks. */
bool spellings_equal(struct span a, struct span b);

bool spelling_parse(struct span text, struct spelling *spelling, struct problem *problem);

/* Adds modifier letters, after an optional colon, to `modes`. False if there are others. */
bool spelling_add_modes(struct span letters, enum event_modes *modes);

/* Such as ":u"; empty for the default. */
const char *spelling_of_modes(enum event_modes modes);

bool spelling_next_term(struct span *rest, struct term *term);

/* Decimal, or hexadecimal after 0x. */
bool spelling_number(struct span text, uint64_t *number);
