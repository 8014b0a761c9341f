/* What `perfrt run` measures from outside the program. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "backends/events/events.h"
#include "base/text/text.h"

/* ---- sampler.c: the process behind --timeline, which samples a run's processes on this host. */

struct sampler {
    pid_t pid;    /* 0 if there is none */
    int lifeline; /* the sampler ends when this is closed */
};

/* Whether PERFRT_TIMELINE is unset or an interval. */
bool sampler_check(struct problem *problem);

/* Does nothing without PERFRT_TIMELINE, and says why if it fails. `records` is the run's
 * directory. */
struct sampler sampler_start(const char *records);

/* Waits until every sample is written. */
void sampler_stop(struct sampler sampler);

/* ---- socket_watch.c: `perfrt run` reads the sockets for the whole run, since unlike the runtime
 * it may poll. */

/* Whether some host may have to poll for these events. */
bool socket_watch_may_poll(const struct event_list *list);

/* False if there is no socket-wide event, or another process of the run reads this machine.
 * `records` must last. */
bool socket_watch_start(const struct event_list *list, const char *records);

/* These do nothing unless it has started. The first takes the last reading; the second leaves the
 * directory tidy, and with `keep` adds a record. */
void socket_watch_stop(void);
void socket_watch_finish(bool keep);
