/* Where parallel time is lost: between the threads of a construct, and in MPI. */
#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/table/views.h"

enum { MOST_CONSTRUCTS = 20, MOST_RANKS = 16 };

static void put_share(struct grid *grid, double share)
{
    if (isfinite(share))
        grid_format(grid, "%.1f%%", 100 * share);
    else
        grid_put(grid, "n/a");
}

void view_constructs(const struct report *report, const struct overview *overview)
{
    const struct balance *balance = &overview->balance;
    if (!balance->count)
        return;
    struct grid grid = {.keys = 1};
    grid_text_column(&grid, "Construct", 22);
    grid_number_column(&grid, "", "Threads");
    grid_number_column(&grid, "Calls", "sum");
    grid_number_column(&grid, "Time", "min");
    grid_number_column(&grid, "Time", "mean");
    grid_number_column(&grid, "Time", "max");
    grid_number_column(&grid, "", "Imbalance");
    const uint32_t shown =
        report->all || balance->count < MOST_CONSTRUCTS ? balance->count : MOST_CONSTRUCTS;
    bool ragged = false;
    for (uint32_t i = 0; i < shown; i++) {
        const struct construct_balance *construct = &balance->constructs[i];
        grid_put(&grid, construct->name);
        grid_put(&grid,
                 quantity_count(construct->time.unknown ? NAN : (double)construct->threads).text);
        grid_put(&grid, quantity_count((double)construct->calls).text);
        view_spread_cells(&grid, &construct->time);
        put_share(&grid, balance_imbalance(construct));
        ragged |= construct->is_ragged;
    }
    grid_finish(&grid, report->out, report->width,
                "Parallel regions: a thread's time over all call paths");
    fputs("  Imbalance is (max - mean) / max within a process: what even work would save.\n",
          report->out);
    if (ragged)
        fputs("  It is n/a where the threads made different numbers of calls.\n", report->out);
    if (shown < balance->count)
        fprintf(report->out, "  The %u longest of %u constructs; --all lists every one.\n", shown,
                balance->count);
}

enum { WALL, COMPUTING, MPI, INIT_AND_FINALIZE, SHARE, FIGURES };

static void figures_of(const struct mpi_split *split, double figures[FIGURES])
{
    figures[WALL] = split->time;
    figures[COMPUTING] = split->computing;
    figures[MPI] = split->mpi;
    figures[INIT_AND_FINALIZE] = split->init_and_finalize;
    figures[SHARE] = split->mpi / (split->mpi + split->computing);
}

static void put_figures(struct grid *grid, const double figures[FIGURES])
{
    for (int f = 0; f < SHARE; f++)
        grid_put(grid, quantity_time(figures[f]).text);
    put_share(grid, figures[SHARE]);
}

static void put_spread(struct grid *grid, const struct total totals[FIGURES])
{
    static const char *const labels[] = {"min", "mean", "max"};
    for (size_t row = 0; row < COUNT_OF(labels); row++) {
        double figures[FIGURES];
        for (int f = 0; f < FIGURES; f++) {
            const struct total *total = &totals[f];
            const double spread[] = {total->min, total_sum(total) / (double)total->known,
                                     total->max};
            figures[f] = total->unknown ? NAN : spread[row];
        }
        grid_put(grid, labels[row]);
        put_figures(grid, figures);
    }
}

static int least_mpi_first(const void *left, const void *right, void *splits)
{
    const uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
    const struct mpi_split *a = (const struct mpi_split *)splits + i;
    const struct mpi_split *b = (const struct mpi_split *)splits + j;
    return a->mpi != b->mpi ? (a->mpi > b->mpi) - (a->mpi < b->mpi) : (i > j) - (i < j);
}

void view_ranks(const struct report *report, const struct overview *overview)
{
    const uint32_t count = overview->split_count;
    if (!count)
        return;
    const bool cut = !report->all && count > MOST_RANKS;
    uint32_t *order = new_array(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    if (cut)
        qsort_r(order, count, sizeof *order, least_mpi_first, overview->splits);

    struct grid grid = {.keys = 1};
    grid_number_column(&grid, "", "Rank");
    grid_number_column(&grid, "", "Wall time");
    grid_number_column(&grid, "", "Computing");
    grid_number_column(&grid, "", "MPI");
    grid_number_column(&grid, "of it Init", "and Finalize");
    grid_number_column(&grid, "MPI", "share");
    struct total totals[FIGURES] = {0};
    bool threaded = false;
    for (uint32_t i = 0; i < count; i++) {
        const struct mpi_split *split = &overview->splits[order[i]];
        double figures[FIGURES];
        figures_of(split, figures);
        for (int f = 0; f < FIGURES; f++)
            total_add(&totals[f], figures[f]);
        threaded |= split->threads > 1;
        if (cut && i >= MOST_RANKS / 4 && i < count - MOST_RANKS / 4)
            continue;
        grid_format(&grid, "%s%d", split->rank < 0 ? "pid " : "",
                    split->rank < 0 ? split->pid : split->rank);
        put_figures(&grid, figures);
    }
    if (count > 1)
        put_spread(&grid, totals);
    grid_finish(&grid, report->out, report->width, "Ranks: computing and MPI");
    if (threaded)
        fputs("  Where several threads call MPI, the one with the most MPI time counts.\n",
              report->out);
    if (cut)
        fprintf(report->out,
                "  The %d with least and most MPI time of %s; --all lists every one.\n",
                MOST_RANKS / 2, quantity_of(count, "rank", "ranks").text);
    free(order);
}
