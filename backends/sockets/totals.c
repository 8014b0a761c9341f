#include "backends/sockets/totals.h"

bool socket_account_open(struct socket_account *account, const struct event_list *list,
                         enum socket_reader_home owner, record_ref (*store_text)(const char *text))
{
    const uint32_t sockets = sockets_count(); /* the reader may leave no descriptor for this */
    *account = (struct socket_account){.reader = socket_reader_open(list, ALL_SOCKETS, owner),
                                       .sockets = sockets,
                                       .store_text = store_text};
    for (uint32_t i = 0; i < list->count; i++)
        if (list->events[i].source == SOURCE_SOCKET)
            account->events[account->event_count++] = (uint8_t)i;
    return account->reader;
}

static uint32_t count_cells(const struct socket_account *account)
{
    return account->sockets * account->event_count;
}

static struct socket_reading value_of_cell(const struct socket_account *account, uint32_t cell)
{
    return socket_reading(account->reader, account->events[cell % account->event_count],
                          cell / account->event_count);
}

size_t socket_totals_size(const struct socket_account *account)
{
    return sizeof(struct socket_totals) + count_cells(account) * sizeof(struct socket_reading);
}

size_t socket_block_size(const struct socket_account *account)
{
    return sizeof(struct record_sockets) +
           count_cells(account) * sizeof(struct record_socket_count);
}

void socket_totals_start(const struct socket_account *account, struct socket_totals *totals,
                         struct record_sockets *block)
{
    totals->block = block;
    block->sockets = account->sockets;
    block->events = account->event_count;
}

void socket_totals_begin(const struct socket_account *account, struct socket_totals *totals)
{
    socket_reader_read(account->reader);
    totals->begin_ns = socket_reader_read_ns(account->reader);
    for (uint32_t cell = 0; cell < count_cells(account); cell++)
        totals->begun[cell] = value_of_cell(account, cell);
    if (!totals->block->first_ns)
        totals->block->first_ns = totals->begin_ns;
    totals->block->open = true;
}

static void add_span(const struct socket_account *account, struct record_socket_count *count,
                     const struct socket_reading *from, const struct socket_reading *to)
{
    const struct socket_reading *failed = to->reason || to->level ? to : from;
    if (to->level)
        *count = (struct record_socket_count){.flags = RECORD_SOCKET_LEVEL};
    if (failed->reason && !(count->flags & RECORD_SOCKET_UNKNOWN)) {
        count->flags |= RECORD_SOCKET_UNKNOWN;
        count->reason = account->store_text(failed->reason);
        count->remedy = account->store_text(failed->remedy);
    }
    if (failed->reason)
        return;
    count->value += (double)(to->count - (to->level ? 0 : from->count)) * to->scale;
    count->enabled_ns += to->enabled_ns - from->enabled_ns;
    count->running_ns += to->running_ns - from->running_ns;
    if (to->gaps != from->gaps)
        count->flags |= RECORD_SOCKET_GAP;
}

void socket_totals_end(const struct socket_account *account, struct socket_totals *totals)
{
    struct record_sockets *block = totals->block;
    socket_reader_read(account->reader);
    for (uint32_t cell = 0; cell < count_cells(account); cell++) {
        const struct socket_reading now = value_of_cell(account, cell);
        add_span(account, &block->counts[cell], &totals->begun[cell], &now);
    }
    block->last_ns = socket_reader_read_ns(account->reader);
    block->ns += block->last_ns - totals->begin_ns;
    block->open = false;
    compiler_barrier();
    block->spans++;
}

void socket_totals_clear(const struct socket_account *account, struct socket_totals *totals)
{
    struct record_sockets *block = totals->block;
    block->spans = 0;
    compiler_barrier();
    block->ns = 0;
    block->first_ns = block->open ? totals->begin_ns : 0;
    for (uint32_t cell = 0; cell < count_cells(account); cell++)
        block->counts[cell] = (struct record_socket_count){0};
}
