/* The profile by line, by library, by region, and over ranks and threads. */
#include "tools/report/sections/profile_tables.h"

enum { LINES = 10, LIBRARIES = 8, REGIONS = 6, IN_A_REGION = 3, SPREADS = 6 };

/* One note. A file that is gone or has changed comes before those without debug information. */
static void note_missing_lines(struct sheet *sheet, const struct results *results)
{
    enum { NAMED = 3 };
    const struct profile *profile = &results->overview.profile;
    const char *gravest = NULL;
    struct keyset names = {0};
    uint32_t missing = 0;
    for (uint32_t i = 0; i < profile->library_count; i++) {
        const struct sampled_library *library = &profile->libraries[profile->library_order[i]];
        /* The report's last notes have it, if a region lies in that file. */
        if (!library->problem || library->without_lines < 2 * NOTABLE_SHARE * profile->time ||
            keyset_find(&results->findings.notes.naming_problems, 0, library->problem))
            continue;
        if (library->is_missing && !missing++)
            gravest = library->problem;
        keyset_add(&names, 0, library->name);
    }
    SCOPED_STRING list = keyset_joined(&names, NAMED);
    if (missing > 1)
        put_note(sheet, "No lines", "%s (likewise %s)", gravest,
                 quantity_of(missing - 1, "more file", "more files").text);
    else if (missing)
        put_note(sheet, "No lines", "%s", gravest);
    else if (names.count)
        put_note(sheet, "No lines",
                 "no debug information in %s; compile with -g, or install debug packages", list);
}

static void write_lines(struct sheet *sheet, const struct results *results)
{
    const struct profile *profile = &results->overview.profile;
    const uint32_t most = profile_rows(sheet, results, LINES);
    IN_TABLE(sheet, .name = "lines", .title = "Lines", .about = "by self time", .keys = 1) {
        for (uint32_t i = 0; i < profile->line_count && i < most; i++) {
            const struct sampled_line *line = &profile->lines[profile->line_order[i]];
            if (!is_worth_a_row(results, line->self, NOTABLE_SHARE))
                break;
            SCOPED_STRING place = new_string("%s:%u", path_file_name(line->file), line->line);
            IN_ROW(sheet) {
                put_text(sheet, place, .heading = "Line", .least = 24);
                put_cost(sheet, profile, line->self, "Self");
                put_function_label(sheet, &profile->functions[line->function]);
            }
        }
        note_missing_lines(sheet, results);
    }
}

static void write_libraries(struct sheet *sheet, const struct results *results)
{
    const struct profile *profile = &results->overview.profile;
    const uint32_t most = profile_rows(sheet, results, LIBRARIES);
    IN_TABLE(sheet, .name = "libraries", .title = "Libraries", .about = "by self time", .keys = 1)
        for (uint32_t i = 0; i < profile->library_count && i < most; i++) {
            const struct sampled_library *library = &profile->libraries[profile->library_order[i]];
            if (!is_worth_a_row(results, library->self, SLIGHT_SHARE))
                break;
            IN_ROW(sheet) {
                put_text(sheet, library->name, .heading = "Library", .least = 24);
                put_cost(sheet, profile, library->self, "Self");
                put_cost(sheet, profile, library->total, "Total");
            }
        }
}

static int most_time_first(const void *left, const void *right, void *costs)
{
    const struct cost *all = costs;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return all[a].time != all[b].time ? ORDER(all[b].time, all[a].time) : ORDER(a, b);
}

static void write_region(struct sheet *sheet, const struct results *results, uint32_t region,
                         struct cost whole)
{
    const struct profile *profile = &results->overview.profile;
    const uint32_t most = report_limit(&results->report, UINT32_MAX, IN_A_REGION);
    SCOPED_STRING path = region ? profile_region_path(profile, region) : NULL;
    for (uint32_t i = 0, shown = 0; i < profile->part_count && shown < most; i++) {
        const struct region_part *part = &profile->parts[profile->part_order[i]];
        if (part->region != region || !part->self.samples ||
            (shown && !is_worth_a_row(results, part->self, SLIGHT_SHARE)))
            continue;
        struct value share = cost_time(part->self);
        share.number /= whole.time;
        IN_ROW(sheet) {
            /* The page sorts its rows. */
            const bool repeats = shown++ && sheet->format == FORMAT_TABLE;
            put_text(sheet,
                     repeats ? ""
                     : path  ? path
                             : "(no region)",
                     .heading = "Region", .least = 24);
            put_function_label(sheet, &profile->functions[part->function]);
            put_seconds(sheet, cost_in_run(profile, part->self), .heading = "Self",
                        .detail = "time");
            put_value(sheet, share, QUANTITY_SHARE, .heading = "Of its", .detail = "samples");
        }
    }
}

static void write_by_region(struct sheet *sheet, const struct results *results)
{
    const struct profile *profile = &results->overview.profile;
    SCOPED struct cost *sums = new_array(profile->node_count, sizeof *sums);
    bool has_regions = false;
    for (const struct region_part *part = profile->parts;
         part < profile->parts + profile->part_count; part++)
        if (part->self.samples) {
            cost_add(&sums[part->region], part->self);
            has_regions |= part->region != 0;
        }
    SCOPED uint32_t *order = sorted_positions(profile->node_count, most_time_first, sums);
    const uint32_t most = has_regions ? profile_rows(sheet, results, REGIONS) : 0;
    IN_TABLE(sheet, .name = "functions_by_region", .title = "Functions by region",
             .about = "under the innermost that was open", .keys = 2)
        for (uint32_t i = 0; i < profile->node_count && i < most &&
                             is_worth_a_row(results, sums[order[i]], NOTABLE_SHARE);
             i++)
            write_region(sheet, results, order[i], sums[order[i]]);
}

static void put_spread_row(struct sheet *sheet, const struct results *results,
                           const struct sampled_function *function, bool of_ranks)
{
    const struct overview *overview = &results->overview;
    const struct cost_spread *spread = of_ranks ? &function->ranks : &function->threads;
    /* Ranks are alike, so one without it counts as 0. Threads have different jobs. */
    const uint32_t count = of_ranks ? overview->profile.ranks : spread->count;
    struct value least = cost_time(spread->least), mean = cost_time(spread->sum);
    if (spread->count < count)
        least = (struct value){.estimated = true};
    mean.number /= count;
    const char *lack = overview->account.lacks.processes;
    if (lack)
        least = mean = value_unavailable((struct excuse){.reason = lack});
    SCOPED_STRING busiest = of_ranks ? new_string("%d", spread->busiest.rank)
                                     : thread_label(spread->busiest, overview->all.processes > 1);
    put_function_label(sheet, function);
    if (!of_ranks)
        put_value(sheet, value_at_least(count, lack), QUANTITY_COUNT, .heading = "Threads");
    put_seconds(sheet, least, .heading = "Self", .detail = "min");
    put_seconds(sheet, mean, .heading = "Self", .detail = "mean");
    put_seconds(sheet, value_lacking(cost_time(spread->most), lack), .heading = "Self",
                .detail = "max");
    put_text(sheet, lack ? NULL : busiest, .heading = "Most in", .detail = of_ranks ? "rank" : "",
             .least = of_ranks ? 0 : 12);
}

static void write_spreads(struct sheet *sheet, const struct results *results, bool of_ranks)
{
    const struct profile *profile = &results->overview.profile;
    const uint32_t most = profile_rows(sheet, results, SPREADS);
    IN_TABLE(sheet, .name = of_ranks ? "functions_over_ranks" : "functions_over_threads",
             .title = of_ranks ? "Functions over ranks" : "Functions over threads",
             .about = of_ranks ? "all that have samples" : "those that ran each", .keys = 1)
        for (uint32_t i = 0, shown = 0; i < profile->function_count && shown < most; i++) {
            const struct sampled_function *function =
                &profile->functions[profile->function_order[i]];
            /* With one thread in each rank, the other table has it. */
            const bool is_spread = of_ranks ? function->ranks.count > 0
                                            : function->threads.count > 1 &&
                                                  function->threads.count > function->ranks.count;
            if (is_spread && is_worth_a_row(results, function->self, NOTABLE_SHARE)) {
                IN_ROW(sheet)
                    put_spread_row(sheet, results, function, of_ranks);
                shown++;
            }
        }
}

static void write_profile_tables(struct sheet *sheet, const struct results *results)
{
    if (!shows_profile(results))
        return;
    write_lines(sheet, results);
    write_libraries(sheet, results);
    write_by_region(sheet, results);
    if (results->overview.profile.ranks > 1)
        write_spreads(sheet, results, true);
    write_spreads(sheet, results, false);
}

const struct section profile_tables_section = {FORMAT_TABLE | FORMAT_HTML,
                                               .write = write_profile_tables};
