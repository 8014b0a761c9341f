/* A number together with how far it can be trusted, and sums of such. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

/* Why something was not measured, or not exactly. The remedy may be null. */
struct excuse {
    const char *reason, *remedy;
};

/* {0} is an exact zero. */
struct value {
    double number;   /* NAN if it was not measured, so that nothing derived passes for a number */
    double coverage; /* of an estimate: the share of the time that was counted; 0 if unknown */
    bool estimated;
    bool partial; /* it lacks a part, and so is a lower bound */
    bool may_have_wrapped;
    bool meaningless; /* there is nothing to measure, as with a sum of temperatures */
    struct excuse excuse;
};

#define VALUE_UNKNOWN ((struct value){.number = NAN})
#define VALUE_MEANINGLESS ((struct value){.number = NAN, .meaningless = true})

static inline struct value value_of(double number)
{
    return (struct value){.number = number};
}

static inline struct value value_unavailable(struct excuse excuse)
{
    return (struct value){.number = NAN, .excuse = excuse};
}

/* A lower bound for that reason, or with null the whole. */
static inline struct value value_at_least(double number, const char *reason)
{
    return (struct value){.number = number, .partial = reason != NULL, .excuse.reason = reason};
}

/* An estimate, unless `coverage` is 1 or there is no number. */
struct value value_covering(double number, double coverage);

/* Scaled up from a part of the time, unlike other estimates. */
static inline bool value_is_multiplexed(struct value value)
{
    return value.estimated && value.coverage > 0;
}

/* NAN also if it lacks a part. */
static inline double value_whole(struct value value)
{
    return value.partial ? NAN : value.number;
}

/* Makes `value` no better than `input`, with the excuse of the worse. */
void value_limit(struct value *value, struct value input);

/* The sum is unknown if either is. */
void value_add(struct value *sum, struct value part);

/* A sum that goes on without its unknown parts. Start with {0}. */
struct total {
    struct value sum; /* this and the next two are of the known parts */
    double min, max;
    uint64_t known, unknown;
};

/* These two are inline, as a large job calls them a hundred million times. */
static inline void total_add(struct total *total, double part)
{
    if (isnan(part)) {
        total->unknown++;
        return;
    }
    if (!total->known)
        total->min = total->max = part;
    total->min = part < total->min ? part : total->min;
    total->max = part > total->max ? part : total->max;
    total->sum.number += part;
    total->known++;
}

/* All of total_add_value() but the number. */
void total_take_marks(struct total *total, struct value part);

ALWAYS_INLINE void total_add_value(struct total *total, struct value part)
{
    if (unlikely(isnan(part.number) || part.estimated || part.partial || part.may_have_wrapped))
        total_take_marks(total, part);
    total_add(total, part.number);
}

/* Partial or unknown if parts are, and meaningless without any. */
struct value total_value(const struct total *total);

/* These are NAN unless there are parts, and all of them are known in whole. */
double total_min(const struct total *total);
double total_mean(const struct total *total);
double total_max(const struct total *total);

/* The same three as far as they are known: lower bounds if some part is one. An unknown part
 * leaves a lower bound of the most, and nothing of the others. */
struct value total_known_min(const struct total *total);
struct value total_known_mean(const struct total *total);
struct value total_known_max(const struct total *total);
