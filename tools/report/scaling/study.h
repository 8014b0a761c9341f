/* A scaling study: runs reduced to a few numbers each, their repeats joined into rows, and the rows
 * into groups that have a baseline. Times are seconds of wall time, as the mean over a run's CPUs,
 * so that a run's parts add up to its time. */
#pragma once

#include "tools/lib/strings.h"
#include "tools/report/findings/findings.h"
#include "tools/report/sections/sheet.h"

enum figure {
    FIGURE_TIME = EFFICIENCY_FACTORS, /* the factors come first */
    FIGURE_RANK_MEMORY,
    FIGURE_MEMORY,
    FIGURE_ENERGY,
    FIGURE_CPU_WAITING, /* a share of the CPUs' time */
    FIGURES
};

/* Regions divide a run's time in one way, and all other kinds together in another. */
enum piece_kind {
    PIECE_REGION,
    PIECE_FUNCTION,
    PIECE_MPI,
    PIECE_WAITING,
    PIECE_IDLE,          /* all of the workers' */
    PIECE_IDLE_LEFT,     /* what the functions leave of that */
    PIECE_START_AND_END, /* likewise these two */
    PIECE_START_AND_END_LEFT,
};

struct piece {
    uint32_t id;          /* in the study's `pieces`, whose scope is the kind */
    float time, variance; /* the latter from sampling */
};

struct study_run {
    const struct catalog_run *run;
    const char *name; /* null if the user gave none */
    char *flaw;       /* a sentence on why it is left out, or null */
    uint32_t ranks, threads, hosts;
    uint64_t cpus;
    struct strings command, programs; /* of its busiest process; the names of all */
    char *settings;
    bool has_profile, shares_cpus, guesses_threads;
    struct value figures[FIGURES];
    struct value split[RANK_PARTS];
    struct piece *pieces;
    uint32_t piece_count;
};

struct study_row {
    const struct study_run **runs; /* the fastest first */
    uint32_t count, group;
    char *label;
    const char *series;            /* its name, if that makes a group */
    char *load;                    /* such as "n/CPU=10", if that does */
    struct value figures[FIGURES]; /* medians */
    struct value speedup, efficiency;
    double ideal; /* speed-up */
};

struct cause {
    const char *name;
    enum piece_kind kind;
    double at_baseline, time, excess;
};

struct causes {
    struct cause *items; /* the largest excess first */
    uint32_t count;
};

struct study_group {
    const char *label; /* such as "size=32"; may be empty */
    struct study_row *baseline;
    const struct study_row *largest; /* null if no row can be set against the baseline */
    double excess;                   /* of its time over the ideal */
    struct causes code, regions;
    char *sentence;
};

struct study {
    bool is_weak, is_same_work;
    struct keyset tags, pieces, texts; /* a tag's value is a tag_role */
    struct study_run *runs;
    struct study_row *rows; /* fewest CPUs first */
    struct study_group *groups;
    uint32_t run_count, row_count, group_count;
    struct keyset warnings;
};

enum tag_role { TAG_GROUPS, TAG_REPEATS_LAYOUT, TAG_VARIES };

static inline double run_cpus(const struct study_run *run)
{
    return (double)run->cpus;
}

/* A row's median lies between these two of its runs, which may be the same. */
static inline const struct study_run *row_middle(const struct study_row *row, bool upper)
{
    return row->runs[(row->count - !upper) / 2];
}

static inline bool row_lacked_cpus(const struct study_row *row)
{
    return row->figures[FIGURE_CPU_WAITING].number > EFFICIENCY_NOTABLE_WAITING ||
           row_middle(row, true)->shares_cpus;
}

static inline bool row_guesses_threads(const struct study_row *row)
{
    for (uint32_t i = 0; i < row->count; i++)
        if (row->runs[i]->guesses_threads)
            return true;
    return false;
}

/* Adds a run, and keeps nothing else of it. */
void study_read(struct study *study, struct catalog *catalog, const struct catalog_run *run);

/* Part of that: fills `split` and `pieces`. */
void pieces_find(struct study *study, struct study_run *run, const struct overview *overview);

/* Makes the rows and groups. `group_by` is a list of tags, or null. These two say on stderr why
 * they return false. */
bool study_arrange(struct study *study, const char *group_by);
bool study_compare(struct study *study);

/* Gives each group its causes and its sentence. */
void study_explain(struct study *study);

/* New strings: "2 ranks x 4 threads", and for people "MPI_Recv at halo grid.c:42". */
char *layout_text(const struct study_run *run);
char *cause_text(const struct cause *cause);

/* As the runs in the middle have it. */
struct value row_split(const struct study_row *row, enum rank_part part);

const char *study_kind_text(const struct study *study);
void study_write(struct sheet *sheet, const struct study *study);
void study_write_page(FILE *out, const struct study *study);
