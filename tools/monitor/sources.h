/* What a monitor watches, and where its counts come from. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "backends/counters/plan.h"
#include "backends/events/events.h"
#include "backends/sockets/reader.h"
#include "tools/lib/perf_set.h"
#include "tools/lib/value.h"

/* ---- places.c: the arrays come from memory_keep(). */

struct places {
    int32_t pid; /* 0 for CPUs */
    uint32_t cpu_count, socket_count;
    struct cpu_place {
        uint32_t number, socket;
    } * cpus;
    uint32_t sockets[MOST_SOCKETS];
    uint32_t socket_set;
};

/* A null text means all. */
bool places_of_cpus(struct places *places, const char *expression, struct problem *problem);
bool places_of_sockets(struct places *places, const char *list, struct problem *problem);

/* Socket-wide events of a process are those of every socket. */
void places_add_all_sockets(struct places *places);

/* ---- tally.c: what every source gives, and the value of the difference between two. */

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

/* ---- process_usage.c: the threads that a process has now. */

struct thread_list {
    int32_t *tids; /* ascending; the caller frees them */
    uint32_t count;
};

/* Overwrites `list`. Returns 0 or a negative errno. */
int thread_list_read(struct thread_list *list, int32_t pid);

bool thread_list_within(const struct thread_list *part, const struct thread_list *whole);

/* A process's CPU time, switches and faults without perf events, which show
 * an ordinary user no switches and only some faults. */

struct process_usage {
    int32_t pid;
    clockid_t clock;
    uint64_t start_ticks; /* tells it from a later process with its number */
    bool needs_threads;   /* set by the caller: switches are wanted */
    bool ended;
    uint32_t updates;
    uint32_t failures; /* updates that found nothing to read */
    uint64_t cpu_ns, minor_faults, major_faults;

    /* The kernel tells switches by thread, and forgets those of one that has ended. */
    struct thread_list threads;
    struct thread_usage {
        double cpu_ns, switches;
    } * of_threads;
    uint64_t switches, seen_ns, missed_ns;
    uint32_t switch_losses;
};

/* False if no such process runs. */
bool process_usage_open(struct process_usage *usage, int32_t pid);

void process_usage_update(struct process_usage *usage);

/* As of the last update, for a source before SOURCE_PERF. */
struct tally process_usage_tally(const struct process_usage *usage, enum event_source source);

void process_usage_close(struct process_usage *usage);

/* ---- sources.c: the counts of CPUs or of a process, wherever each comes from. */

/* A *unit* is one of the CPUs, or the process. */
struct sources {
    const struct places *places;
    struct plan *plan;
    uint32_t unit_count;
    struct unit_set {
        struct open_set open;
        uint64_t last_enabled_ns;
        struct excuse absence;
    } * sets; /* unit after unit */
    bool from_proc[EVENTS_MAX];
    struct process_usage process;
    bool may_lack_threads;
};

/* Builds the plan from its list. Returns 0 or a negative errno; close it in any case. */
int sources_open(struct sources *sources, const struct places *places, struct plan *plan);

/* Returns whether the process has ended. */
bool sources_poll(struct sources *sources);

/* The same, and fills in a tally for each event, unit after unit. */
bool sources_read(struct sources *sources, struct tally tallies[]);

void sources_close(struct sources *sources);

/* ---- refusal.c */

/* No note if this process may count on CPUs. */
struct excuse refusal_of_cpus(uint32_t cpu);

/* `error` is from opening the event. */
struct excuse refusal_on_cpu(const struct event *event, int error, uint32_t cpu);
struct excuse refusal_on_process(const struct event *event, int error);
