/* Passes perfrt's signals on to a child, except those that the child got too.
 *
 * A signal does not say whether it was sent to one process, to its group or to each process of a
 * job. So it is held for a moment, and dropped if a witness (tools/lib/signal_witness/) gets the
 * same.
 *
 * A process group of its own for the child would not do: batch systems signal each process. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_HELD_SIGNALS = 64 };

struct forwarding {
    pid_t child;
    pid_t witness; /* without one this is 0, and nothing is held */
    struct held_signal {
        siginfo_t info;
        uint64_t due_ns;
    } held[MOST_HELD_SIGNALS]; /* oldest first */
    uint32_t held_count;
    struct sighting {
        int report;
        uint64_t until_ns;
    } sightings[MOST_HELD_SIGNALS]; /* reports that came before perfrt's own copy */
    uint32_t next_sighting;
    uint64_t asked_ns;     /* when the witness was told to catch up; 0 once it has */
    uint64_t caught_up_ns; /* it has reported all that it had got by then */
};

/* All signals must be blocked. `argv` is the child's. */
void forwarding_start(struct forwarding *forwarding, pid_t child, char *const argv[]);

/* Passes signals on until perfrt has taken one, and returns its number; 0 for a witness's. */
int forwarding_wait(struct forwarding *forwarding);

void forwarding_stop(struct forwarding *forwarding);

static inline bool signal_is_job_control_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}
