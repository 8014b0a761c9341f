/* The roofs that `perfrt bench` measured, and a point for the whole run and for each region. */
#include <string.h>

#include "tools/report/render/html/charts.h"
#include "tools/report/render/render.h"

static void put_ceilings(struct json *json, const struct ceilings *ceilings,
                         const struct overview *overview)
{
    page_put_text(json, "host", ceilings->host);
    json_put_flag(json, "ofRun", keyset_find(&overview->hosts, 0, ceilings->host));
    page_put_text(json, "isa", ceilings->isa);
    json_put_integer(json, "threads", ceilings->threads);
    IN_ARRAY(json, "roofs")
        for (uint32_t i = 0; i < ceilings->roof_count; i++)
            IN_OBJECT(json, NULL) {
                page_put_text(json, "name", ceilings->roofs[i].name);
                page_put_text(json, "kernel", ceilings->roofs[i].kernel);
                json_put_number(json, "value", ceilings->roofs[i].value);
                json_put_flag(json, "disturbed", ceilings->roofs[i].disturbed);
            }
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
static int32_t choose_host(const struct socket_results *sockets, const struct ceilings *ceilings)
{
    for (uint32_t h = 0; ceilings && h < sockets->host_count; h++)
        if (!strcmp(sockets->hosts[h].name, ceilings->host))
            return (int32_t)h;
    return 0;
}

/* Where one counter takes both precisions, only the higher peak is a bound. */
static bool may_be_single(const struct metric *metric)
{
    return strstr(metric->group->name, "_SP") || strstr(metric->key, "SP and DP");
}

/* The rate is intensity times bandwidth, so that both coordinates cover the same spans of time. */
static void put_point(struct json *json, struct socket_row row, uint32_t intensity_metric,
                      uint32_t bandwidth_metric)
{
    const struct metric *metric = &row.results->metrics.items[intensity_metric];
    const uint32_t first = row.results->event_count;
    const struct value intensity = socket_value(row, first + intensity_metric);
    const double bandwidth = socket_value(row, first + bandwidth_metric).number,
                 rate = intensity.number * bandwidth * 1e6;
    const uint32_t lacking = first + (isnan(bandwidth) ? bandwidth_metric : intensity_metric);
    const bool rough = intensity.estimated || intensity.may_have_wrapped;
    page_put_text(json, "region", row.results->scopes[row.scope].region);
    page_put_text(json, "metric", metric->key);
    json_put_text(json, "peak", may_be_single(metric) ? "single" : "double");
    json_put_number(json, "time", socket_time(row));
    page_put_value(json, "intensity", (struct value){intensity.number, .estimated = rough});
    page_put_value(json, "rate", (struct value){rate, .estimated = rough});
    page_put_text(json, "reason", isfinite(rate) ? NULL : socket_metric_reason(row, lacking));
}

void html_roofline(struct json *json, const struct results *results)
{
    const struct socket_results *sockets = &results->overview.sockets;
    const struct report *report = &results->report;
    const struct ceilings *ceilings =
        report->ceilings ? report->ceilings : ceilings_find(report->paths);
    struct socket_row row = {sockets, WHOLE_RUN, choose_host(sockets, ceilings), EVERY};
    const int32_t bandwidth = find_bandwidth(&sockets->metrics);
    if (ceilings)
        IN_OBJECT(json, "ceilings")
            put_ceilings(json, ceilings, &results->overview);
    else
        json_put_null(json, "ceilings");
    page_put_text(json, "host", sockets->host_count ? sockets->hosts[row.host].name : NULL);
    IN_ARRAY(json, "points")
        for (uint32_t m = 0; bandwidth >= 0 && m < sockets->metrics.count; m++)
            if (span_is(span_of(sockets->metrics.items[m].unit), "FLOP/Byte"))
                for (row.scope = WHOLE_RUN; row.scope < sockets->scope_count; row.scope++)
                    IN_OBJECT(json, NULL)
                        put_point(json, row, m, (uint32_t)bandwidth);
}
