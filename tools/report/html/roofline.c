/* The roofs that `perfrt bench` measured, and a point for the whole run and for each region. */
#include <math.h>
#include <string.h>

#include "tools/report/html/data.h"
#include "tools/report/html/sections.h"
#include "tools/report/node/node.h"
#include "tools/report/read/ceilings.h"

static json_t *ceilings_data(const struct ceilings *ceilings, const struct overview *overview)
{
    if (!ceilings)
        return json_null();
    json_t *roofs = json_array();
    for (const struct roof *roof = ceilings->roofs; roof < ceilings->roofs + ceilings->roof_count;
         roof++)
        html_append(roofs, json_pack("{so so so sb}", "name", html_text(roof->name), "kernel",
                                     html_text(roof->kernel), "value", html_number(roof->value),
                                     "disturbed", roof->disturbed));
    bool of_run = false;
    for (uint32_t h = 0; h < overview->hosts.count; h++)
        of_run |= !strcmp(overview->hosts.keys[h]->text, ceilings->host);
    return json_pack("{so sb so sI so}", "host", html_text(ceilings->host), "ofRun", of_run, "isa",
                     html_text(ceilings->isa), "threads", (json_int_t)ceilings->threads, "roofs",
                     roofs);
}

static int32_t find_bandwidth(const struct metric_set *metrics)
{
    for (uint32_t m = 0; m < metrics->count; m++)
        if (span_is(metrics->items[m].definition->name, "Memory bandwidth") &&
            span_is(span_of(metrics->items[m].unit), "MBytes/s"))
            return (int32_t)m;
    return -1;
}

/* Roofs are one host's, so the points are too. */
static int32_t choose_host(const struct node_results *node, const struct ceilings *ceilings)
{
    for (uint32_t h = 0; ceilings && h < node->host_count; h++)
        if (!strcmp(node->hosts[h].name, ceilings->host))
            return (int32_t)h;
    return 0;
}

/* Where one counter takes both precisions, only the higher peak is a bound. */
static bool may_be_single(const struct metric *metric)
{
    return strstr(metric->group->name, "_SP") || strstr(metric->key, "SP and DP");
}

/* The rate is intensity times bandwidth, so that both coordinates cover the same spans of time. */
static json_t *point_data(struct node_row row, uint32_t intensity_metric, uint32_t bandwidth_metric)
{
    const struct metric *metric = &row.node->metrics.items[intensity_metric];
    const struct node_figure intensity = node_metric(row, intensity_metric),
                             bandwidth = node_metric(row, bandwidth_metric);
    const double rate = intensity.value * bandwidth.value * 1e6;
    const uint32_t lacking = isnan(bandwidth.value) ? bandwidth_metric : intensity_metric;
    const bool rough = intensity.total.sum.estimated || intensity.may_have_wrapped;

    return json_pack(
        "{so so ss so so so so}", "region", html_text(row.node->scopes[row.scope].region), "metric",
        html_text(metric->key), "peak", may_be_single(metric) ? "single" : "double", "time",
        html_number(node_time(row)), "intensity", html_cell(intensity.value, rough, false), "rate",
        html_cell(rate, rough, false), "reason",
        html_text(isfinite(rate) ? NULL : node_metric_reason(row, lacking)));
}

static json_t *point_list(struct node_row row)
{
    const struct metric_set *metrics = &row.node->metrics;
    const int32_t bandwidth = find_bandwidth(metrics);
    json_t *points = json_array();

    for (uint32_t m = 0; bandwidth >= 0 && m < metrics->count; m++) {
        if (!span_is(span_of(metrics->items[m].unit), "FLOP/Byte"))
            continue;
        for (row.scope = NODE_WHOLE_RUN; row.scope < row.node->scope_count; row.scope++)
            html_append(points, point_data(row, m, (uint32_t)bandwidth));
    }
    return points;
}

void html_roofline(const struct report *report, const struct overview *overview,
                   const struct node_results *node)
{
    struct ceilings *found = report->ceilings ? NULL : ceilings_find(report->paths);
    const struct ceilings *ceilings = found ? found : report->ceilings;

    const struct node_row row = {node, NODE_WHOLE_RUN, choose_host(node, ceilings), NODE_EVERY};
    html_put_data(report->out, "roofline",
                  json_pack("{so so so}", "ceilings", ceilings_data(ceilings, overview), "host",
                            html_text(node->host_count ? node->hosts[row.host].name : NULL),
                            "points", point_list(row)));
    ceilings_free(found);
}
