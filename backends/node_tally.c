#include "backends/node_tally.h"

bool node_ledger_open(struct node_ledger *ledger, const struct event_list *list,
                      enum node_owner owner, record_ref (*store_text)(const char *text))
{
    *ledger = (struct node_ledger){.reader = node_open(list, NODE_ALL_SOCKETS, owner),
                                   .sockets = node_socket_count(),
                                   .store_text = store_text};
    for (uint32_t i = 0; i < list->count; i++)
        if (list->events[i].source == SOURCE_NODE)
            ledger->events[ledger->event_count++] = (uint8_t)i;
    return ledger->reader;
}

static uint32_t count_cells(const struct node_ledger *ledger)
{
    return ledger->sockets * ledger->event_count;
}

static struct node_value value_of_cell(const struct node_ledger *ledger, uint32_t cell)
{
    return node_value(ledger->reader, ledger->events[cell % ledger->event_count],
                      cell / ledger->event_count);
}

size_t node_tally_size(const struct node_ledger *ledger)
{
    return sizeof(struct node_tally) + count_cells(ledger) * sizeof(struct node_value);
}

size_t node_block_size(const struct node_ledger *ledger)
{
    return sizeof(struct record_node) + count_cells(ledger) * sizeof(struct record_node_count);
}

void node_tally_start(const struct node_ledger *ledger, struct node_tally *tally,
                      struct record_node *block)
{
    tally->block = block;
    block->sockets = ledger->sockets;
    block->events = ledger->event_count;
}

void node_tally_begin(const struct node_ledger *ledger, struct node_tally *tally)
{
    node_read(ledger->reader);
    tally->begin_ns = node_read_ns(ledger->reader);
    for (uint32_t cell = 0; cell < count_cells(ledger); cell++)
        tally->begun[cell] = value_of_cell(ledger, cell);
    if (!tally->block->first_ns)
        tally->block->first_ns = tally->begin_ns;
    tally->block->open = true;
}

static void add_span(const struct node_ledger *ledger, struct record_node_count *count,
                     const struct node_value *from, const struct node_value *to)
{
    const struct node_value *failed = to->reason || to->level ? to : from;
    if (to->level)
        *count = (struct record_node_count){.flags = RECORD_NODE_LEVEL};
    if (failed->reason && !(count->flags & RECORD_NODE_UNKNOWN)) {
        count->flags |= RECORD_NODE_UNKNOWN;
        count->reason = ledger->store_text(failed->reason);
        count->remedy = ledger->store_text(failed->remedy);
    }
    if (failed->reason)
        return;
    count->value += (double)(to->count - (to->level ? 0 : from->count)) * to->scale;
    count->enabled_ns += to->enabled_ns - from->enabled_ns;
    count->running_ns += to->running_ns - from->running_ns;
    if (to->gaps != from->gaps)
        count->flags |= RECORD_NODE_GAP;
}

void node_tally_end(const struct node_ledger *ledger, struct node_tally *tally)
{
    struct record_node *block = tally->block;
    node_read(ledger->reader);
    for (uint32_t cell = 0; cell < count_cells(ledger); cell++) {
        const struct node_value now = value_of_cell(ledger, cell);
        add_span(ledger, &block->counts[cell], &tally->begun[cell], &now);
    }
    block->last_ns = node_read_ns(ledger->reader);
    block->ns += block->last_ns - tally->begin_ns;
    block->open = false;
    compiler_barrier();
    block->spans++;
}

void node_tally_clear(const struct node_ledger *ledger, struct node_tally *tally)
{
    struct record_node *block = tally->block;
    block->spans = 0;
    compiler_barrier();
    block->ns = 0;
    block->first_ns = block->open ? tally->begin_ns : 0;
    for (uint32_t cell = 0; cell < count_cells(ledger); cell++)
        block->counts[cell] = (struct record_node_count){0};
}
