/* --by: the run and each region, with a row for each thread, rank or host. */
#include "tools/report/sections/sections.h"

static const struct {
    const char *one, *several, *title;
} UNITS[] = {
    [BY_THREAD] = {"Thread", "Threads", "By thread"},
    [BY_RANK] = {"Rank", "Ranks", "By rank: elapsed time, and summed counts"},
    [BY_HOST] = {"Host", "Hosts", "By host: elapsed time, and summed counts"},
};

static void write_spread_over_units(struct sheet *sheet, const struct overview *overview,
                                    const char *label, const struct shares *shares)
{
    const struct breakdown *breakdown = &overview->breakdown;
    const struct total *time = &shares->time;
    const char *lack = overview->account.lacks.processes;
    IN_ROW(sheet) {
        put_text(sheet, label, .heading = "Region", .least = 20);
        put_value(sheet, value_at_least((double)(time->known + time->unknown), lack),
                  QUANTITY_COUNT, .heading = UNITS[breakdown->by].several);
        put_spread(sheet, time, "Time", lack);
        put_text(sheet,
                 lack || isnan(total_max(time)) ? NULL
                                                : breakdown->units.keys[shares->slowest_unit]->text,
                 .heading = "Max in", .least = 20);
    }
}

/* Returns whether some shares were left out. */
static bool write_shares(struct sheet *sheet, const struct overview *overview, const char *label,
                         const struct shares *shares)
{
    const struct breakdown *breakdown = &overview->breakdown;
    const bool region = shares != &breakdown->whole;
    /* A record that is missing may be any host's, and a damaged one any rank's. */
    const char *lost =
        breakdown->by == BY_HOST || (breakdown->by == BY_RANK && overview->damage_count)
            ? overview->account.lacks.processes
            : NULL;
    for (uint32_t i = 0; i < shares->count; i++)
        IN_ROW(sheet) {
            const struct share *share = &shares->items[i];
            struct totals counts = share->counts;
            counts.parts += lost != NULL;
            const struct value time = value_lacking(share_time(share), lost);
            put_text(sheet, i ? NULL : label, .heading = "Region", .least = 20);
            put_text(sheet, breakdown->units.keys[share->unit]->text,
                     .heading = UNITS[breakdown->by].one, .least = 20);
            if (breakdown->by != BY_THREAD)
                put_value(sheet, value_at_least((double)share->threads, lost), QUANTITY_COUNT,
                          .heading = "Threads");
            put_value(sheet,
                      region ? value_at_least((double)share->calls, lost ? lost : share->loss)
                             : VALUE_MEANINGLESS,
                      QUANTITY_COUNT, .heading = "Calls");
            put_seconds(sheet, time, .heading = "Time");
            put_value(sheet,
                      region ? value_lacking(share_self_time(share), lost) : VALUE_MEANINGLESS,
                      QUANTITY_SECONDS, .heading = "Self");
            put_event_totals(sheet, overview, &counts, "");
            put_metric_totals(sheet, overview, &counts, value_whole(time));
        }
    return shares->count < shares->time.known + shares->time.unknown;
}

void write_breakdown(struct sheet *sheet, const struct results *results,
                     const struct region_rows *rows)
{
    const struct overview *overview = &results->overview;
    const struct breakdown *breakdown = &overview->breakdown;
    SCOPED_STRING whole = new_string("(%s)", catalog_run_scope(results->report.run));
    IN_TABLE(sheet, .title = "Spread", .keys = 1) {
        write_spread_over_units(sheet, overview, whole, &breakdown->whole);
        for (uint32_t i = 0; i < rows->count; i++)
            write_spread_over_units(sheet, overview, rows->labels[i],
                                    &breakdown->regions[rows->paths[i]]);
        if (rows->omission)
            put_note(sheet, NULL, "%s", rows->omission);
    }
    IN_TABLE(sheet, .title = UNITS[breakdown->by].title, .keys = 2) {
        bool cut =
            !results->report.view.region && write_shares(sheet, overview, whole, &breakdown->whole);
        for (uint32_t i = 0; i < rows->count; i++)
            cut |=
                write_shares(sheet, overview, rows->labels[i], &breakdown->regions[rows->paths[i]]);
        if (cut)
            put_note(sheet, NULL,
                     "Rows are for those with the least and the most time; --all lists every one.");
    }
}
