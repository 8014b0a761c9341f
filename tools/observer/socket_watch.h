/* `perfrt run` reads the sockets for the whole run, since unlike the runtime it may poll. */
#pragma once

#include <stdbool.h>

#include "backends/events/events.h"

/* Whether some host may have to poll for these events. */
bool socket_watch_may_poll(const struct event_list *list);

/* False if there is no socket-wide event, or another process of the run reads this machine.
 * `records` must last. */
bool socket_watch_start(const struct event_list *list, const char *records);

/* These do nothing unless it has started. The first takes the last reading; the second leaves the
 * directory tidy, and with `keep` adds a record. */
void socket_watch_stop(void);
void socket_watch_finish(bool keep);
