#include "tools/report/reduce/mpi_calls.h"

#include <string.h>

#include "tools/report/read/choice.h"
#include "tools/report/read/folding.h"
#include "tools/report/read/locations.h"
#include "tools/report/reduce/mpi_waits.h"
#include "tools/report/reduce/spending.h"

enum { KEPT_PAIRS = 64 };

static const char *copy_of(const char *text)
{
    return text ? new_string("%s", text) : NULL;
}

/* A function that GCC found to equal another has that one's lines and no heading. gfortran puts
 * some calls on the heading of their procedure, where none can stand. */
static bool has_line(const struct location *place, const char *folded)
{
    if (!place->frame_count || place->is_entry || folded)
        return false;
    const struct source_frame *frame = place->frames;
    const char *ending = strrchr(frame->file, '.');
    const bool is_fortran = ending && (ending[1] == 'f' || ending[1] == 'F');
    return frame->line && !frame->is_undeclared &&
           !(is_fortran && frame->line == frame->function.line);
}

static void name_row(struct mpi_row *row, const char *call, const struct location *place,
                     const char *folded)
{
    *row = (struct mpi_row){.call = copy_of(call),
                            .kind = mpi_kind_of(call),
                            .has_peers = pattern_matches("MPI_*send*,MPI_Start*", call)};
    if (!place)
        return;
    const char *function = place->frame_count ? place->frames->function.name : place->without_line;
    row->place =
        has_line(place, folded) ? location_text(place, 0) : copy_of(folded ? folded : function);
    row->object = *place->path ? copy_of(place->path) : NULL;
    if (!place->frame_count || folded)
        return;
    row->function = copy_of(place->frames->function.name);
    row->file = copy_of(place->frames->file);
    row->line = has_line(place, folded) ? place->frames->line : 0;
}

/* A compiler may copy a call, so a row is a line and not an address. */
static uint32_t row_of(struct mpi_calls *calls, const struct call_site *site)
{
    const char *call = site->regions[site->region].name;
    const struct location *place = site->place;
    struct key *known = keyset_add(&calls->places, place ? place->id + 1ULL : 0, call);
    if (known->uses > 1)
        return known->value;
    SCOPED_STRING folded = place ? folded_names(place->file, place->address) : NULL;
    const bool is_line = place && has_line(place, folded);
    SCOPED_STRING name = is_line ? new_string("%s %s %s:%u", call, place->frames->function.name,
                                              place->frames->file, place->frames->line)
                                 : new_string("%s", call);
    const struct key *key = keyset_add(&calls->names, is_line ? UINT64_MAX : known->scope, name);
    if (key->uses == 1)
        name_row(APPEND(calls->rows, calls->row_count), call, place, folded);
    return known->value = key->id;
}

static bool is_chosen(const char *pattern, const struct call_site *site)
{
    for (uint32_t r = site->region; pattern && r != NO_PARENT; r = site->regions[r].parent)
        if (pattern_matches(pattern, site->regions[r].name))
            return true;
    return !pattern;
}

struct value mpi_lasting(struct mpi_calls *calls, struct value value)
{
    if (value.excuse.reason)
        value.excuse.reason = keyset_add(&calls->reasons, 0, value.excuse.reason)->text;
    return value;
}

static void add_sizes(struct mpi_row *row, const struct call_site *site)
{
    for (const struct site_sizes *part = site->sizes;
         part && part < site->sizes + site->sizes_count; part++) {
        struct site_sizes *sum = ELEMENT(row->sizes, row->size_count, part->size_class);
        sum->sent_messages += part->sent_messages;
        sum->sent_bytes += part->sent_bytes;
        sum->received_messages += part->received_messages;
        sum->received_bytes += part->received_bytes;
    }
}

/* Adds the site's time to `time`. */
static void add_site(struct mpi_calls *calls, struct mpi_row *row, const struct call_site *site,
                     struct value size_trust, struct value *time)
{
    for (uint32_t t = 0; t < site->times_count; t++) {
        const struct site_times *times = &site->times[t];
        row->calls.number += times->calls;
        value_add(time, (struct value){times->time, .estimated = times->estimated});
        if (times->empty_polls) {
            row->empty_polls.number += times->calls;
            row->poll_time += times->time;
        }
    }
    const struct mpi_bytes bytes = mpi_bytes_of_site(site, size_trust);
    total_add_value(&row->sent, mpi_lasting(calls, bytes.sent));
    total_add_value(&row->received, mpi_lasting(calls, bytes.received));
    if (!row->unsized && (site->unsized || isnan(size_trust.number)))
        row->unsized = mpi_lasting(calls, bytes.sent).excuse.reason ?: "bytes were not measured";
    row->has_peers &= !site->group_size;
    add_sizes(row, site);
}

/* Notes the time in which the process has not waited for any other. */
static void add_excuses(struct mpi_calls *calls, const struct process *process,
                        const uint32_t rows[], const bool chosen[])
{
    const struct roles roles = spending_of(process).roles;
    SCOPED bool *helpers = new_array(process->thread_count, sizeof *helpers); /* by row */
    for (uint32_t t = 0; t < process->thread_count; t++)
        if (process->threads[t].row < process->thread_count)
            helpers[process->threads[t].row] = is_helper(&roles, &process->threads[t]);
    bool posts_packed = false;
    for (uint32_t s = 0; s < process->site_count; s++)
        posts_packed |= process->sites[s].packs && calls->rows[rows[s]].kind == MPI_KIND_LOCAL;
    for (uint32_t s = 0; s < process->site_count; s++) {
        const struct call_site *site = &process->sites[s];
        struct mpi_row *row = &calls->rows[rows[s]];
        row->packs |=
            site->packs || (posts_packed && pattern_matches("MPI_Wait*,MPI_Test*", row->call));
        const struct site_awaited *own = site_awaiting_itself(process, site);
        if (!chosen[s])
            continue;
        if (site->thread_row < process->thread_count && helpers[site->thread_row]) {
            const double for_itself = own ? own->time : 0;
            row->aside +=
                for_itself + (mpi_site_time(site) - for_itself) * (1 - roles.delegated_share);
        } else if (own) {
            row->own.calls += own->calls;
            row->own.time += own->time;
            row->own.bytes += own->bytes;
        }
    }
}

static void add_pairs(struct mpi_calls *calls, const struct process *process)
{
    for (uint32_t p = 0; p < process->peer_count; p++) {
        const struct mpi_peer *peer = &process->peers[p];
        if (!peer->sent_messages)
            continue;
        calls->all_pairs++;
        const struct mpi_pair pair = {process->header.rank, peer->rank, (double)peer->sent_messages,
                                      (double)peer->sent_bytes};
        if (calls->pair_count < KEPT_PAIRS)
            (void)APPEND(calls->pairs, calls->pair_count);
        else if (pair.bytes <= calls->pairs[KEPT_PAIRS - 1].bytes)
            continue;
        uint32_t at = calls->pair_count - 1;
        for (; at && calls->pairs[at - 1].bytes < pair.bytes; at--)
            calls->pairs[at] = calls->pairs[at - 1];
        calls->pairs[at] = pair;
    }
}

/* What one process lacks leaves a lower bound of the others'. */
static struct value as_lower_bound(struct value trust)
{
    return isnan(trust.number) ? value_at_least(0, trust.excuse.reason ?: "not all was measured")
                               : trust;
}

void mpi_calls_add(struct mpi_calls *calls, const struct process *process)
{
    if (!process_calls_mpi(process))
        return;
    const struct value size_trust = mpi_traffic_trust(process);
    calls->processes++;
    total_add_value(&calls->wall, value_of(process->time));
    value_limit(&calls->trust, mpi_lasting(calls, as_lower_bound(mpi_calls_trust(process))));
    value_limit(&calls->size_trust, mpi_lasting(calls, as_lower_bound(size_trust)));
    if (!isnan(size_trust.number))
        add_pairs(calls, process);

    SCOPED uint32_t *rows = new_array(process->site_count, sizeof *rows);
    SCOPED bool *chosen = new_array(process->site_count, sizeof *chosen);
    for (uint32_t s = 0; s < process->site_count; s++) {
        rows[s] = row_of(calls, &process->sites[s]);
        chosen[s] = is_chosen(calls->pattern, &process->sites[s]);
    }
    SCOPED struct share {
        bool called;
        struct value time;
    } *shares = new_array(calls->row_count, sizeof *shares);
    for (uint32_t s = 0; s < process->site_count; s++) {
        const struct call_site *site = &process->sites[s];
        struct mpi_row *row = &calls->rows[rows[s]];
        for (uint32_t t = 0; t < site->times_count; t++)
            mpi_transfer_add(row, site->group_size, &site->times[t], chosen[s]);
        if (!chosen[s])
            continue;
        shares[rows[s]].called |= site->times_count > 0 || site->is_open;
        row->unfinished += site->is_open;
        shares[rows[s]].time.number += site->is_open ? site->regions[site->region].open_time : 0;
        add_site(calls, row, site, size_trust, &shares[rows[s]].time);
    }
    for (uint32_t r = 0; r < calls->row_count; r++) {
        struct mpi_row *row = &calls->rows[r];
        if (!shares[r].called)
            continue;
        if (!row->time.known || shares[r].time.number > row->time.max)
            row->slowest = process->header.rank;
        total_add_value(&row->time, shares[r].time);
    }
    add_excuses(calls, process, rows, chosen);
    mpi_blame_add(calls, process, rows, chosen);
}

static int most_time_first(const void *left, const void *right, void *rows)
{
    const struct mpi_row *a = (struct mpi_row *)rows + *(const uint32_t *)left,
                         *b = (struct mpi_row *)rows + *(const uint32_t *)right;
    if (!a->time.known != !b->time.known)
        return a->time.known ? -1 : 1;
    return a->time.sum.number != b->time.sum.number ? ORDER(b->time.sum.number, a->time.sum.number)
                                                    : ORDER(a, b);
}

void mpi_calls_finish(struct mpi_calls *calls, const char *lacking, bool is_one_host)
{
    const struct value lack = value_at_least(0, lacking);
    value_limit(&calls->trust, lack);
    value_limit(&calls->size_trust, lack);
    for (uint32_t r = 0; r < calls->row_count; r++) {
        struct mpi_row *row = &calls->rows[r];
        value_limit(&row->calls, calls->trust);
        value_limit(&row->empty_polls, calls->trust);
        value_limit(&row->time.sum, calls->trust);
        value_limit(&row->sent.sum, calls->size_trust);
        value_limit(&row->received.sum, calls->size_trust);
        calls->count += row->time.known > 0;
    }
    for (uint32_t p = 0; p < calls->below_count; p++) {
        value_limit(&calls->below[p].time, calls->trust);
        value_limit(&calls->below[p].sent.sum, lack);
        value_limit(&calls->below[p].received.sum, lack);
    }
    calls->order = sorted_positions(calls->row_count, most_time_first, calls->rows);
    mpi_transfer_settle(calls, is_one_host);
    for (uint32_t r = 0; r < calls->row_count; r++)
        if (calls->rows[r].unfinished)
            calls->rows[r].waiting =
                value_unavailable((struct excuse){.reason = "a call has not returned"});
    mpi_blame_settle(calls);
}

char *mpi_row_phrase(const struct mpi_row *row)
{
    return new_string("%s%s%s", row->call, row->place ? " at " : "", row->place ? row->place : "");
}

char *mpi_row_whom(const struct mpi_row *row, uint32_t most_ranks)
{
    if (row->whom != WHOM_RANKS)
        return row->whom == WHOM_UNKNOWN
                   ? NULL
                   : new_string("%s", row->whom == WHOM_MANY ? "many ranks" : "each in turn");
    char *text = new_string("rank%s %d", row->culprit_count > 1 ? "s" : "", row->culprits[0]);
    for (uint32_t i = 1; i < row->culprit_count && i < most_ranks; i++)
        string_append(&text, ", ", "%d", row->culprits[i]);
    if (row->culprit_count > most_ranks)
        string_append(&text, " ", "and %u more", row->culprit_count - most_ranks);
    return text;
}
