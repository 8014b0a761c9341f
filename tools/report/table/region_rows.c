#include "tools/report/table/region_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/measure.h"
#include "tools/report/pattern.h"

enum { DEEPEST_INDENT = 6 };

static bool sorts_by_name(const struct view_options *view)
{
    return span_is(span_trim(span_of(view->sort)), "name");
}

/* The matches, what they contain, and their ancestors. */
static bool *wanted_nodes(const struct region_tree *tree, const char *pattern, uint32_t *count)
{
    bool *wanted = new_array(tree->count, sizeof *wanted);
    for (uint32_t n = 0; n < tree->count; n++) {
        const struct region_node *node = &tree->nodes[n];
        wanted[n] = !pattern || (node->parent != NO_PARENT && wanted[node->parent]) ||
                    pattern_matches(pattern, node->name);
    }
    *count = 0;
    for (uint32_t n = tree->count; n-- > 0;) {
        *count += wanted[n];
        if (wanted[n] && tree->nodes[n].parent != NO_PARENT)
            wanted[tree->nodes[n].parent] = true;
    }
    return wanted;
}

bool region_rows_possible(const struct report *report, const struct overview *overview)
{
    const struct view_options *view = &report->view;
    struct measure measure;
    if (view->sort && !sorts_by_name(view) && !measure_find(&measure, overview, view->sort)) {
        SCOPED_STRING names = measure_names(overview);
        complain("this run has no '%s' to sort by; choose one of name, %s", view->sort, names);
        return false;
    }
    uint32_t matching = 0;
    free(wanted_nodes(&overview->regions, view->region, &matching));
    if (view->region && !matching)
        complain("no region is named '%s'; * stands for any text, and --flat lists the names",
                 view->region);
    return !view->region || matching;
}

static int compare_names(const void *left, const void *right, void *nodes)
{
    const struct region_node *all = nodes;
    return strverscmp(all[*(const uint32_t *)left].name, all[*(const uint32_t *)right].name);
}

static void weigh_by_name(const struct region_tree *tree, double weights[])
{
    uint32_t *order = new_array(tree->count, sizeof *order);
    for (uint32_t n = 0; n < tree->count; n++)
        order[n] = n;
    qsort_r(order, tree->count, sizeof *order, compare_names, tree->nodes);
    for (uint32_t i = 0; i < tree->count; i++)
        weights[order[i]] = -(double)i;
    free(order);
}

/* Null keeps the order of first entry. */
static double *weights_of(const struct view_options *view, const struct overview *overview)
{
    if (!view->sort && !view->flat)
        return NULL;
    const struct region_tree *tree = &overview->regions;
    double *weights = new_array(tree->count, sizeof *weights);
    struct measure measure;
    if (sorts_by_name(view)) {
        weigh_by_name(tree, weights);
    } else if (measure_find(&measure, overview, view->sort ? view->sort : "self")) {
        for (uint32_t n = 0; n < tree->count; n++) {
            /* Summed threads have no slowest, but their sum still ranks them. */
            struct region_node node = tree->nodes[n];
            node.folded &= measure.kind == MEASURE_METRIC;
            weights[n] = fmax(measure_of_region(&measure, overview, &node).value, -INFINITY);
        }
    }
    return weights;
}

struct chosen_rows region_rows_choose(const struct report *report, const struct overview *overview,
                                      uint32_t usual)
{
    const struct view_options *view = &report->view;
    const uint32_t most = view->top ? view->top : report->all ? UINT32_MAX : usual;
    struct chosen_rows rows = {0};
    bool *wanted = wanted_nodes(&overview->regions, view->region, &rows.matching);
    double *weights = weights_of(view, overview);
    rows.order = region_tree_arrange(&overview->regions, wanted, weights, most, &rows.count);
    free(weights);
    free(wanted);
    return rows;
}

void region_rows_explain(const struct report *report, const struct chosen_rows *rows)
{
    const struct view_options *view = &report->view;
    if (rows->count < rows->matching)
        fprintf(report->out,
                view->sort || view->flat ? "  The first %u of %s %s; %s.\n"
                                         : "  The %u longest of %s %s; %s.\n",
                rows->count, quantity_count(rows->matching).text,
                view->flat ? "regions" : "call paths",
                view->top ? "--top chooses how many" : "--all lists every one");
}

char *region_row_label(const struct region_node *node)
{
    const char *name = *node->name ? node->name : "\"\"";
    const char *mark = node->open ? " *" : "";
    const char *scope = node->kind == REGION_PROCESS_WIDE ? " (all)" : "";
    if (node->depth <= DEEPEST_INDENT)
        return new_string("%*s%s%s%s", 2 * (int)node->depth, "", name, scope, mark);
    return new_string("%*s[%u] %s%s%s", 2 * DEEPEST_INDENT, "", node->depth + 1, name, scope, mark);
}
