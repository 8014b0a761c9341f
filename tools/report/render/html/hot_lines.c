/* The hottest lines among their neighbours, file by file. */
#include <string.h>

#include "tools/lib/display.h"
#include "tools/report/render/html/charts.h"
#include "tools/report/render/html/source_text.h"
#include "tools/report/render/render.h"
#include "tools/report/sections/profile_tables.h"

enum { HOT_LINES = 12, HOT_LINES_WITH_ALL = 200, CONTEXT = 3, MOST_COLUMNS = 200, TAB = 8 };

static void put_code(struct json *json, const char *line)
{
    char spaced[MOST_COLUMNS + TAB + 4];
    size_t length = 0;
    /* A character of UTF-8 is not cut in two. */
    for (; *line && length < MOST_COLUMNS + ((*line & 0xc0) == 0x80 ? 3 : 0); line++)
        do
            spaced[length++] = (char)(*line == '\t' ? ' ' : *line);
        while (*line == '\t' && length % TAB);
    SCOPED_STRING cut = new_string("%.*s%s", (int)length, spaced, *line ? "..." : "");
    SCOPED_STRING escaped = display_escaped(cut, "");
    json_put_text(json, "code", escaped);
}

/* A line can be in several functions, as in the instances of a template. */
static void put_line(struct json *json, const struct profile *profile,
                     const struct sampled_line *file, uint32_t number, const char *code)
{
    struct cost cost = {0};
    const char *function = NULL;
    for (uint32_t i = 0; i < profile->line_count; i++) {
        const struct sampled_line *line = &profile->lines[profile->line_order[i]];
        if (line->line == number && lines_share_source(profile, line, file)) {
            cost_add(&cost, line->self);
            function = function ? function : profile->functions[line->function].label;
        }
    }
    json_put_integer(json, "number", number);
    put_code(json, code);
    if (!cost.samples)
        return;
    page_put_text(json, "within", function);
    page_put_value(json, "time", cost_in_run(profile, cost));
    page_put_value(json, "share", cost_share(profile, cost));
}

static const struct sampled_line *ranked_line(const struct profile *profile, uint32_t rank)
{
    return &profile->lines[profile->line_order[rank]];
}

static void put_file(struct json *json, const struct profile *profile,
                     const struct sampled_line *first, uint32_t hot_count)
{
    const struct source_text source = source_text_read(profile, first);
    bool *is_shown = new_array((size_t)source.line_count + 1, sizeof *is_shown);
    for (uint32_t i = 0; i < hot_count; i++) {
        const struct sampled_line *line = ranked_line(profile, i);
        if (lines_share_source(profile, line, first))
            for (uint32_t n = line->line > CONTEXT ? line->line - CONTEXT : 1;
                 n <= source.line_count && n <= line->line + CONTEXT; n++)
                is_shown[n] = true;
    }
    page_put_text(json, "path", first->file);
    page_put_text(json, "problem", source.problem);
    IN_ARRAY(json, "lines")
        for (uint32_t n = 1; n <= source.line_count; n++)
            if (is_shown[n])
                IN_OBJECT(json, NULL)
                    put_line(json, profile, first, n, source.lines[n - 1]);
}

void html_hot_lines(struct json *json, const struct results *results)
{
    const struct profile *profile = &results->overview.profile;
    const uint32_t most = results->report.all ? HOT_LINES_WITH_ALL : HOT_LINES;
    uint32_t count = 0;
    while (shows_profile(results) && count < most && count < profile->line_count &&
           is_worth_a_row(results, ranked_line(profile, count)->self, NOTABLE_SHARE))
        count++;
    for (uint32_t i = 0; i < count; i++) {
        const struct sampled_line *line = ranked_line(profile, i);
        uint32_t first = 0;
        while (!lines_share_source(profile, ranked_line(profile, first), line))
            first++;
        if (first < i)
            continue;
        SCOPED void *owner = new_owner();
        OWNED_BY(owner)
            IN_OBJECT(json, NULL)
                put_file(json, profile, line, count);
    }
}
