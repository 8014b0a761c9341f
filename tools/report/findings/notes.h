/* What a reader must know to trust a run's numbers, each thing said once. Start with {0}. */
#pragma once

#include "tools/report/read/process.h"

/* The events that are unavailable for one reason. */
struct outage {
    char *remedy;
    struct keyset events;
};

struct notes {
    uint64_t processes;
    struct keyset reasons;
    struct outage *outages; /* by id in `reasons` */
    uint32_t outage_count;
    struct keyset warnings, thread_problems, user_only, killed, running, naming_problems, ends;
    uint64_t unread_threads, adopted_threads, found_threads, folded_threads;
    uint64_t unmatched_ends, dropped_calls, dropped_threads, unsaved_bytes;
    struct keyset estimated;                     /* events */
    struct keyset chosen_in_vain, their_reasons; /* unavailable events that the user named */
    uint64_t problem_threads;
    bool has_spawned;
    int32_t first_spawned;
    double lowest_coverage;
};

void notes_add(struct notes *notes, const struct process *process);

void notes_free(struct notes *notes);
