/* Which processes of a run every format gets, and with which groups. Start with {0}. */
#pragma once

#include "tools/report/read/process.h"

struct rank_ranges {
    struct rank_range {
        int32_t first, last;
    } * items;
    uint32_t count;
};

struct choice {
    struct rank_ranges ranks; /* as typed, so in any order; none means all */
    const char *hosts;        /* patterns, or null */
    struct text_list groups;  /* as in a process; they replace the recorded ones */
};

/* These two say on stderr what is wrong with a list. */
bool choice_add_ranks(struct choice *choice, const char *list);
bool choice_add_groups(struct choice *choice, const char *list);

bool choice_narrows(const struct choice *choice);

/* A new string such as "ranks 0,4-7 on hosts n*"; null unless it narrows. */
char *choice_text(const struct choice *choice);

/* Whether it is chosen; then it gets the choice's groups. On any thread. */
bool choice_admit(const struct choice *choice, struct process *process);

/* `patterns` is comma-separated. Each is the whole name, or a shell pattern for it; case is
 * ignored.
 */
bool pattern_matches(const char *patterns, const char *name);

/* A new string of the first of the patterns that matches none of the names, or null. */
char *pattern_unmatched(const char *patterns, struct text_list names);
