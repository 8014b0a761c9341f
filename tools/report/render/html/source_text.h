/* The text of a source file, if it can be taken for the one that was compiled. */
#pragma once

#include "tools/report/reduce/profile.h"

struct source_text {
    const char *problem; /* why there are no lines, with the remedy if there is one */
    char **lines;        /* without their ends; the first is line 1 */
    uint32_t line_count;
};

/* The file of that line, as the line's library was built from it. Call it within OWNED_BY. */
struct source_text source_text_read(const struct profile *profile, const struct sampled_line *line);

/* Whether they are lines of one file, in one library. */
bool lines_share_source(const struct profile *profile, const struct sampled_line *a,
                        const struct sampled_line *b);

/* Two steps of that. The first cuts `text` into lines. The second gives null unless the function
 * is missing from line `number`, and sets `is_confirmed` if it is there. */
void source_text_split(struct source_text *source, char *text);
const char *source_heading_problem(const struct source_text *source, const char *function,
                                   uint32_t number, bool *is_confirmed);
