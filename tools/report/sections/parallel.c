/* Where parallel time is lost: between the threads of a construct, and in MPI. */

#include "tools/report/sections/sections.h"

enum { MOST_CONSTRUCTS = 20, MOST_RANKS = 16 };

static void write_constructs(struct sheet *sheet, const struct results *results)
{
    const struct balance *balance = &results->overview.balance;
    const uint32_t shown = sheet->format == FORMAT_JSON
                               ? balance->count
                               : report_limit(&results->report, balance->count, MOST_CONSTRUCTS);
    if (shows_regions_only(results))
        return;
    bool ragged = false;
    IN_TABLE(sheet, .name = "parallel_regions", .title = "Parallel regions",
             .about = "a thread's time over all call paths", .keys = 1) {
        for (uint32_t i = 0; i < shown; i++)
            IN_ROW(sheet) {
                const struct construct_balance *construct = &balance->constructs[i];
                put_text(sheet, construct->name, .name = "name", .heading = "Construct",
                         .least = 22);
                put_count(sheet, construct->time.unknown ? NAN : (double)construct->threads,
                          .name = "threads", .heading = "Threads");
                put_value(sheet, value_at_least((double)construct->calls, construct->loss),
                          QUANTITY_COUNT, .name = "calls", .heading = "Calls", .detail = "sum");
                put_spread(sheet, &construct->time, "Time");
                put_value(sheet, value_of(balance_imbalance(construct)), QUANTITY_SHARE,
                          .name = "imbalance", .heading = "Imbalance");
                put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
                ragged |= construct->is_ragged;
            }
        if (shown)
            put_note(
                sheet, NULL,
                "Imbalance is (max - mean) / max within a process: what even work would save.");
        if (ragged)
            put_note(sheet, NULL, "It is n/a where the threads made different numbers of calls.");
        if (shown < balance->count)
            put_note(sheet, NULL, "The %u longest of %u constructs; --all lists every one.", shown,
                     balance->count);
    }
}

const struct section constructs_section = {FORMAT_TABLE | FORMAT_HTML | FORMAT_JSON,
                                           .write = write_constructs};

enum { WALL, COMPUTING, MPI, INIT_AND_FINALIZE, SHARE, FIGURES };

static void write_rank(struct sheet *sheet, const char *label, const struct value figures[FIGURES])
{
    IN_ROW(sheet) {
        put_text(sheet, label, .heading = "Rank");
        put_seconds(sheet, figures[WALL], .heading = "Wall time");
        put_seconds(sheet, figures[COMPUTING], .heading = "Computing");
        put_seconds(sheet, figures[MPI], .heading = "MPI");
        put_seconds(sheet, figures[INIT_AND_FINALIZE], .heading = "of it Init",
                    .detail = "and Finalize");
        put_value(sheet, figures[SHARE], QUANTITY_SHARE, .heading = "MPI", .detail = "share");
    }
}

static void write_spread(struct sheet *sheet, const char *label, const struct total totals[FIGURES],
                         struct value (*statistic)(const struct total *total))
{
    struct value figures[FIGURES];
    for (int f = 0; f < FIGURES; f++)
        figures[f] = statistic(&totals[f]);
    write_rank(sheet, label, figures);
}

static int least_mpi_first(const void *left, const void *right, void *splits)
{
    const struct mpi_split *all = splits;
    return ORDER(all[*(const uint32_t *)left].mpi.number, all[*(const uint32_t *)right].mpi.number);
}

static void write_ranks(struct sheet *sheet, const struct results *results)
{
    const struct overview *overview = &results->overview;
    const uint32_t count = overview->split_count;
    if (shows_regions_only(results))
        return;
    const bool cut = !results->report.all && count > MOST_RANKS;
    uint32_t *order = sorted_positions(count, least_mpi_first, overview->splits);
    struct total totals[FIGURES] = {0};
    bool threaded = false;
    IN_TABLE(sheet, .name = "ranks", .title = "Ranks", .about = "computing and MPI", .keys = 1) {
        for (uint32_t i = 0; i < count; i++) {
            const struct mpi_split *split = &overview->splits[cut ? order[i] : i];
            const struct value figures[FIGURES] = {
                split->time, split->computing, split->mpi, split->init_and_finalize,
                value_of(value_whole(split->mpi) / value_whole(split->time))};
            for (int f = 0; f < FIGURES; f++)
                total_add_value(&totals[f], figures[f]);
            threaded |= split->threads > 1;
            SCOPED_STRING label =
                split->rank < 0 ? new_string("pid %d", split->pid) : new_string("%d", split->rank);
            if (!cut || i < MOST_RANKS / 4 || i >= count - MOST_RANKS / 4)
                write_rank(sheet, label, figures);
        }
        if (count > 1) {
            write_spread(sheet, "min", totals, total_known_min);
            write_spread(sheet, "mean", totals, total_known_mean);
            write_spread(sheet, "max", totals, total_known_max);
        }
        if (threaded)
            put_note(sheet, NULL,
                     "Where several threads call MPI, the one with the most MPI time counts.");
        if (cut)
            put_note(sheet, NULL,
                     "The %d with least and most MPI time of %s; --all lists every one.",
                     MOST_RANKS / 2, quantity_of(count, "rank", "ranks").text);
    }
}

const struct section ranks_section = {FORMAT_TABLE | FORMAT_HTML, .write = write_ranks};
