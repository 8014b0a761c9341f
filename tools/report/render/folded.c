/* The profile as folded stacks: a line for each, with its microseconds of CPU time. */
#include <string.h>

#include "tools/lib/display.h"
#include "tools/report/render/formats.h"

/* A semicolon would end the frame, and only a region may begin with a bracket. */
static char *frame_text(const struct profile *profile, const struct stack_node *node)
{
    SCOPED_STRING whole = profile_frame_name(profile, node);
    SCOPED_STRING name = display_escaped(whole, "");
    for (char *semicolon = name; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ':';
    return new_string("%s%s", !node->region && strchr("[ ", *name) ? "_" : "", name);
}

static void write_folded(const struct results *results)
{
    const struct profile *profile = &results->overview.profile;
    FILE *out = results->report.out;
    if (!profile_can_be_exported(results))
        return;
    SCOPED char **texts = new_array(profile->node_count, sizeof *texts);
    SCOPED uint32_t *path = new_array(profile->node_count, sizeof *path);
    /* Rounding the running sum keeps the lines' total exact. */
    double sum = 0, written = 0;
    for (uint32_t n = 1; n < profile->node_count; n++) {
        texts[n] = give_to(texts, frame_text(profile, &profile->nodes[n]));
        sum += node_is_exported(profile, n) ? 1e6 * profile->nodes[n].self.time : 0;
        if (round(sum) <= written)
            continue;
        uint32_t depth = 0;
        for (uint32_t above = n; above; above = profile->nodes[above].parent)
            path[depth++] = above;
        while (depth--)
            fprintf(out, "%s%c", texts[path[depth]], depth ? ';' : ' ');
        fprintf(out, "%.0f\n", round(sum) - written);
        written = round(sum);
    }
}

uint32_t report_folded(const struct report *report)
{
    return report_with(report, write_folded, FORMAT_CSV);
}
