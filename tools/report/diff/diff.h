/* Two runs side by side, and whether the new one is worse. */
#pragma once

#include "tools/report/measure.h"
#include "tools/report/node/node.h"

enum { OLD, NEW, SIDES };

enum diff_verdict { VERDICT_PASSED, VERDICT_REGRESSION, VERDICT_TROUBLE }; /* the exit statuses */

struct diff_question {
    const char *measure;
    const char *region; /* a pattern; null to judge the run as a whole */
    double limit;       /* in percent; NAN for none */
    enum { WORSE_AS_USUAL, WORSE_HIGHER, WORSE_LOWER } worse;
};

struct diff_row {
    struct measure measure;
    const struct region_node *nodes[SIDES]; /* null for the whole run, or where it is absent */
    struct count values[SIDES];
    double change; /* in percent; NAN if a value is unknown, and infinite from 0 */
    bool socket_wide, lower_is_worse, over_limit;
};

struct diff {
    const struct catalog_run *runs[SIDES];
    struct overview overviews[SIDES];
    struct node_results sockets[SIDES];
    struct diff_question question;
    struct diff_row chosen;            /* the question's measure, for the whole run */
    struct diff_row *totals, *regions; /* regions by the size of their change */
    uint32_t total_count, region_count;
    enum diff_verdict verdict;
    char *explanation; /* of the verdict; null if no limit was set */
};

/* Whether the question's measure is socket-wide. Regions have those by name, not by call path. */
bool diff_asks_about_sockets(const struct diff *diff);

/* Fills in what follows `question`. Says on stderr if the runs lack its measure or its region. */
bool diff_compare(struct diff *diff);
void diff_free(struct diff *diff);

/* A new string such as "step/halo", as the new run names it if it can. */
char *diff_row_path(const struct diff *diff, const struct diff_row *row);

/* "came", "went" or "both". */
const char *diff_row_presence(const struct diff_row *row);

void diff_print_table(const struct diff *diff, FILE *out, bool all);
void diff_print_json(const struct diff *diff, FILE *out);

/* `perfrt diff`; returns the exit status. */