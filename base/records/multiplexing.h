/* Events that outnumber the hardware's counters take turns, and their counts are scaled up. */
#pragma once

/* What to divide a count by: the share of `enabled_ns` for which its counter ran. It is 1 for an
 * exact count, and 0 if there is none. A counter and its times are not read at one moment, so one
 * that always ran can seem to have missed a little. */
static inline double multiplexed_coverage(double running_ns, double enabled_ns)
{
    if (running_ns >= 0.9995 * enabled_ns)
        return 1;
    return running_ns > 0 ? running_ns / enabled_ns : 0;
}
