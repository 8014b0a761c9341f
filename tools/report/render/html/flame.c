/* The profile's tree of regions and functions, cut down to its widest nodes. */
#include <string.h>

#include "tools/report/render/html/charts.h"
#include "tools/report/render/render.h"
#include "tools/report/sections/profile_tables.h"

enum { MOST_NODES = 10000, MOST_NAME_BYTES = 1000000, MERGED_FRAME = -1 };

struct flame {
    const struct profile *profile;
    struct keyset frames; /* one for each function or region; `value` is a node that has it */
    uint32_t *frame_of;   /* by node, plus 1; 0 if it is merged away */
};

/* A caller is never narrower than its callee, and has the lower position. */
static int widest_first(const void *left, const void *right, void *nodes)
{
    const struct stack_node *all = nodes;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return all[a].total.time != all[b].total.time ? ORDER(all[b].total.time, all[a].total.time)
                                                  : ORDER(a, b);
}

static size_t name_bytes(const struct profile *profile, const struct stack_node *node)
{
    if (node->region)
        return strlen(node->region);
    const struct sampled_function *function = &profile->functions[node->function];
    return strlen(function->label) + strlen(function->full_name) +
           (function->file ? strlen(function->file) : 0);
}

static void choose_nodes(struct flame *flame, const struct report *report)
{
    const struct profile *profile = flame->profile;
    SCOPED uint32_t *order = sorted_positions(profile->node_count, widest_first, profile->nodes);
    const uint32_t most = report_limit(report, profile->node_count, MOST_NODES);
    size_t bytes = 0;
    for (uint32_t i = 1; i < most && (report->all || bytes < MOST_NAME_BYTES); i++) {
        const struct stack_node *node = &profile->nodes[order[i]];
        if (!(node->total.time > 0))
            break;
        struct key *key =
            keyset_add(&flame->frames, (uint64_t)node->region_kind << 32 | node->function,
                       node->region ? node->region : "");
        if (key->uses == 1) {
            key->value = order[i];
            bytes += name_bytes(profile, node);
        }
        flame->frame_of[order[i]] = key->id + 1;
    }
}

static void put_frame(struct json *json, const struct profile *profile,
                      const struct stack_node *node)
{
    SCOPED_STRING name = profile_frame_name(profile, node);
    page_put_text(json, "name", name);
    if (node->region) {
        json_put_text(json, "kind", "region");
        return;
    }
    const struct sampled_function *function = &profile->functions[node->function];
    json_put_text(json, "kind", function_is_code(function) ? "code" : "stand-in");
    if (!function_is_code(function))
        return;
    page_put_text(json, "library", function_library(profile, function)->name);
    if (strcmp(function->full_name, name) != 0)
        page_put_text(json, "fullName", function->full_name);
    if (function->file)
        page_put_text(json, "file", function->file);
    if (function->line)
        json_put_integer(json, "line", function->line);
}

static void put_node(struct json *json, uint32_t parent, int64_t frame, struct cost self)
{
    IN_ARRAY(json, NULL) {
        json_put_integer(json, NULL, parent);
        json_put_integer(json, NULL, frame);
        json_put_number(json, NULL, self.time);
        json_put_integer(json, NULL, (int64_t)self.samples);
    }
}

/* Only self times are written, so whatever the page makes of them adds up. */
static void put_nodes(struct json *json, const struct flame *flame)
{
    const struct profile *profile = flame->profile;
    SCOPED uint32_t *row_of = new_array(profile->node_count, sizeof *row_of);
    for (uint32_t n = 0, rows = 0; n < profile->node_count; n++) {
        if (n && !flame->frame_of[n])
            continue;
        const struct stack_node *node = &profile->nodes[n];
        if (n) {
            put_node(json, row_of[node->parent], flame->frame_of[n] - 1, node->self);
            row_of[n] = ++rows;
        }
        struct cost merged = {0};
        for (uint32_t child = node->first_child; child; child = profile->nodes[child].next_sibling)
            if (!flame->frame_of[child])
                cost_add(&merged, profile->nodes[child].total);
        if (merged.time > 0) {
            put_node(json, row_of[n], MERGED_FRAME, merged);
            rows++;
        }
    }
}

void html_flame(struct json *json, const struct results *results)
{
    const struct profile *profile = &results->overview.profile;
    SCOPED uint32_t *frame_of = new_array(profile->node_count, sizeof *frame_of);
    struct flame flame = {profile, .frame_of = frame_of};
    if (shows_profile(results))
        choose_nodes(&flame, &results->report);
    json_put_flag(json, "partial", profile->is_partial);
    json_put_integer(json, "fewSamples", FEW_SAMPLES);
    IN_ARRAY(json, "frames")
        for (uint32_t i = 0; i < flame.frames.count; i++)
            IN_OBJECT(json, NULL)
                put_frame(json, profile, &profile->nodes[flame.frames.keys[i]->value]);
    IN_ARRAY(json, "nodes")
        if (flame.frames.count)
            put_nodes(json, &flame);
    release(flame.frames.keys);
}
