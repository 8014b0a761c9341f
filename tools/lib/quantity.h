/* Numbers for people: rounded, with a unit, "n/a" for NAN. The text is returned by value, so that
 * `quantity_time(t).text` can be an argument. */
#pragma once

#include "tools/lib/value.h"

struct quantity {
    char text[40];
};

enum quantity_kind {
    QUANTITY_COUNT,
    QUANTITY_SECONDS,
    QUANTITY_NANOSECONDS,
    QUANTITY_BYTES,
    QUANTITY_SHARE, /* of 1 */
    QUANTITY_REAL,  /* shown like a count, but no integer to a program */
    QUANTITY_ID,    /* a rank, a PID or the like: all digits */
};

struct quantity quantity_time(double seconds);
struct quantity quantity_count(double count);

/* Marked with "!" if a counter may have wrapped, ">" if it lacks a part, and "~" if it is an
 * estimate. Empty if it is meaningless. */
struct quantity quantity_text(struct value value, enum quantity_kind kind);

/* Such as "1 thread" and "1,024 threads". */
struct quantity quantity_of(uint64_t count, const char *one, const char *several);

/* In local time. */
struct quantity quantity_date(uint64_t unix_ns, bool with_zone);
