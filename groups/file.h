/* A group file, in the format that perfrt-groups(5) describes. Parsing allocates nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text/text.h"

enum { GROUP_MAX_COUNTERS = 256, GROUP_MAX_METRICS = 64 };

struct group_counter {
    struct span variable; /* with its :options, if any */
    struct span event;    /* as perf spells it */
    /* One of `parts` counters, such as memory channels, of which only the sum is known. */
    struct group_share {
        uint8_t first;       /* of those counters */
        uint8_t part, parts; /* `parts` is 0 for any other counter */
        uint8_t weight;      /* how much the event counts for 1 of the sum */
    } share;
    bool spare;     /* a memory channel that no formula reads */
    uint16_t whole; /* for a fraction, 1 + the counter that divides its event; else 0 */
};

struct counter_bits {
    uint64_t words[GROUP_MAX_COUNTERS / 64];
};

struct group_metric {
    struct span name; /* without the unit */
    struct span unit; /* without the brackets; may be empty */
    struct span formula;
    struct counter_bits inputs; /* what the formula reads */
    uint32_t line;
};

/* Points into the file's text. Too large for an application thread's stack. */
struct group {
    struct span summary;     /* SHORT */
    struct span description; /* LONG, with the file's own line ends */
    bool needs_no_smt;       /* REQUIRE_NOHT */
    uint32_t counter_count, metric_count;
    uint32_t lost_metrics; /* lines that are left out of `metrics` for a fault */
    struct group_metric metrics[GROUP_MAX_METRICS]; /* after those that were read, the lost lines */
    struct group_counter counters[GROUP_MAX_COUNTERS]; /* last, for group_size_for() */
};

static inline void counter_bits_add(struct counter_bits *bits, uint32_t counter)
{
    bits->words[counter / 64] |= UINT64_C(1) << counter % 64;
}

static inline bool counter_bits_have(const struct counter_bits *bits, uint32_t counter)
{
    return bits->words[counter / 64] >> counter % 64 & 1;
}

/* How much of a struct group is enough for this text: few files need all its counters. */
size_t group_size_for(struct span text);

/* Advances `counter` to the first one from there on that is among the bits. */
bool counter_bits_next(const struct counter_bits *bits, uint32_t *counter);

/* Whether the count of the counter's event is also the value of its variable. */
static inline bool counter_is_plain(const struct group_counter *counter)
{
    return counter->share.parts * counter->share.weight <= 1 && !counter->whole;
}

/* A fault reads "FILE:LINE: cause". One in a metric costs only that metric: the result is true, and
 * `problem` tells of the `lost_metrics`. */
bool group_parse(struct group *group, const char *file, struct span text, struct problem *problem);

/* The same for one of the lost metrics alone. */
void group_tell_lost_metric(const struct group *group, const char *file, uint32_t which,
                            struct problem *problem);

/* Moves the next line from `rest` into `line`, untrimmed, whichever line ends the text has. */
bool group_next_line(struct span *rest, struct span *line);

/* Trimmed. */
struct span group_text_between(const char *start, const char *end);

/* What precedes the first #, trimmed. */
struct span group_without_comment(struct span text);

/* Takes the first word from a trimmed line. */
struct span group_next_word(struct span *text);
