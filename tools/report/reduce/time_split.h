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

struct off_cpu {
    struct value waited, blocked, either;
};

/* The threads that were on a CPU, or waited for one, for a like share of their lives. */
struct activity {
    uint64_t threads;
    double cpu_time;
    struct off_cpu off;
    struct off_cpu of_mains; /* and of summed rows: any of these may be all that lives */
    struct lifespan {
        double start, end; /* Unix time */
    } * stretches;         /* in which some of them lived; until time_split_finish() */
    uint32_t stretch_count;
    double unplaced; /* seconds lived at unknown moments, as by summed rows */
    /* Of those that are the busiest of their processes, and so set their pace. */
    double pace_lived, pace_waited, pace_blocked;
};

enum { ASLEEP, DROWSY, AT_WORK, ACTIVITIES };

struct time_split {
    struct activity activities[ACTIVITIES];
    struct total user, kernel;
    double roughly_split;  /* seconds of those two */
    double most_in_kernel; /* of one thread */
    bool lacks_threads;

    /* From time_split_finish(). Threads that only wait for those at work, such as a shell or a
     * runtime's helper, are `sleepers`: their time off the CPU is in the parts only while no other
     * thread lived, and then once. That time is `alone`. */
    struct value parts[TIME_PARTS];
    double whole;    /* the sum of the parts; 0 if the threads' time was not split */
    bool has_shares; /* no part that is shown is a lower bound */
    uint64_t sleepers;
    double alone;
    /* Estimates of the shares of the wall time for which those that set the pace were off a CPU. */
    double waited_share, blocked_share;
    uint32_t least_activity; /* of the others */
};

/* Returns the process's CPU time, as far as it is known. */
double time_split_add(struct time_split *split, const struct process *process);
void time_split_finish(struct time_split *split, const struct account *account);

/* Whether it is one of the sleepers. */
bool time_split_leaves_out(const struct time_split *split, const struct process *process,
                           const struct thread *thread);

/* A new string that says what became of the sleepers, or null without any. */
char *time_split_sleepers_text(const struct time_split *split);

const char *time_part_name(enum time_part part);

/* Whether people are shown it: TIME_UNRECORDED and TIME_OFF_CPU only if they matter. */
bool time_part_is_notable(const struct time_split *split, enum time_part part);

/* A new string such as "user 1.80 s (90%), kernel ...", of the parts on a CPU or of the others. It
 * is empty if there is no split. */
char *time_split_text(const struct time_split *split, bool on_cpu);
