/* Where the threads' time went, summed over a run. Start with {0}. */
#pragma once

#include "tools/report/reduce/account.h"

enum time_part {
    TIME_USER,
    TIME_KERNEL,
    TIME_UNRECORDED,
    TIME_WAITED,
    TIME_BLOCKED,
    TIME_OFF_CPU, /* of threads whose waiting cannot be told from their blocking */
    TIME_PARTS
};

/* The threads that were on a CPU, or waited for one, for a like share of their lives. */
struct activity {
    uint64_t threads;
    double cpu_time, lived;
    struct value waited, blocked, off_cpu;
};

enum { ASLEEP, DROWSY, AT_WORK, ACTIVITIES };

struct time_split {
    struct activity activities[ACTIVITIES];
    struct total user, kernel;
    double roughly_split;  /* seconds of those two */
    double most_in_kernel; /* of one thread */
    bool lacks_threads;

    /* From time_split_finish(). Threads that only wait for those at work, such as a shell or a
     * runtime's helper, are `sleepers`: their time off the CPU is in no part. */
    struct value parts[TIME_PARTS];
    double whole;    /* the sum of the parts; 0 if the threads' time was not split */
    bool has_shares; /* no part that is shown is a lower bound */
    uint64_t sleepers;
    uint32_t least_activity; /* of the others */
};

void time_split_add(struct time_split *split, const struct process *process);
void time_split_finish(struct time_split *split, const struct account *account);

/* Whether it is one of the sleepers. */
bool time_split_leaves_out(const struct time_split *split, const struct process *process,
                           const struct thread *thread);

const char *time_part_name(enum time_part part);

/* Whether people are shown it: TIME_UNRECORDED and TIME_OFF_CPU only if they matter. */
bool time_part_is_notable(const struct time_split *split, enum time_part part);

/* A new string such as "user 1.80 s (90%), kernel ...", of the parts on a CPU or of the others. It
 * is empty if there is no split. */
char *time_split_text(const struct time_split *split, bool on_cpu);
