/* From an event's name to the way to count it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text/text.h"

enum { EVENTS_MAX = 40, EVENT_MAX_PMUS = 3, EVENT_BUNDLES_MAX = 64 };

enum event_source {
    SOURCE_NONE, /* unavailable */
    SOURCE_CPU_CLOCK,
    SOURCE_SWITCHES,
    SOURCE_FAULTS,
    SOURCE_MINOR_FAULTS,
    SOURCE_MAJOR_FAULTS,
    SOURCE_PERF,
    SOURCE_SOCKET, /* of a socket: backends/sockets/reader.h */
};

/* The fields of perf_event_attr that name an event. */
struct event_code {
    uint32_t type;
    uint32_t
        pmu; /* the type of the PMU that counts it; PERF_TYPE_RAW for a machine's only core PMU */
    uint64_t config, config1, config2;
};

/* Intel's top-down fractions exist only in a group that `slots` leads. */
enum event_role { ROLE_PLAIN, ROLE_SLOTS, ROLE_TOPDOWN };
enum { EVENT_SLOTS_CONFIG = 0x400 };

struct event {
    const char *name;
    const char *unit; /* null for a plain count */
    double scale;
    enum event_source source;
    struct event_code codes[EVENT_MAX_PMUS]; /* one for each kind of core */
    uint32_t code_count;
    bool on_core; /* a counter of the processor core, which user space may be able to read */
    enum event_role role;
    bool count_user, count_kernel;
    const char *reason, *remedy; /* for SOURCE_NONE */
    const char *socket_spelling; /* for SOURCE_SOCKET: a name of perfrt's, or PMU/TERMS/ */
};

struct event_list {
    struct event events[EVENTS_MAX];
    uint32_t count;
    uint64_t bundles[EVENT_BUNDLES_MAX]; /* of events that should run together; bit n is event n */
    uint32_t bundle_count;
};

/* Appends the events of a comma-separated list, each once. A name that is not understood is
 * appended as unavailable, the others go on, and the result is false. Opens nothing. */
bool events_parse(struct event_list *list, const char *text, struct problem *problem);

/* What the event of this spelling is called in the list and in the record, ignoring letter case:
 * its name= term, or else the spelling itself. It looks at the text alone. */
struct span event_name_of(struct span spelling);

/* The position of the event of this spelling, or -1. */
int32_t events_find(const struct event_list *list, struct span spelling);

/* Puts the codes of vendor names into the environment, so that descendants on the same kind of
 * processor, in a container too, need neither libpfm4 nor the event files. */
void events_pass_on(void);

enum { SOCKET_SPELLING_SIZE = 384 };

/* A socket-wide event. backends/sockets/events.c has the list, and the ways to read each. */
struct socket_event {
    const char *name, *unit, *description;
    const struct socket_way *ways; /* the best first; the last has no `find` */
    const struct socket_trouble *absent;
};

/* perfrt's own names; the list ends with a null name. */
extern const struct socket_event socket_events[];
const struct socket_event *socket_event_named(struct span name);

/* An event's block in the record. */

/* Needs the lock. Either column may be RECORD_NO_COLUMN. */
void record_add_event(const struct event *event, int32_t column, int32_t running_column);
