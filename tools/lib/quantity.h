/* Numbers for people: rounded, with a unit, "n/a" for NAN. The text is returned by value, so that
 * `quantity_time(t).text` can be an argument. */
#pragma once

#include "tools/report/reduce/total.h"

struct quantity {
    char text[40];
};

enum quantity_kind { QUANTITY_COUNT, QUANTITY_SECONDS, QUANTITY_NANOSECONDS };

struct quantity quantity_time(double seconds);
struct quantity quantity_count(double count);

/* Marked with ">" if it lacks a part, and with "~" if it is an estimate. */
struct quantity quantity_sum(struct total total, enum quantity_kind kind);

/* Such as "1 thread" and "1,024 threads". */
struct quantity quantity_of(uint64_t count, const char *one, const char *several);
