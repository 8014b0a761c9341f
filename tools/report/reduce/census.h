/* The observers' count of a run's processes, set against the records: which records are missing,
 * and which processes lived on after the run. Start with {0}, and add the accounts first.
 *
 * One that lived on is work if it entered a marked region or was busy. Else it is no part of the
 * run's time, and the observer has said whether it is a daemon or a job. */
#pragma once

#include "tools/report/read/process.h"

enum leftover_kind {
    LEFT_IDLE,
    LEFT_UNMEASURED, /* idle, and without the runtime */
    LEFT_JOB,        /* asleep, and no daemon: it may have more to do */
    LEFT_UNMEASURED_JOB,
    LEFT_ENDING,  /* it may only have been slow to end */
    LEFT_BUSY,    /* and has no record yet */
    LEFT_AT_WORK, /* its record tells the rest */
};

struct census {
    uint64_t records_written, records_read;
    struct keyset keys, programs; /* the former by host and id */
    struct leftover {
        const char *program;
        enum leftover_kind kind;
        double left_at; /* Unix time */
    } * leftovers;      /* by id in `keys` */
    uint32_t leftover_count;
    struct keyset running;    /* names of those that still run, and are no daemons */
    struct keyset unmeasured; /* programs without the runtime; each value is a count */
    uint64_t marked;          /* processes with marked regions */
};

/* Takes an account, or a process. */
void census_add(struct census *census, const struct process *process);

bool census_is_daemon(const struct census *census, const struct process *process);

/* The program of a process that was left busy and has no record, or null. */
const char *census_left_busy(const struct census *census);

/* Unlike a server or a monitor. */
bool process_was_busy(const struct process *process);
bool process_does_work(const struct process *process);
