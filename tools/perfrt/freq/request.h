/* What the user asks of cpufreq, and what that means for one policy. */
#pragma once

#include "tools/perfrt/freq/policy.h"

struct frequency {
    enum { FREQUENCY_UNSET, FREQUENCY_KHZ, FREQUENCY_MIN, FREQUENCY_MAX, FREQUENCY_BASE } kind;
    uint64_t khz;
};

struct freq_wish {
    const char *governor; /* may be null */
    struct frequency min, max;
};

bool frequency_parse(const char *option, const char *text, struct frequency *frequency,
                     struct problem *problem);

/* Refuses what the policy does not offer. `undo` takes back exactly what `change` does. */
bool freq_plan(const struct freq_wish *wish, const struct freq_policy *policy,
               struct freq_settings *change, struct freq_settings *undo, struct problem *problem);
