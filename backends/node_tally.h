/* Adds what the sockets counted between two readings to a block of a record. */
#pragma once

#include <stddef.h>

#include "backends/node.h"
#include "base/record_format.h"

/* What all tallies of one reader share. */
struct node_ledger {
    struct node_reader *reader;
    uint8_t events[EVENTS_MAX]; /* the positions of the list's node events */
    uint32_t event_count, sockets;
    record_ref (*store_text)(const char *text);
};

struct node_tally {
    struct record_node *block;
    uint64_t begin_ns;
    struct node_value begun[];
};

/* Opens every socket. False without memory. */
bool node_ledger_open(struct node_ledger *ledger, const struct event_list *list,
                      enum node_owner owner, record_ref (*store_text)(const char *text));

size_t node_tally_size(const struct node_ledger *ledger);
size_t node_block_size(const struct node_ledger *ledger);

/* Takes zeroed memory of those sizes. */
void node_tally_start(const struct node_ledger *ledger, struct node_tally *tally,
                      struct record_node *block);

/* Each takes a reading. */
void node_tally_begin(const struct node_ledger *ledger, struct node_tally *tally);
void node_tally_end(const struct node_ledger *ledger, struct node_tally *tally);

/* Forgets the finished spans. */
void node_tally_clear(const struct node_ledger *ledger, struct node_tally *tally);
