#include <math.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/json_values.h"
#include "tools/report/node/formats.h"

void node_json_add_events(json_t *events, const struct node_results *node,
                          const struct process *process)
{
    const struct node_row row = {node, NODE_WHOLE_RUN, node_host_of(node, process), NODE_EVERY};
    for (uint32_t e = 0; process->socket_event_count && e < node->event_count; e++) {
        const struct node_figure figure = node_count(row, e);
        json_array_append_new(events, json_pack("{so sb so so so sb sb}", "name",
                                                json_text(node->events[e].name), "available",
                                                !figure.reason, "reason", json_text(figure.reason),
                                                "remedy", json_text(figure.remedy), "unit",
                                                json_text(node->events[e].unit), "user_only", false,
                                                "socket_wide", true));
    }
}

static void add_figure(json_t *object, const char *member, const char *name,
                       struct node_figure figure)
{
    SCOPED_STRING key = display_valid(name);
    const bool is_whole =
        figure.value >= 0 && figure.value < 0x1p63 && figure.value == floor(figure.value);
    json_object_set_new(json_object_get(object, member), key,
                        is_whole ? json_integer((json_int_t)figure.value)
                                 : json_measured(figure.value));
    if (figure.total.sum.estimated && !isnan(figure.value))
        json_array_append_new(json_object_get(object, "estimated"), json_string(key));
    if (figure.may_have_wrapped)
        json_array_append_new(json_object_get(object, "may_have_wrapped"), json_string(key));
    if (figure.reason)
        json_object_set_new(json_object_get(object, "unavailable"), key,
                            json_pack("{so so}", "reason", json_text(figure.reason), "remedy",
                                      json_text(figure.remedy)));
}

/* Adds the row's values to `object`, and returns that. */
static json_t *with_figures(json_t *object, struct node_row row)
{
    const struct node_results *node = row.node;
    json_t *members =
        json_pack("{so s{} s{} s{} s[] s[]}", "time", json_measured(node_time(row)), "counts",
                  "metrics", "unavailable", "estimated", "may_have_wrapped");
    json_object_update(allocated(object), allocated(members));
    json_decref(members);
    for (uint32_t e = 0; e < node->event_count; e++)
        add_figure(object, "counts", node->events[e].name, node_count(row, e));
    for (uint32_t m = 0; m < node->metrics.count; m++)
        add_figure(object, "metrics", node->metrics.items[m].key, node_metric(row, m));
    return object;
}

static void write_row(FILE *out, struct node_row row, bool *is_first)
{
    const struct node_results *node = row.node;
    json_t *object = with_figures(
        json_pack("{so so}", "host", json_text(row.host < 0 ? NULL : node->hosts[row.host].name),
                  "socket", row.socket < 0 ? json_null() : json_integer(row.socket)),
        row);
    json_t *regions = json_array();
    for (row.scope = NODE_WHOLE_RUN + 1; row.scope < node->scope_count; row.scope++) {
        const struct node_scope_name *scope = &node->scopes[row.scope];
        const char *kind = region_kind_name(&(struct region){.kind = scope->kind});
        if (node_spans(row))
            json_array_append_new(
                regions, with_figures(json_pack("{so ss sI}", "name", json_text(scope->region),
                                                "kind", kind, "spans", (json_int_t)node_spans(row)),
                                      row));
    }
    json_object_set_new(object, "regions", regions);
    fputs(*is_first ? "\n  " : ",\n  ", out);
    *is_first = false;
    json_dumpf(object, out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(object);
}

void node_json_write(FILE *out, const struct node_results *node)
{
    bool is_first = true;
    fputs("\"node\": [", out);
    for (int32_t h = 0; h < (int32_t)node->host_count; h++)
        for (int32_t s = 0; s < (int32_t)node->hosts[h].sockets; s++)
            write_row(out, (struct node_row){node, NODE_WHOLE_RUN, h, s}, &is_first);
    is_first = true;
    fputs("],\n \"node_sums\": [", out);
    for (int32_t h = 0; h < (int32_t)node->host_count; h++)
        write_row(out, (struct node_row){node, NODE_WHOLE_RUN, h, NODE_EVERY}, &is_first);
    if (node->host_count > 1)
        write_row(out, (struct node_row){node, NODE_WHOLE_RUN, NODE_EVERY, NODE_EVERY}, &is_first);
    fputc(']', out);
}
