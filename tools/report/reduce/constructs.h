/* OpenMP's constructs, each over all its call paths: how its teams' time divides into work and
 * waiting. */
#pragma once

#include "tools/report/read/process.h"

enum wait_kind {
    WAIT_AT_END, /* in the last barrier, and for the fork */
    WAIT_AT_BARRIER,
    WAIT_FOR_TASKS,
    WAIT_FOR_CRITICAL,
    WAIT_FOR_LOCK,
    WAIT_FOR_ORDER,
    WAIT_KINDS
};

/* As in JSON, and but for the first in the record. */
extern const char *const WAIT_NAMES[WAIT_KINDS];

/* One thread's part in a construct. The figures are of finished calls. */
struct membership {
    const char *name; /* of the construct */
    uint64_t calls;
    double tasks;      /* a part of its work: those that it ran while it waited */
    double led;        /* from fork to join, as the master */
    struct value time; /* of its region and that of its tasks, with an unfinished call so far */
    double outside;    /* the rest of the time from fork to join */
    struct value work, waiting, waits[WAIT_KINDS];
    double mpi; /* a part of its work; only for its outermost construct */
};

/* One process's part in a construct, in seconds. */
struct team_account {
    const char *name;
    const char *problem; /* why its waiting is unknown, or null */
    double span, team, waiting, common_waiting;
    double longest_span; /* of one master */
    uint64_t forks;
    double mpi,
        waiting_for_mpi; /* its members' calls, and the part of `waiting` that they explain */
    bool is_inlined;     /* a nested team of one, whose waits are also the outer team's */
};

struct thread_teams {
    struct membership *items;
    uint32_t *accounts; /* the position of each one's */
    uint32_t count;
    struct value idle; /* outside constructs; meaningless unless it is OpenMP's worker */
};

/* All of it lasts as long as the process's regions. */
struct process_teams {
    struct team_account *accounts;
    uint32_t count;
    struct thread_teams *threads; /* one for each of the process */
};

struct process_teams process_teams_of(const struct process *process);

/* That of the outermost construct around one of the thread's regions, or null. */
const struct team_account *process_teams_around(const struct process_teams *teams,
                                                const struct thread *thread,
                                                const struct region *region);

struct construct_sums {
    const char *name;
    uint64_t threads, calls;
    const char *loss;   /* why calls may be missing, or null */
    struct total time;  /* a part for each thread; unknown for summed threads */
    struct total whole; /* likewise, from fork to join */
    struct value team, waiting, waits[WAIT_KINDS];
};

struct member_row {
    struct thread_id thread;
    uint32_t threads; /* more than 1 if they are summed */
    struct membership membership;
};

/* Start with {0}. */
struct construct_list {
    struct keyset names, reasons;
    struct construct_sums *items; /* by id in `names`, until they are sorted */
    uint32_t count;
    bool has_waited[WAIT_KINDS];
    struct member_row *rows;
    uint32_t row_count;
    uint64_t rows_left_out;
};

/* Keeps rows until there are `most_rows`. */
void constructs_add(struct construct_list *all, const struct process *process, uint32_t most_rows);

/* Most time first. Nothing may be added afterwards. */
void constructs_sort(struct construct_list *all);

/* After the last process, if others are missing for that reason. */
void constructs_note_lack(struct construct_list *all, const char *reason);

struct value construct_work(const struct construct_sums *construct);

/* The share of its teams' time that was spent waiting. */
struct value construct_imbalance(const struct construct_sums *construct);
