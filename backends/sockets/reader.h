/* Events that belong to a socket and not to a thread: those of a list with SOURCE_SOCKET.
 *
 * Sockets are numbered from 0 in the order of their physical package ids; in a set of sockets, bit
 * n is socket n. Nothing here prints, calls malloc or writes to a device. One thread at a time may
 * use a reader. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/events/events.h"
#include "base/machine/machine.h"

#define ALL_SOCKETS UINT32_MAX

enum socket_reader_home {
    READER_IN_OWN_PROCESS,
    READER_IN_APPLICATION, /* which may close any descriptor: see backends/counters/descriptors.h */
};

struct socket_reading {
    /* Since socket_reader_open(), or for a level at the last socket_reader_read(). Times `scale` it
     * is in the event's unit. Meaningless if there is a reason. */
    uint64_t count;
    double scale;
    bool level; /* a gauge, of which a difference means nothing */
    /* Readings so far that came so late that the counter could have wrapped unseen. */
    uint32_t gaps;
    /* Summed over its perf events. If they differ, `count` is an estimate and has been scaled up.
     */
    uint64_t enabled_ns, running_ns;
    /* Null if it is available. After a reading that failed it may return, but not after a counter
     * has stepped back. The texts last for the life of the process. */
    const char *reason, *remedy;
};

struct socket_reader;

bool sockets_are_wanted(const struct event_list *list);

/* Opens the list's socket-wide events on those of `sockets` that exist, and takes the first
 * reading. What cannot be opened is unavailable; null means that there is no memory. The list may
 * go after it. */
struct socket_reader *socket_reader_open(const struct event_list *list, uint32_t sockets,
                                         enum socket_reader_home owner);

/* Whether a counter can wrap. Then call socket_reader_read() at least once a second. */
bool socket_reader_needs_polling(const struct socket_reader *reader);

void socket_reader_read(struct socket_reader *reader);

/* As of the last reading. `event` is a position in the list. One that is no socket-wide event, or a
 * socket that was not opened, is unavailable. */
struct socket_reading socket_reading(const struct socket_reader *reader, uint32_t event,
                                     uint32_t socket);

/* CLOCK_MONOTONIC in the middle of the last reading. */
uint64_t socket_reader_read_ns(const struct socket_reader *reader);

/* A reader that polls can tell one that does not of the wraps between its readings, through a file.
 * socket_reader_follow() comes before the first socket_reader_read(), and keeps `path`. */
void socket_reader_publish(const struct socket_reader *reader, const char *path);
void socket_reader_follow(struct socket_reader *reader, const char *path);

/* Takes null. */
void socket_reader_close(struct socket_reader *reader);
