/* The data of the efficiency tree, and of the ranks' bars. */
#include "tools/report/render/html/charts.h"
#include "tools/report/render/render.h"

enum { MOST_REGIONS = 200, MOST_FINE_RANKS = 1000 };

static void put_efficiency(struct json *json, const char *region,
                           const struct efficiency *efficiency)
{
    const enum efficiency_factor worst = efficiency_worst(efficiency);
    IN_OBJECT(json, NULL) {
        page_put_text(json, "region", region);
        page_put_value(json, "elapsed", efficiency->elapsed);
        json_put_integer(json, "worst", worst == EFFICIENCY_PARALLEL ? -1 : (int64_t)worst);
        page_put_text(json, "remedy", efficiency->elapsed.excuse.remedy);
        IN_ARRAY(json, "factors")
            for (uint32_t f = 0; f < EFFICIENCY_FACTORS; f++)
                IN_ARRAY(json, NULL) {
                    page_put_value(json, NULL, efficiency->factors[f]);
                    page_put_value(json, NULL, efficiency->savings[f]);
                }
    }
}

static void put_tree(struct json *json, const struct results *results)
{
    const struct efficiencies *all = &results->overview.efficiencies;
    const uint32_t count = report_limit(&results->report, all->region_count, MOST_REGIONS);
    json_put_integer(json, "omitted", all->region_count - count);
    json_put_number(json, "cpuWaiting",
                    all->cpu_waiting > EFFICIENCY_NOTABLE_WAITING ? all->cpu_waiting : NAN);
    IN_ARRAY(json, "scopes")
        if (all->is_parallel) {
            put_efficiency(json, NULL, &all->run);
            for (uint32_t r = 0; r < count; r++)
                put_efficiency(json, all->regions[r].name, &all->regions[r].efficiency);
        }
}

static void put_rank(struct json *json, const struct rank_time *rank)
{
    json_put_integer(json, NULL, rank->rank);
    json_put_integer(json, NULL, rank->pid);
    json_put_integer(json, NULL, rank->threads);
    IN_ARRAY(json, NULL)
        for (uint32_t p = 0; p < RANK_PARTS; p++)
            page_put_value(json, NULL, rank->parts[p]);
}

static void put_ranks(struct json *json, const struct results *results)
{
    const struct efficiencies *all = &results->overview.efficiencies;
    json_put_integer(json, "size", all->job_size);
    json_put_text(json, "absent",
                  all->is_picked ? HTML_NOT_CHOSEN
                                 : "no record with MPI calls or OpenMP constructs was found");
    if (all->rank_count > MOST_FINE_RANKS && !results->report.all)
        json->digits = HTML_COARSE_DIGITS;
    IN_ARRAY(json, "rows")
        for (uint32_t r = 0; r < all->rank_count; r++)
            IN_ARRAY(json, NULL)
                put_rank(json, &all->ranks[r]);
    json->digits = HTML_FINE_DIGITS;
}

void html_efficiency(struct json *json, const struct results *results)
{
    IN_DATA(json, "efficiency", AS_OBJECT)
        put_tree(json, results);
    IN_DATA(json, "rankTimes", AS_OBJECT)
        put_ranks(json, results);
}
