/* What every source of counts gives, and the value of the difference between two of them. */
#pragma once

#include "tools/lib/value.h"

enum tally_kind {
    TALLY_RAW,     /* to be scaled up if it did not always run */
    TALLY_WHOLE,   /* to be taken as it is */
    TALLY_SAMPLED, /* from the kernel's timer tick */
    TALLY_LEVEL,   /* a gauge */
};

/* Sums since some moment before the monitor's start. */
struct tally {
    enum tally_kind kind;
    uint64_t count;
    double scale;
    uint64_t enabled_ns, running_ns;
    uint32_t losses; /* readings at which a part may have been missed */
    struct excuse loss;
    struct excuse absence; /* if there is one, the rest means nothing */
};

struct value value_between(const struct tally *from, const struct tally *to);
