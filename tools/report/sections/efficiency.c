/* The POP efficiencies: a line in the summary, a tree for the run, and a row for each region. */
#include <string.h>

#include "tools/report/sections/sections.h"

enum { MOST_REGIONS = 10 };

/* Below this share of the run, a saving is not worth the reader's time. */
static const double LEAST_SAVING = 0.01;

/* Below this share of the run, the summary says which part the figure covers. */
static const double NEARLY_ALL = 0.9;

static const char *name_part(const struct efficiencies *all)
{
    return all->run.factors[EFFICIENCY_MPI].meaningless ? "in programs with OpenMP"
                                                        : "between MPI's start and end";
}

static struct quantity share_text(struct value share)
{
    return quantity_text(share, QUANTITY_SHARE);
}

static void write_line(struct sheet *sheet, const struct results *results)
{
    const struct efficiencies *all = &results->overview.efficiencies;
    const struct efficiency *run = &all->run;
    if (!all->is_parallel || isnan(run->factors[EFFICIENCY_PARALLEL].number))
        return;
    const enum efficiency_factor worst = efficiency_worst(run);
    const double saving = run->savings[worst].number;
    const double whole = fmax(run->elapsed.number, results->overview.account.time.number);
    SCOPED_STRING text = new_string("%s", share_text(run->factors[EFFICIENCY_PARALLEL]).text);
    if (saving >= LEAST_SAVING * run->elapsed.number)
        string_append(&text, "; ", "worst is %s, %s: mending it would save %s, %.0f%% of the run",
                      efficiency_label(worst), share_text(run->factors[worst]).text,
                      quantity_text(run->savings[worst], QUANTITY_SECONDS).text,
                      100 * saving / whole);
    if (all->share_of_run.number < NEARLY_ALL)
        string_append(&text, "; ", "it covers the %s %s", quantity_time(run->elapsed.number).text,
                      name_part(all));
    if (all->cpu_waiting > EFFICIENCY_NOTABLE_WAITING)
        string_append(&text, " ", "(distorted by waiting for CPUs)");
    IN_TABLE(sheet)
        put_note(sheet, "Efficiency", "%s", text);
}

const struct section efficiency_line_section = {FORMAT_SUMMARY, .write = write_line};

static void put_for_programs(struct sheet *sheet, const struct efficiency *efficiency)
{
    const enum efficiency_factor worst = efficiency_worst(efficiency);
    for (enum efficiency_factor f = 0; f < EFFICIENCY_FACTORS; f++)
        put_value(sheet, efficiency->factors[f], QUANTITY_SHARE, .name = efficiency_name(f));
    put_seconds(sheet, efficiency->elapsed, .name = "time");
    put_text(sheet, worst == EFFICIENCY_PARALLEL ? NULL : efficiency_name(worst), .name = "worst");
    put_seconds(sheet, efficiency->savings[worst], .name = "saving");
}

static void write_json(struct sheet *sheet, const struct efficiencies *all)
{
    IN_GROUP(sheet, .name = "efficiency") {
        put_for_programs(sheet, &all->run);
        put_value(sheet, all->share_of_run, QUANTITY_SHARE, .name = "share_of_run");
        put_value(sheet, all->rank_count ? value_of(all->cpu_waiting) : VALUE_MEANINGLESS,
                  QUANTITY_SHARE, .name = "cpu_waiting");
        put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
    }
    IN_TABLE(sheet, .name = "region_efficiencies")
        for (uint32_t r = 0; r < all->region_count; r++)
            IN_ROW(sheet) {
                put_text(sheet, all->regions[r].name, .name = "name");
                put_for_programs(sheet, &all->regions[r].efficiency);
                put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
            }
}

static void write_csv_line(struct sheet *sheet, const char *region,
                           const struct efficiency *efficiency)
{
    IN_ROW(sheet) {
        put_scope(sheet, "efficiency");
        put_text(sheet, region, .name = "region");
        put_seconds(sheet, efficiency->elapsed, .name = "time");
        for (enum efficiency_factor f = 0; f < EFFICIENCY_FACTORS; f++) {
            const char *column = new_string("efficiency.%s", efficiency_name(f));
            put_value(sheet, efficiency->factors[f], QUANTITY_SHARE, .name = column, .csv = column,
                      .optional = true);
        }
    }
}

static void write_csv(struct sheet *sheet, const struct efficiencies *all)
{
    if (isnan(all->run.elapsed.number))
        return;
    IN_TABLE(sheet) {
        write_csv_line(sheet, NULL, &all->run);
        for (uint32_t r = 0; r < all->region_count; r++)
            write_csv_line(sheet, all->regions[r].name, &all->regions[r].efficiency);
    }
}

static void write_factor(struct sheet *sheet, const struct efficiency *run,
                         enum efficiency_factor factor)
{
    static const char *const losses[EFFICIENCY_FACTORS] = {
        [EFFICIENCY_LOAD_BALANCE] = "ranks have unequal work",
        [EFFICIENCY_COMMUNICATION] = "even the busiest rank is in MPI",
        [EFFICIENCY_OPENMP_SERIAL] = "workers idle outside constructs",
        [EFFICIENCY_OPENMP_LOAD_BALANCE] = "threads have unequal work",
        [EFFICIENCY_OPENMP_SCHEDULING] = "even the busiest thread waits",
    };
    const uint32_t depth = efficiency_depth(factor);
    const char *label = efficiency_label(factor);
    SCOPED_STRING indented =
        new_string("%*s%s", 2 * (int)depth, "", depth == 2 ? strchr(label, ' ') + 1 : label);
    IN_ROW(sheet) {
        put_text(sheet, indented, .heading = "Factor", .least = 19);
        put_value(sheet, run->factors[factor], QUANTITY_SHARE, .heading = "Efficiency");
        put_seconds(sheet, run->savings[factor], .heading = "Would save");
        put_text(sheet, losses[factor], .heading = "Lost while", .least = 16);
    }
}

static void write_tree(struct sheet *sheet, const struct efficiencies *all)
{
    const struct efficiency *run = &all->run;
    const struct excuse excuse = run->elapsed.excuse;
    SCOPED_STRING about = new_string("of %s", quantity_time(run->elapsed.number).text);
    if (!run->factors[EFFICIENCY_MPI].meaningless || all->share_of_run.number < NEARLY_ALL)
        string_append(&about, " ", "%s", name_part(all));
    IN_TABLE(sheet, .name = "efficiency", .title = "Efficiency",
             .about = excuse.reason ? NULL : about, .keys = 1) {
        for (enum efficiency_factor f = 0; f < EFFICIENCY_FACTORS; f++)
            if (!isnan(run->factors[f].number))
                write_factor(sheet, run, f);
        if (excuse.reason)
            put_note(sheet, "Unavailable", "%s", excuse.reason);
        else if (all->cpu_waiting > EFFICIENCY_NOTABLE_WAITING)
            put_note(sheet, NULL,
                     "The threads waited for a CPU for %.0f%% of their time, which distorts every "
                     "factor.",
                     100 * all->cpu_waiting);
        if (excuse.remedy)
            put_note(sheet, "", "Remedy: %s", excuse.remedy);
    }
}

static void write_region(struct sheet *sheet, const struct region_efficiency *region)
{
    static const char *const headings[EFFICIENCY_FACTORS][2] = {
        [EFFICIENCY_PARALLEL] = {"Parallel"},
        [EFFICIENCY_LOAD_BALANCE] = {"MPI", "balance"},
        [EFFICIENCY_COMMUNICATION] = {"MPI", "comm."},
        [EFFICIENCY_OPENMP_SERIAL] = {"OpenMP", "serial"},
        [EFFICIENCY_OPENMP_LOAD_BALANCE] = {"OpenMP", "balance"},
        [EFFICIENCY_OPENMP_SCHEDULING] = {"OpenMP", "sched."},
    };
    IN_ROW(sheet) {
        put_text(sheet, region->name, .heading = "Region", .least = 12);
        put_seconds(sheet, region->efficiency.elapsed, .heading = "Time");
        for (enum efficiency_factor f = 0; f < EFFICIENCY_FACTORS; f++)
            put_value(sheet, region->efficiency.factors[f], QUANTITY_SHARE,
                      .heading = headings[f][0], .detail = headings[f][1]);
    }
}

static void write_regions(struct sheet *sheet, const struct results *results)
{
    const struct efficiencies *all = &results->overview.efficiencies;
    uint32_t known = 0, shown = 0;
    for (uint32_t r = 0; r < all->region_count; r++)
        known += !isnan(all->regions[r].efficiency.elapsed.number);
    const uint32_t most = report_limit(&results->report, known, MOST_REGIONS);
    IN_TABLE(sheet, .name = "region_efficiencies", .title = "Efficiency of regions",
             .about = "over all call paths", .keys = 1) {
        for (uint32_t r = 0; r < all->region_count; r++)
            if (results->report.all ||
                (!isnan(all->regions[r].efficiency.elapsed.number) && shown++ < most))
                write_region(sheet, &all->regions[r]);
        if (known && !results->report.all && most < all->region_count)
            put_note(sheet, NULL, "%u of %u regions; --all lists every one.", most,
                     all->region_count);
    }
}

static void write_efficiency(struct sheet *sheet, const struct results *results)
{
    const struct efficiencies *all = &results->overview.efficiencies;
    if (sheet->format == FORMAT_JSON) {
        write_json(sheet, all);
    } else if (sheet->format == FORMAT_CSV) {
        write_csv(sheet, all);
    } else if (all->is_parallel && !shows_regions_only(results)) {
        if (sheet->format != FORMAT_HTML) /* the page draws it */
            write_tree(sheet, all);
        write_regions(sheet, results);
    }
}

const struct section efficiency_section = {FORMAT_TABLE | FORMAT_HTML | FORMAT_JSON | FORMAT_CSV,
                                           .write = write_efficiency};
