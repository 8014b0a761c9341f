/* Which functions took the time: the summary's lines, the tables of functions, and their rows for
 * programs. */
#include <fnmatch.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/report/sections/profile_tables.h"

enum { IN_SUMMARY = 5, BY_SELF = 15, BY_TOTAL = 12, SUMMARY_WIDTH = 40 };

static const double PYTHON_SHARE = 0.25;

bool shows_profile(const struct results *results)
{
    const struct view_options *view = &results->report.view;
    const uint64_t samples = results->overview.profile.samples;
    if (shows_regions_only(results) && (!view->region || view->by))
        return false;
    return samples >= (results->report.all ? 1 : LEAST_SAMPLES);
}

uint32_t profile_rows(const struct sheet *sheet, const struct results *results, uint32_t usual)
{
    enum { ON_THE_PAGE = 4 }; /* times as many */
    const struct report *report = &results->report;
    return report->view.top
               ? report->view.top
               : report_limit(report, UINT32_MAX,
                              sheet->format == FORMAT_HTML ? ON_THE_PAGE * usual : usual);
}

bool is_worth_a_row(const struct results *results, struct cost cost, double least_share)
{
    const struct report *report = &results->report;
    return cost.time > 0 && (report->all || report->view.top ||
                             cost.time >= least_share * results->overview.profile.time);
}

void put_function_label(struct sheet *sheet, const struct sampled_function *function)
{
    put_text(sheet, function->label, .heading = "Function", .least = 26);
}

void put_cost(struct sheet *sheet, const struct profile *profile, struct cost cost,
              const char *heading)
{
    put_seconds(sheet, cost_in_run(profile, cost), .heading = heading, .detail = "time");
    put_value(sheet, cost_share(profile, cost), QUANTITY_SHARE, .heading = heading,
              .detail = "share");
}

/* What only starts programs and threads, or has no name, would crowd out the callers that tell. */
static bool is_telling_caller(const struct sampled_function *function)
{
    static const char *const starters[] = {
        "_start",  "__libc_start_*", "libc_start_*",      "start_thread", "*clone",
        "*clone3", "thread_start",   "gomp_thread_start", "__kmp_*",      "GOMP_parallel*"};
    for (size_t i = 0; i < COUNT_OF(starters); i++)
        if (fnmatch(starters[i], function->name, 0) == 0)
            return false;
    return function->kind == FUNCTION_NAMED || function->kind == FUNCTION_PYTHON;
}

/* A new string of where its time was spent; empty if its name says that already. */
static char *whereabouts(const struct profile *profile, const struct sampled_function *function)
{
    const struct sampled_function *host =
        function->host == PROFILE_NONE ? NULL : &profile->functions[function->host];
    static const char *const parts[] = {
        [HOST_OF_SOME] = "partly ", [HOST_OF_MOST] = "mostly ", [HOST_OF_ALL] = ""};
    if (host && function_is_code(host))
        return new_string("%s%s %s", parts[function->host_part],
                          function->kind == FUNCTION_UNNAMED ? "under" : "in", host->name);
    if (function->kind == FUNCTION_PYTHON && function->file)
        return new_string("%s", path_file_name(function->file));
    const bool is_named = function->kind == FUNCTION_NAMED || function->kind == FUNCTION_PYTHON;
    return new_string("%s", is_named ? profile->libraries[function->library].name : "");
}

static char *fitted(const char *text, uint32_t width)
{
    SCOPED_STRING escaped = display_escaped(text, "");
    return display_shortened(escaped, width);
}

static void note_base(struct sheet *sheet, const struct profile *profile)
{
    if (profile->is_partial)
        put_note(sheet, "", "Shares are of the %s of CPU time that is known.",
                 quantity_time(profile->time).text);
}

static void note_regions(struct sheet *sheet, const struct profile *profile)
{
    if (profile->has_process_wide)
        put_note(sheet, "All threads",
                 "a process-wide region has only the samples of the thread that began it%s",
                 profile->is_of_regions ? "; the others' time in it is (not sampled)" : "");
    if (profile->reset_region)
        put_note(sheet, "Reset", RESET_NOTE, profile->reset_region);
}

static void write_top_functions(struct sheet *sheet, const struct results *results)
{
    enum { MARGIN = 15, FIGURES = 10 }; /* around the name */
    const struct profile *profile = &results->overview.profile;
    if (!shows_profile(results) || profile->sampled_time < NOTABLE_SHARE * profile->time)
        return;
    char *names[IN_SUMMARY];
    uint32_t count = 0, width = 0;
    for (; count < IN_SUMMARY && count < profile->function_count; count++) {
        const struct sampled_function *function =
            &profile->functions[profile->function_order[count]];
        if (count && function->self.time < NOTABLE_SHARE * profile->time)
            break;
        names[count] = fitted(function->label, SUMMARY_WIDTH + (sheet->width - 80) / 2);
        width = (uint32_t)fmax(width, display_width(names[count]));
    }
    IN_TABLE(sheet) {
        for (uint32_t i = 0; i < count; i++) {
            const struct sampled_function *function =
                &profile->functions[profile->function_order[i]];
            SCOPED_STRING where = whereabouts(profile, function);
            SCOPED_STRING brief = fitted(where, sheet->width - MARGIN - FIGURES - width);
            put_note(sheet, i ? "" : "Functions", "%s%*s  %6s%s%s", names[i],
                     (int)(width - display_width(names[i])), "",
                     quantity_text(cost_share(profile, function->self), QUANTITY_SHARE).text,
                     *brief ? "  " : "", brief);
        }
        note_base(sheet, profile);
        if (profile->is_of_regions)
            note_regions(sheet, profile);
    }
}

const struct section top_functions_section = {FORMAT_SUMMARY, .write = write_top_functions};

static void put_row(struct sheet *sheet, const struct profile *profile,
                    const struct sampled_function *function, bool total_first)
{
    IN_ROW(sheet) {
        SCOPED_STRING where = whereabouts(profile, function);
        put_function_label(sheet, function);
        put_cost(sheet, profile, total_first ? function->total : function->self,
                 total_first ? "Total" : "Self");
        put_value(sheet, cost_share(profile, total_first ? function->self : function->total),
                  QUANTITY_SHARE, .heading = total_first ? "Self" : "Total", .detail = "share");
        put_text(sheet, where, .heading = "Where", .least = 16);
        if (sheet->format == FORMAT_HTML) {
            SCOPED_STRING source =
                function->file && function->line
                    ? new_string("%s:%u", path_file_name(function->file), function->line)
                    : NULL;
            put_text(sheet, source, .heading = "Source", .least = 16);
            put_value(sheet,
                      function->self.samples ? value_of((double)function->self.samples)
                                             : VALUE_MEANINGLESS,
                      QUANTITY_COUNT, .heading = "Samples");
        }
    }
}

static bool is_much_unsampled(const struct profile *profile)
{
    const struct sampled_function *most = &profile->functions[profile->function_order[0]];
    return most->kind == FUNCTION_NOT_SAMPLED && !profile->problems.count && !profile->lost;
}

static void note_samples(struct sheet *sheet, const struct results *results, bool has_estimates)
{
    const struct profile *profile = &results->overview.profile;
    const char *regions = results->report.view.region;
    SCOPED_STRING text =
        new_string("Shares are of %s of CPU time%s, from %s.",
                   quantity_text((struct value){profile->time, .partial = profile->is_partial},
                                 QUANTITY_SECONDS)
                       .text,
                   regions ? " in these regions" : "",
                   quantity_of(profile->samples, "sample", "samples").text);
    if (profile->is_partial)
        string_append(&text, " ", "The rest of that time is unknown, and in no share.");
    if (!regions && is_much_unsampled(profile))
        string_append(&text, " ",
                      "(not sampled) is the time of short commands and threads' starts.");
    if (regions)
        string_append(&text, " ", "Their time in the kernel is (not sampled).");
    if (has_estimates)
        string_append(&text, " ", "~ marks what rests on fewer than %d.", FEW_SAMPLES);
    put_note(sheet, NULL, "%s", text);
    note_regions(sheet, profile);
    if (profile->in_bare_python > PYTHON_SHARE * profile->time)
        put_note(sheet, "Python", "from 3.12 on, PYTHONPERFSUPPORT=1 shows its own functions");
    if (profile->lost)
        put_note(sheet, "Lost", "%s of %s; their time is (not sampled)",
                 quantity_count((double)profile->lost).text,
                 quantity_of(profile->taken + profile->lost, "sample", "samples").text);
    if (profile->truncated)
        put_note(sheet, "Cut", "%s of %s; their outer callers' total times lack them",
                 quantity_count((double)profile->truncated).text,
                 quantity_of(profile->taken, "stack", "stacks").text);
}

static void write_by_self(struct sheet *sheet, const struct results *results)
{
    const struct profile *profile = &results->overview.profile;
    const uint32_t most = profile_rows(sheet, results, BY_SELF);
    uint32_t shown = 0, all = 0;
    bool has_estimates = false;
    IN_TABLE(sheet, .name = "functions", .title = "Functions", .about = "by self time", .keys = 1) {
        for (; all < profile->function_count; all++) {
            const struct sampled_function *function =
                &profile->functions[profile->function_order[all]];
            if (function->self.time <= 0)
                break;
            if (shown == most || !is_worth_a_row(results, function->self, SLIGHT_SHARE))
                continue;
            put_row(sheet, profile, function, false);
            has_estimates |= cost_time(function->self).estimated;
            shown++;
        }
        if (shown < all)
            put_note(sheet, NULL, "The first %u of %s; %s.", shown,
                     quantity_of(all, "function", "functions").text,
                     results->report.view.top ? "--top chooses how many" : "--all lists every one");
        note_samples(sheet, results, has_estimates);
    }
}

static int most_total_first(const void *left, const void *right, void *functions)
{
    const struct sampled_function *all = functions;
    const struct sampled_function *a = &all[*(const uint32_t *)left];
    const struct sampled_function *b = &all[*(const uint32_t *)right];
    return a->total.time != b->total.time ? ORDER(b->total.time, a->total.time)
                                          : ORDER(a->first_node, b->first_node);
}

/* A link within a library's chain of calls, which gets all of its time from the one before and
 * hands all to the next. */
static bool only_passes_on(const struct profile *profile, const struct sampled_function *function)
{
    const struct stack_node *node = &profile->nodes[function->first_node];
    const uint32_t caller = profile->nodes[node->parent].function;
    return function->kind == FUNCTION_NAMED && !function->file && caller != PROFILE_NONE &&
           profile->functions[caller].library == function->library &&
           profile->functions[caller].total.samples == function->total.samples &&
           profile->nodes[node->first_child].total.samples == function->total.samples;
}

static void write_by_total(struct sheet *sheet, const struct results *results)
{
    const struct profile *profile = &results->overview.profile;
    SCOPED uint32_t *order =
        sorted_positions(profile->function_count, most_total_first, profile->functions);
    const uint32_t most = profile_rows(sheet, results, BY_TOTAL);
    IN_TABLE(sheet, .name = "callers", .title = "Callers",
             .about = "by time with all that they call", .keys = 1)
        for (uint32_t i = 0, shown = 0; i < profile->function_count && shown < most; i++) {
            const struct sampled_function *function = &profile->functions[order[i]];
            const struct cost callees = {.time = function->total.time - function->self.time};
            const bool tells = function->first_node && is_telling_caller(function) &&
                               !only_passes_on(profile, function);
            if (function->total.samples > function->self.samples &&
                is_worth_a_row(results, callees, NOTABLE_SHARE) && (tells || results->report.all)) {
                put_row(sheet, profile, function, true);
                shown++;
            }
        }
}

static void write_functions(struct sheet *sheet, const struct results *results)
{
    if (!shows_profile(results))
        return;
    write_by_self(sheet, results);
    write_by_total(sheet, results);
}

const struct section functions_section = {FORMAT_TABLE | FORMAT_HTML, .write = write_functions};

static void put_for_programs(struct sheet *sheet, const struct profile *profile,
                             const struct sampled_function *function)
{
    const struct sampled_library *library = function_library(profile, function);
    put_scope(sheet, "function");
    put_text(sheet, function->name, .name = "name");
    put_text(sheet, library ? library->name : NULL, .name = "object");
    put_text(sheet, function->file ? path_file_name(function->file) : NULL, .name = "file");
    put_id(sheet, function->line ? (int64_t)function->line : -1, .name = "line");
    put_count(sheet, function->self.samples, .name = "samples");
    put_seconds(sheet, cost_in_run(profile, function->self), .name = "self_time");
    put_seconds(sheet, cost_in_run(profile, function->total), .name = "time");
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
    put_text(sheet, function->file, .csv = "file_path");
    put_text(sheet, library ? library->path : NULL, .csv = "object_path");
}

void write_function_rows(struct sheet *sheet, const struct results *results)
{
    const struct profile *profile = &results->overview.profile;
    IN_TABLE(sheet, .name = "functions")
        for (uint32_t i = 0; profile->was_asked_for && i < profile->function_count; i++) {
            const struct sampled_function *function =
                &profile->functions[profile->function_order[i]];
            if (function->total.time > 0 && function_is_exported(function))
                IN_ROW(sheet)
                    put_for_programs(sheet, profile, function);
        }
}

const struct section function_rows_section = {FORMAT_JSON, .write = write_function_rows};

void put_process_profile(struct sheet *sheet, const struct process *process)
{
    if (sheet->format != FORMAT_JSON)
        return;
    const struct process_profile profile = profile_read(process);
    if (!profile.was_asked_for)
        put_text(sheet, NULL, .name = "profile");
    else
        IN_GROUP(sheet, .name = "profile") {
            put_count(sheet, profile.is_damaged ? NAN : (double)profile.samples, .name = "samples");
            put_count(sheet, profile.is_damaged ? NAN : (double)profile.lost, .name = "lost");
            put_count(sheet, profile.is_damaged ? NAN : (double)profile.truncated,
                      .name = "truncated");
            put_text(sheet, profile.problem, .name = "problem");
        }
}

void put_profile_problems(struct sheet *sheet, const struct profile *profile, uint32_t most)
{
    const struct keyset *problems = &profile->problems;
    for (uint32_t i = 0; i < problems->count && i < most; i++) {
        const struct key *problem = problems->keys[i];
        SCOPED_STRING share =
            new_string(" (%s of %s)", quantity_count((double)problem->uses).text,
                       quantity_of(profile->processes, "process", "processes").text);
        put_note(sheet, "Not sampled", "%s%s", problem->text,
                 problem->uses < profile->processes ? share : "");
    }
    if (problems->count > most)
        put_note(sheet, "", "and %u more, which --all lists", problems->count - most);
}
