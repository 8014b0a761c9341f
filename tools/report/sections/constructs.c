/* OpenMP's constructs: their work and their waiting, in sum and for each thread. */

#include <string.h>

#include "tools/report/sections/sections.h"

enum { MOST_CONSTRUCTS = 20 };

static const char *const WAIT_HEADINGS[WAIT_KINDS] = {"At end",   "Barrier", "Taskwait",
                                                      "Critical", "Lock",    "Ordered"};

/* People get a column only for a kind that some construct has waited in. */
static void put_waits(struct sheet *sheet, const struct value waits[WAIT_KINDS],
                      const struct construct_list *all)
{
    IN_GROUP(sheet, .name = "waits")
        for (int kind = 0; kind < WAIT_KINDS; kind++)
            put_seconds(sheet, waits[kind], .name = WAIT_NAMES[kind],
                        .heading = all && all->has_waited[kind] ? WAIT_HEADINGS[kind] : NULL);
}

void put_thread_teams(struct sheet *sheet, const struct thread_teams *teams)
{
    if (sheet->format != FORMAT_JSON || !teams->count)
        return;
    IN_GROUP(sheet, .name = "openmp") {
        put_seconds(sheet, teams->idle, .name = "idle_time");
        put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
        IN_TABLE(sheet, .name = "parallel_regions")
            for (const struct membership *member = teams->items;
                 member && member < teams->items + teams->count; member++)
                IN_ROW(sheet) {
                    put_text(sheet, member->name, .name = "name");
                    put_seconds(sheet, member->work, .name = "work_time");
                    put_seconds(sheet, member->waiting, .name = "wait_time");
                    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
                    put_waits(sheet, member->waits, NULL);
                }
    }
}

static void put_shares(struct sheet *sheet, const struct construct_list *all,
                       const struct construct_sums *construct)
{
    put_seconds(sheet, construct_work(construct), .name = "work_time", .heading = "Work");
    put_seconds(sheet, construct->waiting, .name = "wait_time", .heading = "Waiting");
    put_value(sheet, construct_imbalance(construct), QUANTITY_SHARE, .name = "imbalance",
              .heading = "Imbalance");
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
    put_waits(sheet, construct->waits, all);
}

static void note_serial_part(struct sheet *sheet, const struct results *results)
{
    const struct efficiency *run = &results->overview.efficiencies.run;
    if (run->idle.number >= 0)
        put_note(sheet, NULL, "Serial part: %s efficient, as the workers were idle for %s.",
                 quantity_text(run->factors[EFFICIENCY_OPENMP_SERIAL], QUANTITY_SHARE).text,
                 quantity_text(run->idle, QUANTITY_SECONDS).text);
}

static struct value count_of_threads(const struct construct_sums *construct)
{
    if (construct->time.unknown && !construct->loss)
        return VALUE_UNKNOWN;
    return value_at_least((double)construct->threads,
                          construct->time.unknown ? construct->loss : NULL);
}

static void write_sums(struct sheet *sheet, const struct results *results)
{
    const struct construct_list *all = &results->overview.constructs;
    const uint32_t shown = sheet->format == FORMAT_JSON
                               ? all->count
                               : report_limit(&results->report, all->count, MOST_CONSTRUCTS);
    IN_TABLE(sheet, .name = "parallel_regions", .title = "Parallel regions",
             .about = "over all call paths", .keys = 1) {
        for (const struct construct_sums *construct = all->items;
             construct && construct < all->items + shown; construct++)
            IN_ROW(sheet) {
                put_text(sheet, construct->name, .name = "name", .heading = "Construct",
                         .least = 22);
                put_value(sheet, count_of_threads(construct), QUANTITY_COUNT, .name = "threads",
                          .heading = "Threads");
                put_value(sheet, value_at_least((double)construct->calls, construct->loss),
                          QUANTITY_COUNT, .name = "calls", .heading = "Calls", .detail = "sum");
                if (sheet->format == FORMAT_JSON)
                    put_spread(sheet, &construct->time, "Time", NULL);
                put_seconds(sheet, total_known_max(&construct->whole), .name = "time",
                            .heading = "Time", .detail = "max");
                put_shares(sheet, all, construct);
            }
        if (shown)
            put_note(sheet, NULL,
                     "Work and waiting are sums over threads; imbalance is the waiting's share.");
        note_serial_part(sheet, results);
        if (shown < all->count)
            put_note(sheet, NULL, "The %u longest of %u constructs; --all lists every one.", shown,
                     all->count);
    }
}

static int by_construct(const void *left, const void *right, void *rows)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct member_row *all = rows;
    const int order = strcmp(all[a].membership.name, all[b].membership.name);
    return order ? order : ORDER(a, b);
}

static void write_members(struct sheet *sheet, const struct results *results)
{
    const struct construct_list *all = &results->overview.constructs;
    SCOPED uint32_t *order = sorted_positions(all->row_count, by_construct, all->rows);
    const char *previous = NULL;
    IN_TABLE(sheet, .title = "Work and waiting in parallel regions", .keys = 2) {
        for (uint32_t i = 0; i < all->row_count; i++)
            IN_ROW(sheet) {
                const struct member_row *row = &all->rows[order[i]];
                const struct membership *member = &row->membership;
                SCOPED_STRING label =
                    row->threads > 1
                        ? new_string("sum of %u", row->threads)
                        : thread_label(row->thread, results->overview.all.processes > 1);
                put_text(sheet, member->name == previous ? NULL : member->name,
                         .heading = "Construct", .least = 22);
                put_text(sheet, label, .heading = "Thread", .least = 20);
                put_seconds(sheet, member->work, .heading = "Work");
                put_seconds(sheet, member->waiting, .heading = "Waiting");
                put_waits(sheet, member->waits, all);
                previous = member->name;
            }
        note_serial_part(sheet, results);
        if (all->rows_left_out)
            put_note(sheet, NULL, "%s left out; --all lists every one.",
                     quantity_of(all->rows_left_out, "row is", "rows are").text);
    }
}

static void write_constructs(struct sheet *sheet, const struct results *results)
{
    if (!shows_regions_only(results))
        write_sums(sheet, results);
    else if (sheet->format != FORMAT_JSON && results->overview.constructs.row_count)
        write_members(sheet, results);
}

const struct section constructs_section = {FORMAT_TABLE | FORMAT_HTML | FORMAT_JSON,
                                           .write = write_constructs};
