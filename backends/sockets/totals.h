/* Adds what the sockets counted between two readings to a block of a record.
 *
 * A machine's sockets have one reader for the run and one for regions. Identical uncore events do
 * not share a hardware counter, so a reader in each rank would make them all take turns. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "backends/sockets/reader.h"
#include "base/records/format.h"

/* What all totals of one reader share. */
struct socket_account {
    struct socket_reader *reader;
    uint8_t events[EVENTS_MAX]; /* the positions of the list's socket-wide events */
    uint32_t event_count, sockets;
    record_ref (*store_text)(const char *text);
};

struct socket_totals {
    struct record_sockets *block;
    uint64_t begin_ns;
    struct socket_reading begun[];
};

/* Opens every socket. False without memory. */
bool socket_account_open(struct socket_account *account, const struct event_list *list,
                         enum socket_reader_home owner, record_ref (*store_text)(const char *text));

size_t socket_totals_size(const struct socket_account *account);
size_t socket_block_size(const struct socket_account *account);

/* Takes zeroed memory of those sizes. */
void socket_totals_start(const struct socket_account *account, struct socket_totals *totals,
                         struct record_sockets *block);

/* Each takes a reading. */
void socket_totals_begin(const struct socket_account *account, struct socket_totals *totals);
void socket_totals_end(const struct socket_account *account, struct socket_totals *totals);

/* Forgets the finished spans. */
void socket_totals_clear(const struct socket_account *account, struct socket_totals *totals);

/* ---- claim.c: who reads a machine's sockets for a run. A claim is a symbolic link among the run's
 * records, which works on any file system, reaches into containers and needs no descriptor. */

enum { MACHINE_ID_SIZE = 72 };

/* The kernel's boot id, which unlike the host name is the same in a container. */
void machine_id(char machine[MACHINE_ID_SIZE]);

/* Of the records in which an observer leaves the values. */
#define SOCKET_RECORD_SUFFIX "-sockets" RECORD_SUFFIX

#define SOCKET_CLAIM_RUN "run"
#define SOCKET_CLAIM_REGIONS "regions"
#define SOCKET_POLL_FILE "polled" /* the file of socket_reader_publish() */

/* The file for `what` in the directory `records`. */
bool socket_claim_path(char path[PATH_MAX], const char *records, const char *what);

/* Returns 0, -EEXIST while another process holds it, or another negative errno. */
int socket_claim(const char *path);
void socket_unclaim(const char *path);
