/* How signal-witness tells its parent of the signals that it gets. */
#pragma once

#include <signal.h>

/* Pending signals are taken in the order of their numbers, so with the last one a report never
 * overtakes the signal that it is about. */
#define WITNESS_SIGNAL SIGRTMAX

/* A report's value. Process ids have at most 22 bits. */
static inline int witness_report(int number, pid_t sender)
{
    return (int)(((unsigned)sender & 0x3fffff) << 8 | (unsigned)number);
}
