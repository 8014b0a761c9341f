/* MPI: the calls by call site, the sizes of messages, the regions' bytes and the heaviest pairs. */
#include <stdlib.h>

#include "tools/report/sections/sections.h"

enum { MOST_SITES = 10, MOST_SENDERS = 5, MOST_PAIRS = 5, MOST_REGIONS = 20, MOST_ON_PAGE = 200 };
enum { CLASSES_A_ROW = 4, NAMED_IN_TABLE = 2, CALL_WIDTH = 32, SITE_WIDTH = 22 };

static uint32_t limit_of(const struct sheet *sheet, const struct results *results, uint32_t count,
                         uint32_t most)
{
    return report_limit(&results->report, count,
                        sheet->format == FORMAT_HTML ? MOST_ON_PAGE : most);
}

static struct value marked(double number, struct value like)
{
    struct value value = value_of(number);
    value_limit(&value, like);
    return value;
}

/* A difference of lower bounds is none itself. */
static struct value whole_or_none(struct value value)
{
    return value.partial ? value_unavailable(value.excuse) : value;
}

static void put_label(struct sheet *sheet, const struct mpi_row *row)
{
    SCOPED_STRING call = new_string("%s%s", row->call, row->unfinished ? " (unfinished)" : "");
    put_text(sheet, call, .heading = "Call", .least = CALL_WIDTH);
    put_text(sheet, row->place ? row->place : "(unknown)", .heading = "Site", .least = SITE_WIDTH);
}

static void write_times(struct sheet *sheet, const struct results *results)
{
    const struct mpi_calls *calls = &results->overview.mpi;
    const uint32_t shown = limit_of(sheet, results, calls->count, MOST_SITES);
    const char *lack = results->overview.account.lacks.processes;
    const bool is_wide = sheet->format == FORMAT_HTML || results->report.all;
    bool estimates = false, polls = false, indirect = false;
    bool some_ranks = is_wide; /* a site is not called by all */
    for (uint32_t i = 0; i < shown; i++)
        some_ranks |= calls->rows[calls->order[i]].time.known != calls->processes;
    IN_TABLE(sheet, .name = "mpi_sites", .title = "MPI calls", .keys = 2,
             .about = "by call site; a rank's time, with its spread over the ranks that call") {
        for (uint32_t i = 0; i < shown; i++)
            IN_ROW(sheet) {
                const struct mpi_row *row = &calls->rows[calls->order[i]];
                const struct total time = total_lacking(row->time, lack);
                struct value share = row->waiting;
                share.number = fmin(share.number / row->time.sum.number, 1);
                share.number = isnan(row->waiting.number) ? NAN : share.number;
                share.partial = false; /* of the calls that were measured */
                SCOPED_STRING whom = mpi_row_whom(row, NAMED_IN_TABLE);
                if (row->is_indirect)
                    string_append(&whom, " ", "*");
                put_label(sheet, row);
                if (some_ranks)
                    put_value(sheet, value_at_least((double)time.known, lack), QUANTITY_COUNT,
                              .heading = "Ranks");
                put_value(sheet, row->calls, QUANTITY_COUNT, .heading = "Calls", .detail = "sum");
                if (is_wide)
                    put_seconds(sheet, total_known_min(&time), .heading = "Time", .detail = "min");
                put_seconds(sheet, total_known_mean(&time), .heading = "Time", .detail = "mean");
                put_seconds(sheet, total_known_max(&time), .heading = "Time", .detail = "max");
                put_value(sheet, share, QUANTITY_SHARE, .heading = "Waiting");
                put_text(sheet, whom, .heading = "For", .least = 12);
                estimates |= row->waiting.estimated;
                polls |= row->time.sum.estimated;
                indirect |= row->is_indirect;
            }
        if (estimates)
            put_note(sheet, NULL,
                     "Waiting, and whom it was for, are estimates; the rest of the time is "
                     "transfer.%s",
                     polls ? " So is the time of polls, of which only some are timed." : "");
        if (indirect)
            put_note(sheet, NULL, "* Through other ranks, which waited for it themselves.");
        if (shown < calls->count)
            put_note(sheet, NULL, "The %u longest of %u sites; --all lists every one.", shown,
                     calls->count);
    }
}

static double bytes_of(const struct mpi_row *row)
{
    return row->time.known ? row->sent.sum.number + row->received.sum.number : 0;
}

static int most_bytes_first(const void *left, const void *right, void *rows)
{
    const struct mpi_row *a = (struct mpi_row *)rows + *(const uint32_t *)left,
                         *b = (struct mpi_row *)rows + *(const uint32_t *)right;
    return bytes_of(a) != bytes_of(b) ? ORDER(bytes_of(b), bytes_of(a)) : ORDER(a, b);
}

static void write_bytes(struct sheet *sheet, const struct results *results)
{
    const struct mpi_calls *calls = &results->overview.mpi;
    SCOPED uint32_t *order = sorted_positions(calls->row_count, most_bytes_first, calls->rows);
    uint32_t count = 0;
    const char *unsized = NULL;
    for (uint32_t r = 0; r < calls->row_count; r++) {
        count += bytes_of(&calls->rows[r]) > 0;
        unsized = unsized ? unsized : calls->rows[r].unsized;
    }
    const uint32_t shown = limit_of(sheet, results, count, MOST_SENDERS);
    IN_TABLE(sheet, .name = "mpi_bytes", .title = "MPI bytes", .keys = 2,
             .about = "by call site, summed over ranks") {
        for (uint32_t i = 0; i < shown; i++)
            IN_ROW(sheet) {
                const struct mpi_row *row = &calls->rows[order[i]];
                double messages = 0;
                for (uint32_t c = 0; c < row->size_count; c++)
                    messages += row->sizes[c].sent_messages + row->sizes[c].received_messages;
                put_label(sheet, row);
                put_value(sheet, total_value(&row->sent), QUANTITY_BYTES, .heading = "Sent");
                put_value(sheet, total_value(&row->received), QUANTITY_BYTES,
                          .heading = "Received");
                put_value(sheet, value_of(round(bytes_of(row) / messages)), QUANTITY_BYTES,
                          .heading = "Mean size");
            }
        if (shown < count)
            put_note(sheet, NULL, "The %u heaviest of %u sites; --all lists every one.", shown,
                     count);
        if (unsized)
            put_note(sheet, "Unavailable", "the bytes of some calls: %s", unsized);
    }
}

/* Such as "16 KiB": the classes end at powers of two. */
static struct quantity power_text(uint32_t size_class)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct quantity text;
    snprintf(text.text, sizeof text.text, "%u %s", 1U << (size_class - 1) % 10,
             units[(size_class - 1) / 10]);
    return text;
}

static void write_sizes(struct sheet *sheet, const struct results *results)
{
    const struct mpi_calls *calls = &results->overview.mpi;
    const uint32_t step = results->report.all || sheet->format == FORMAT_HTML ? 1 : CLASSES_A_ROW;
    struct site_sizes sums[MPI_SIZE_CLASSES][2] = {0};
    struct value trust = calls->size_trust;
    for (uint32_t i = 0; i < calls->count; i++) {
        const struct mpi_row *row = &calls->rows[calls->order[i]];
        value_limit(&trust, value_at_least(0, row->unsized));
        for (uint32_t c = 0; c < row->size_count; c++) {
            struct site_sizes *sum = &sums[c ? c - (c - 1) % step : 0][!row->has_peers];
            sum->sent_messages += row->sizes[c].sent_messages;
            sum->sent_bytes += row->sizes[c].sent_bytes;
        }
    }
    IN_TABLE(sheet, .name = "mpi_sizes", .title = "MPI message sizes", .keys = 1,
             .about = "what all ranks have sent; one-sided calls count as collective")
        for (uint32_t c = 0; c < MPI_SIZE_CLASSES; c++) {
            if (sums[c][0].sent_messages + sums[c][1].sent_messages == 0)
                continue;
            SCOPED_STRING label =
                c ? new_string("%s to under %s", power_text(c).text, power_text(c + step).text)
                  : new_string("empty");
            IN_ROW(sheet) {
                put_text(sheet, label, .heading = "Size", .least = 24);
                for (int other = 0; other < 2; other++) {
                    const char *detail = other ? "collective" : "to a peer";
                    const bool any = sums[c][other].sent_messages > 0;
                    put_value(sheet,
                              any ? marked(sums[c][other].sent_messages, trust) : VALUE_MEANINGLESS,
                              QUANTITY_COUNT, .heading = "Messages", .detail = detail);
                    put_value(sheet,
                              any ? marked(sums[c][other].sent_bytes, trust) : VALUE_MEANINGLESS,
                              QUANTITY_BYTES, .heading = "Bytes", .detail = detail);
                }
            }
        }
}

static void write_pairs(struct sheet *sheet, const struct results *results)
{
    const struct mpi_calls *calls = &results->overview.mpi;
    const uint32_t shown = report_limit(&results->report, calls->pair_count, MOST_PAIRS);
    IN_TABLE(sheet, .name = "mpi_pairs", .title = "MPI pairs", .about = "point-to-point payload",
             .keys = 2) {
        for (uint32_t p = 0; p < shown; p++)
            IN_ROW(sheet) {
                const struct mpi_pair *pair = &calls->pairs[p];
                SCOPED_STRING to =
                    pair->to < 0 ? new_string("outside") : new_string("%d", pair->to);
                put_id(sheet, pair->from, .heading = "From rank");
                put_text(sheet, to, .heading = "To rank");
                put_value(sheet, marked(pair->messages, calls->size_trust), QUANTITY_COUNT,
                          .heading = "Messages");
                put_value(sheet, marked(pair->bytes, calls->size_trust), QUANTITY_BYTES,
                          .heading = "Bytes");
            }
        if (shown < calls->all_pairs)
            put_note(sheet, NULL, "The %u heaviest of %s; JSON and CSV have every one.", shown,
                     quantity_of(calls->all_pairs, "pair", "pairs").text);
    }
}

static bool has_mpi_below(const struct overview *overview, uint32_t path)
{
    return path < overview->mpi.below_count && overview->mpi.below[path].any &&
           overview->regions.paths[path].kind != REGION_MPI;
}

static void write_regions(struct sheet *sheet, const struct results *results)
{
    const struct overview *overview = &results->overview;
    const struct region_rows rows = region_rows_choose(results, UINT32_MAX);
    const uint32_t most = limit_of(sheet, results, rows.count, MOST_REGIONS);
    uint32_t count = 0;
    IN_TABLE(sheet, .name = "mpi_regions", .title = "MPI by region", .keys = 1,
             .about = "all calls below it, summed over ranks") {
        for (uint32_t i = 0; i < rows.count; i++)
            if (has_mpi_below(overview, rows.paths[i]) && count++ < most)
                IN_ROW(sheet) {
                    const struct mpi_below *below = &overview->mpi.below[rows.paths[i]];
                    put_text(sheet, rows.labels[i], .heading = "Region", .least = SITE_WIDTH);
                    put_seconds(sheet, below->time, .heading = "In MPI");
                    put_value(sheet, total_value(&below->sent), QUANTITY_BYTES, .heading = "Sent");
                    put_value(sheet, total_value(&below->received), QUANTITY_BYTES,
                              .heading = "Received");
                }
        if (count > most)
            put_note(sheet, NULL, "The first %u of %u regions; --all lists every one.", most,
                     count);
    }
}

static void write_tables(struct sheet *sheet, const struct results *results)
{
    const struct view_options *view = &results->report.view;
    if (!results->overview.mpi.processes || view->by)
        return;
    if (view->region || !shows_regions_only(results)) {
        write_times(sheet, results);
        write_bytes(sheet, results);
        write_sizes(sheet, results);
    }
    if (!shows_regions_only(results))
        write_pairs(sheet, results);
    write_regions(sheet, results);
}

const struct section mpi_section = {FORMAT_TABLE | FORMAT_HTML, .write = write_tables};

static void put_bytes(struct sheet *sheet, struct value sent, struct value received)
{
    put_value(sheet, sent, QUANTITY_BYTES, .name = "sent_bytes", .csv = "sent_bytes");
    put_value(sheet, received, QUANTITY_BYTES, .name = "received_bytes", .csv = "received_bytes");
}

void put_mpi_below(struct sheet *sheet, const struct mpi_below *below)
{
    put_bytes(sheet, total_value(&below->sent), total_value(&below->received));
}

static void write_histogram(struct sheet *sheet, const struct mpi_row *row)
{
    const struct value trust = total_value(&row->sent);
    IN_TABLE(sheet, .name = "sizes")
        for (uint32_t c = 0; c < row->size_count; c++) {
            const struct site_sizes *sizes = &row->sizes[c];
            if (sizes->sent_messages + sizes->received_messages == 0)
                continue;
            IN_ROW(sheet) {
                put_scope(sheet, "mpi_size");
                put_count(sheet, mpi_least_bytes(c), .name = "from_bytes", .csv = "from_bytes");
                put_value(sheet, marked(sizes->sent_messages, trust), QUANTITY_COUNT,
                          .name = "sent_messages", .csv = "sent_messages");
                put_value(sheet, marked(sizes->received_messages, trust), QUANTITY_COUNT,
                          .name = "received_messages", .csv = "received_messages");
                put_bytes(sheet, marked(sizes->sent_bytes, trust),
                          marked(sizes->received_bytes, trust));
                put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
            }
        }
}

static void put_whom(struct sheet *sheet, const struct mpi_row *row)
{
    static const char *const words[] = {
        [WHOM_RANKS] = "ranks", [WHOM_MANY] = "many", [WHOM_EACH_IN_TURN] = "each in turn"};
    SCOPED_STRING whom = mpi_row_whom(row, MPI_MOST_NAMED);
    put_text(sheet, whom, .csv = "waited_for");
    if (sheet->format != FORMAT_JSON)
        return;
    put_text(sheet, words[row->whom], .name = "waited_for");
    IN_LIST(sheet, .name = "late_ranks")
        for (uint32_t i = 0; i < row->culprit_count; i++)
            put_id(sheet, row->culprits[i]);
    put_flag(sheet, row->is_indirect, .name = "through_others");
}

static void put_site(struct sheet *sheet, const struct mpi_row *row, const char *lack)
{
    struct value transfer = whole_or_none(row->waiting);
    if (!isnan(transfer.number))
        transfer.number = fmax(row->time.sum.number - transfer.number, 0);
    put_text(sheet, row->call, .name = "call", .csv = "region");
    put_text(sheet, row->place, .name = "site", .csv = "site");
    put_scope(sheet, "mpi_site");
    put_text(sheet, row->function, .name = "function", .csv = "function");
    put_text(sheet, row->file, .name = "file", .csv = "file");
    put_id(sheet, row->line ? (int64_t)row->line : -1, .name = "line", .csv = "line");
    put_text(sheet, row->object, .name = "object");
    put_value(sheet, value_at_least((double)row->time.known, lack), QUANTITY_COUNT, .name = "ranks",
              .csv = "ranks");
    put_value(sheet, row->calls, QUANTITY_COUNT, .name = "calls");
    put_value(sheet, row->empty_polls, QUANTITY_COUNT, .name = "empty_polls");
    put_count(sheet, row->unfinished, .name = "unfinished");
    put_seconds(sheet, total_value(&row->time), .name = "time");
    put_spread(sheet, &row->time, NULL, lack);
    put_id(sheet, lack ? -1 : row->slowest, .name = "max_rank");
    put_seconds(sheet, row->waiting, .name = "wait_time", .csv = "wait_time");
    put_seconds(sheet, transfer, .name = "transfer_time", .csv = "transfer_time");
    put_whom(sheet, row);
    put_bytes(sheet, total_value(&row->sent), total_value(&row->received));
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
    write_histogram(sheet, row);
}

static void write_sites(struct sheet *sheet, const struct results *results)
{
    const struct mpi_calls *calls = &results->overview.mpi;
    IN_TABLE(sheet, .name = "mpi_sites")
        for (uint32_t i = 0; i < calls->count; i++)
            IN_ROW(sheet)
                put_site(sheet, &calls->rows[calls->order[i]],
                         results->overview.account.lacks.processes);
    if (sheet->outline && calls->all_pairs)
        put_peer_columns(sheet);
}

const struct section mpi_sites_section = {FORMAT_JSON | FORMAT_CSV, .write = write_sites};
