/* What the user asks to be shown, and of which run. */
#pragma once

#include <stdio.h>

#include "tools/report/read/catalog.h"
#include "tools/report/read/ceilings.h"

/* How the table shows regions. {0} is the tree in order of first entry. */
enum view_unit { BY_NOTHING, BY_THREAD, BY_RANK, BY_HOST };

struct view_options {
    bool flat;
    enum view_unit by;
    const char *sort;   /* "name", or a measure */
    const char *region; /* a pattern */
    uint32_t top;
};

/* How much of the profiles a format needs. */
enum profile_detail {
    PROFILE_WHOLE,
    /* Enough for self times. Callers are named by their symbols alone, so one may be a second
     * function of the same name, and has no inlined frames. */
    PROFILE_LEAVES,
    PROFILE_UNREAD,
};

struct report {
    FILE *out;
    struct catalog *catalog;
    const struct catalog_run *run;
    struct run_set runs;    /* for CSV and the list, in place of `run`; may be empty */
    struct text_list paths; /* as the user named them */
    uint32_t width;         /* of a table's lines; at least 80 */
    bool all;               /* a table leaves nothing out */
    struct view_options view;
    enum profile_detail detail;
    process_visitor *visit; /* may be null; with the context, it sees what overview_read() does */
    void *visit_context;
    const struct ceilings *ceilings; /* of --ceilings, or null */
};

/* How many of `count` rows to show. */
static inline uint32_t report_limit(const struct report *report, uint32_t count, uint32_t most)
{
    return report->all || count < most ? count : most;
}
