/* Which regions the table lists, and in what order. */
#include <string.h>

#include "tools/lib/program.h"
#include "tools/report/reduce/measure.h"
#include "tools/report/sections/sections.h"

enum { DEEPEST_INDENT = 6 };

static bool sorts_by_name(const struct view_options *view)
{
    return span_is(span_trim(span_of(view->sort)), "name");
}

/* The matches, what they contain, and their ancestors. */
static bool *wanted_paths(const struct call_tree *tree, const char *pattern, uint32_t *count)
{
    bool *wanted = new_array(tree->count, sizeof *wanted);
    for (uint32_t n = 0; n < tree->count; n++) {
        const struct call_path *path = &tree->paths[n];
        wanted[n] = !pattern || (path->parent != NO_PARENT && wanted[path->parent]) ||
                    pattern_matches(pattern, path->name);
    }
    *count = 0;
    for (uint32_t n = tree->count; n-- > 0;) {
        *count += wanted[n];
        if (wanted[n] && tree->paths[n].parent != NO_PARENT)
            wanted[tree->paths[n].parent] = true;
    }
    return wanted;
}

bool region_view_is_possible(const struct results *results)
{
    const struct view_options *view = &results->report.view;
    const struct overview *overview = &results->overview;
    struct measure measure;
    if (view->sort && !sorts_by_name(view) &&
        !measure_find(&measure, overview, false, view->sort)) {
        SCOPED_STRING names = measure_names(overview, false);
        complain("this run has no '%s' to sort by; choose one of name, %s", view->sort, names);
        return false;
    }
    uint32_t matching = 0;
    wanted_paths(&overview->regions, view->region, &matching);
    if (view->region && !matching)
        complain("no region is named '%s'; * stands for any text, and --flat lists the names",
                 view->region);
    if (!view->region || !matching)
        return !view->region;
    struct text_list names = {0};
    for (uint32_t n = 0; n < overview->regions.count; n++)
        *APPEND(names.items, names.count) = overview->regions.paths[n].name;
    SCOPED_STRING unmatched = pattern_unmatched(view->region, names);
    if (unmatched)
        complain("no region is named '%s'; the others are shown", unmatched);
    return true;
}

static int compare_names(const void *left, const void *right, void *paths)
{
    const struct call_path *all = paths;
    return strverscmp(all[*(const uint32_t *)left].name, all[*(const uint32_t *)right].name);
}

static void weigh_by_name(const struct call_tree *tree, double weights[])
{
    uint32_t *order = sorted_positions(tree->count, compare_names, tree->paths);
    for (uint32_t i = 0; i < tree->count; i++)
        weights[order[i]] = -(double)i;
}

/* Null keeps the order of first entry. */
static double *weights_of(const struct view_options *view, const struct overview *overview)
{
    if (!view->sort && !view->flat)
        return NULL;
    const struct call_tree *tree = &overview->regions;
    double *weights = new_array(tree->count, sizeof *weights);
    struct measure measure;
    if (sorts_by_name(view)) {
        weigh_by_name(tree, weights);
    } else if (measure_find(&measure, overview, false, view->sort ? view->sort : "self")) {
        for (uint32_t n = 0; n < tree->count; n++) {
            /* A lower bound still ranks it. */
            struct call_path path = tree->paths[n];
            path.time.sum.partial = path.self_time.sum.partial = false;
            path.time.unknown = path.self_time.unknown = 0;
            path.loss = measure.kind == MEASURE_METRIC ? path.loss : NULL;
            weights[n] = measure.kind == MEASURE_EVENT
                             ? fmax(totals_get(&path.counts, measure.index).number, -INFINITY)
                             : fmax(measure_of(&measure, overview, &path).number, -INFINITY);
        }
    }
    return weights;
}

static char *label_of(const struct call_path *path)
{
    const char *name = *path->name ? path->name : "\"\"";
    const char *mark = path->open ? " *" : "";
    const char *scope = region_kind_suffix(path->kind);
    if (path->depth <= DEEPEST_INDENT)
        return new_string("%*s%s%s%s", 2 * (int)path->depth, "", name, scope, mark);
    return new_string("%*s[%u] %s%s%s", 2 * DEEPEST_INDENT, "", path->depth + 1, name, scope, mark);
}

struct region_rows region_rows_choose(const struct results *results, uint32_t usual)
{
    const struct view_options *view = &results->report.view;
    const struct call_tree *tree = &results->overview.regions;
    const uint32_t most = view->top ? view->top : report_limit(&results->report, UINT32_MAX, usual);
    struct region_rows rows = {0};
    uint32_t matching = 0;
    const bool *wanted = wanted_paths(tree, view->region, &matching);
    rows.paths =
        call_tree_arrange(tree, wanted, weights_of(view, &results->overview), most, &rows.count);
    rows.labels = new_array(rows.count, sizeof *rows.labels);
    for (uint32_t i = 0; i < rows.count; i++)
        rows.labels[i] = label_of(&tree->paths[rows.paths[i]]);
    if (rows.count < matching)
        rows.omission = new_string(view->sort || view->flat ? "The first %u of %s %s; %s."
                                                            : "The %u longest of %s %s; %s.",
                                   rows.count, quantity_count(matching).text,
                                   view->flat ? "regions" : "call paths",
                                   view->top ? "--top chooses how many" : "--all lists every one");
    return rows;
}
