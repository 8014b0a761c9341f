/* Each rank's time, in MPI and outside it. */

#include "tools/report/sections/sections.h"

enum { MOST_RANKS = 16 };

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
            const struct value share = {value_whole(split->mpi) / value_whole(split->time),
                                        .estimated = split->mpi.estimated};
            const struct value figures[FIGURES] = {split->time, split->computing, split->mpi,
                                                   split->init_and_finalize, share};
            for (int f = 0; f < FIGURES; f++)
                total_add_value(&totals[f], figures[f]);
            threaded |= split->threads > 1;
            SCOPED_STRING label =
                split->rank < 0 ? new_string("pid %d", split->pid) : new_string("%d", split->rank);
            if (!cut || i < MOST_RANKS / 4 || i >= count - MOST_RANKS / 4)
                write_rank(sheet, label, figures);
        }
        for (int f = 0; f < FIGURES; f++)
            totals[f] = total_lacking(totals[f], overview->account.lacks.processes);
        if (count > 1) {
            write_spread(sheet, "min", totals, total_known_min);
            write_spread(sheet, "mean", totals, total_known_mean);
            write_spread(sheet, "max", totals, total_known_max);
        }
        if (threaded)
            put_note(sheet, NULL,
                     "Of a team, the thread with most MPI time counts, and other threads while the "
                     "rank waits for them.");
        if (cut)
            put_note(sheet, NULL,
                     "The %d with least and most MPI time of %s; --all lists every one.",
                     MOST_RANKS / 2, quantity_of(count, "rank", "ranks").text);
    }
}

const struct section ranks_section = {FORMAT_TABLE | FORMAT_HTML, .write = write_ranks};
