/* Two runs, or two series of runs, side by side, and whether the new one is worse. */
#pragma once

#include <stdio.h>

#include "tools/report/diff/functions.h"
#include "tools/report/diff/series.h"

enum diff_verdict { VERDICT_PASSED, VERDICT_REGRESSION, VERDICT_TROUBLE }; /* the exit statuses */

struct diff_question {
    const char *measure;
    const char *region; /* a pattern; null to judge the run as a whole */
    double limit;       /* in percent; NAN for none */
    enum { WORSE_AS_USUAL, WORSE_HIGHER, WORSE_LOWER } worse;
};

struct diff_row {
    struct measure measure;
    const struct call_path *paths[SIDES]; /* null for the whole run, or where it is absent */
    const struct figure *figures[SIDES];  /* null where it is absent */
    struct value values[SIDES];           /* medians */
    double change;            /* in percent; NAN if a value is unknown, and infinite from 0 */
    struct interval interval; /* of the change; NAN with one run a side */
    enum {
        TURNS_NONE,     /* nothing shows that they changed */
        TURNS_COUNTED,  /* the figures are the time in which some thread was in the region */
        TURNS_POSSIBLE, /* that is `covered` */
    } turns;
    double covered[SIDES],
        around[SIDES]; /* `around` is the enclosing region's time, or the run's */
    bool lower_is_worse, over_limit, undecided;
};

struct diff {
    struct results sides[SIDES]; /* of one run each */
    struct series series[SIDES];
    struct diff_question question;
    struct diff_row chosen;            /* the question's measure, for the whole run */
    struct diff_row *totals, *regions; /* regions by the size of their change */
    uint32_t total_count, region_count;
    struct function_changes functions; /* no part of the verdict */
    enum diff_verdict verdict;
    char *explanation;    /* of the verdict; null if no limit was set */
    bool undecided;       /* the trouble is noise */
    uint32_t runs_needed; /* a side, to decide; or 0 */
};

/* Whether the question's measure is socket-wide. Regions have those by name, not by call path. */
bool diff_asks_about_sockets(const struct diff *diff);

/* Fills in what follows `question`. Says on stderr if the runs lack its measure or its region. */
bool diff_compare(struct diff *diff);

/* The part of that which gives the verdict. */
void diff_judge(struct diff *diff);

/* The id of a run that is on both sides, or null. */
const char *diff_shared_run(const struct diff *diff);

/* A new string such as "-1.2% to +3.4%", or null. */
char *diff_row_interval(const struct diff_row *row);

/* A new string such as "step/halo", as the new run names it if it can. */
char *diff_row_path(const struct diff *diff, const struct diff_row *row);

/* "came", "went" or "both". */
const char *diff_row_presence(const struct diff_row *row);

void diff_print_table(const struct diff *diff, FILE *out, bool all);
void diff_print_json(const struct diff *diff, FILE *out);

/* A new array that gives each path of `old` its path in `new`, or NO_PATH. */
uint32_t *diff_match(const struct call_tree *old, const struct call_tree *new);
