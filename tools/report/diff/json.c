/* A comparison for programs. */
#include <math.h>

#include "tools/lib/memory.h"
#include "tools/report/diff/diff.h"
#include "tools/report/json_values.h"

static json_t *row_members(const struct diff_row *row)
{
    return allocated(json_pack("{sosososb}", "old", json_measured(row->values[OLD].value), "new",
                               json_measured(row->values[NEW].value), "change",
                               json_measured(row->change), "estimated",
                               row->values[OLD].coverage < 1 || row->values[NEW].coverage < 1));
}

static json_t *total_members(const struct diff_row *row)
{
    const struct measure *measure = &row->measure;
    const char *unit = measure->quantity == QUANTITY_SECONDS       ? "s"
                       : measure->quantity == QUANTITY_NANOSECONDS ? "ns"
                                                                   : measure->unit;
    json_t *object = json_pack(
        "{sososssb}", "name", json_text(measure->name), "unit", json_text(*unit ? unit : NULL),
        "worse", row->lower_is_worse ? "lower" : "higher", "socket_wide", row->socket_wide);
    json_object_update_new(object, row_members(row));
    return object;
}

static json_t *path_of(const struct region_tree *tree, const struct region_node *node)
{
    json_t *path = node ? json_array() : json_null();
    for (; node; node = node->parent == NO_PARENT ? NULL : &tree->nodes[node->parent])
        json_array_insert_new(path, 0, json_text(node->name));
    return path;
}

static json_t *region_members(const struct diff *diff, const struct diff_row *row)
{
    const struct region_node *old = row->nodes[OLD], *new = row->nodes[NEW];
    json_t *object = json_pack(
        "{sosososssososb}", "name", json_text(row->nodes[new ? NEW : OLD]->name), "old_path",
        path_of(&diff->overviews[OLD].regions, old), "new_path",
        path_of(&diff->overviews[NEW].regions, new), "presence", diff_row_presence(row),
        "old_calls", old ? json_integer((json_int_t)old->calls) : json_null(), "new_calls",
        new ? json_integer((json_int_t) new->calls) : json_null(), "over_limit", row->over_limit);
    json_object_update_new(object, row_members(row));
    return object;
}

static json_t *run_members(const struct catalog_run *run)
{
    return json_pack("{soso}", "id", json_text(run->id), "name", json_text(run->name));
}

void diff_print_json(const struct diff *diff, FILE *out)
{
    static const char *const verdicts[] = {"passed", "regression", "trouble"};
    json_t *totals = json_array(), *regions = json_array();
    for (uint32_t i = 0; i < diff->total_count; i++)
        json_array_append_new(totals, total_members(&diff->totals[i]));
    for (uint32_t i = 0; i < diff->region_count; i++)
        json_array_append_new(regions, region_members(diff, &diff->regions[i]));
    json_t *top = allocated(
        json_pack("{sisosososososososo}", "schema", 1, "old", run_members(diff->runs[OLD]), "new",
                  run_members(diff->runs[NEW]), "metric", total_members(&diff->chosen), "limit",
                  json_measured(diff->question.limit), "verdict",
                  json_text(diff->explanation ? verdicts[diff->verdict] : NULL), "explanation",
                  json_text(diff->explanation), "totals", totals, "regions", regions));
    json_dumpf(top, out, JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    fputc('\n', out);
    json_decref(top);
}
