#include "tools/report/render/likwid/likwid.h"

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/render/likwid/tables.h"

#define RUNTIME "Runtime (RDTSC)"

/* The tables of one group, for one region or for the whole run. */
struct section {
    FILE *out;
    struct likwid_run *run;
    const char *region; /* or null */
    const struct likwid_row *row;
    uint32_t group;
};

/* A table of values, and its twin with their statistics. */
struct pair {
    struct likwid_sheet values, stats;
};

enum value_kind {
    VALUE_NOT_KEPT, /* such as one channel of a socket's total */
    VALUE_TIME,
    VALUE_CALLS,
    VALUE_COUNT,
    VALUE_METRIC,
    VALUE_SOCKET
};

static bool has_stats(const struct likwid_run *run)
{
    return run->layout->stats || run->columns.count > 1;
}

static void print_sheet(FILE *out, const struct likwid_run *run, struct likwid_sheet *sheet)
{
    const uint32_t values = run->columns.count + 2;
    const uint32_t others = has_stats(run) ? 6 : run->layout->markers ? 5 : 4;
    if (run->layout->csv)
        likwid_sheet_csv(sheet, out, values > others ? values : others);
    else
        likwid_sheet_frame(sheet, out);
}

static void print_machine(FILE *out, const struct likwid_run *run)
{
    static const char rule[] =
        "--------------------------------------------------------------------------------";
    SCOPED_STRING clock =
        isnan(run->gigahertz) ? new_string("-") : new_string("%.2f GHz", run->gigahertz);
    const char *const lines[][2] = {{"CPU name:", run->layout->cpu_name},
                                    {"CPU type:", run->layout->cpu_type},
                                    {"CPU clock:", clock}};
    if (!run->layout->csv) {
        fprintf(out, "%s\n", rule);
        for (size_t i = 0; i < COUNT_OF(lines); i++)
            fprintf(out, "%s\t%s\n", lines[i][0], lines[i][1]);
        fprintf(out, "%s\n", rule);
        return;
    }
    struct likwid_sheet title = {.columns = 3}, sheet = {.columns = 2};
    likwid_sheet_text(&title, "STRUCT");
    likwid_sheet_text(&title, "Info");
    likwid_sheet_text(&title, "%zu", COUNT_OF(lines));
    print_sheet(out, run, &title);
    for (size_t i = 0; i < 2 * COUNT_OF(lines); i++)
        likwid_sheet_text(&sheet, "%s", lines[i / 2][i % 2]);
    print_sheet(out, run, &sheet);
}

/* Only CSV gives each table a title. */
static void print_title(const struct section *section, const char *kind,
                        const struct likwid_sheet *sheet)
{
    struct likwid_sheet title = {.columns = section->region ? 5 : 4};
    if (!section->run->layout->csv)
        return;
    likwid_sheet_text(&title, "TABLE");
    if (section->region)
        likwid_sheet_text(&title, "Region %s", section->region);
    likwid_sheet_text(&title, "Group %u %s", section->group + 1, kind);
    likwid_sheet_text(&title, "%s", section->run->group_names.keys[section->group]->text);
    likwid_sheet_text(&title, "%u", sheet->count / sheet->columns - 1);
    print_sheet(section->out, section->run, &title);
}

/* `second` is the heading of a second column of names, or null. */
static struct likwid_sheet start_values(const struct likwid_run *run, const char *first,
                                        const char *second)
{
    struct likwid_sheet sheet = {.columns = run->columns.count + (second ? 2 : 1)};
    likwid_sheet_text(&sheet, "%s", first);
    if (second)
        likwid_sheet_text(&sheet, "%s", second);
    for (uint32_t c = 0; c < run->columns.count; c++)
        likwid_sheet_text(&sheet, "%s", run->columns.keys[c]->text);
    return sheet;
}

static struct pair start_pair(const struct likwid_run *run, const char *first, const char *second)
{
    const char *const headings[] = {first, second, "Sum", "Min", "Max", "Avg"};
    struct pair pair = {.values = start_values(run, first, second)};
    for (size_t i = 0; has_stats(run) && i < COUNT_OF(headings); i++) {
        if (!headings[i])
            continue;
        likwid_sheet_text(&pair.stats, "%s", headings[i]);
        pair.stats.columns++;
    }
    return pair;
}

/* `which` counts the counters or metrics of the group's file. */
static bool ask(const struct section *section, enum value_kind kind, uint32_t which,
                uint32_t column, double *value)
{
    const struct likwid_given *given = section->run->given;
    const struct recorded_group *group = section->run->groups[section->group].groups[0];
    *value = given->seconds;
    if (kind == VALUE_TIME)
        return true;
    const bool metric = kind == VALUE_METRIC;
    const struct likwid_question question = {group->name, metric ? NULL : group->event_names[which],
                                             metric ? &group->parsed.metrics[which] : NULL, column};
    return given->give(given->context, &question, value);
}

/* Returns the total of the columns that took part. */
static struct total add_values(const struct section *section, struct likwid_sheet *sheet,
                               enum value_kind kind, uint32_t which)
{
    const struct metric_set *group = &section->run->groups[section->group];
    const struct likwid_sockets *sockets = &section->run->sockets;
    struct total total = {.unknown = section->run->lacks_ranks};
    for (uint32_t c = 0; c < section->run->columns.count; c++) {
        const struct likwid_sum *sum = likwid_sum_at(section->row, c);
        double value = NAN;
        if (kind == VALUE_NOT_KEPT) {
            total_add(&total, value);
        } else if (section->run->given) {
            if (ask(section, kind, which, c, &value))
                total_add(&total, value);
        } else if (kind == VALUE_SOCKET) {
            if (sockets->columns[c].holds) {
                value =
                    likwid_socket_figure(sockets, which, section->region, c, &section->run->notes);
                total_add(&total, value);
            }
        } else if (sum) {
            value = kind == VALUE_TIME    ? sum->time
                    : kind == VALUE_CALLS ? (double)sum->calls
                    : kind == VALUE_COUNT ? likwid_count(group, which, sum)
                                          : likwid_metric(group, which, sum);
            total_add(&total, value);
        }
        likwid_sheet_number(sheet, value);
    }
    return total;
}

static void add_line(const struct section *section, struct pair *pair, const char *name,
                     const char *counter, enum value_kind kind, uint32_t which)
{
    likwid_sheet_text(&pair->values, "%s", name);
    if (counter)
        likwid_sheet_text(&pair->values, "%s", counter);
    const struct total total = add_values(section, &pair->values, kind, which);
    if (!pair->stats.columns)
        return;
    const double stats[] = {value_whole(total_value(&total)), total_min(&total), total_max(&total),
                            total_mean(&total)};
    likwid_sheet_text(&pair->stats, "%s STAT", name);
    if (counter)
        likwid_sheet_text(&pair->stats, "%s", counter);
    for (size_t i = 0; i < COUNT_OF(stats); i++)
        likwid_sheet_number(&pair->stats, stats[i]);
}

static void print_region_info(const struct section *section)
{
    struct pair info = {.values = start_values(section->run, "Region Info", NULL)};
    add_line(section, &info, "RDTSC Runtime [s]", NULL, VALUE_TIME, 0);
    add_line(section, &info, "call count", NULL, VALUE_CALLS, 0);
    print_sheet(section->out, section->run, &info.values);
}

static void print_pair(const struct section *section, struct pair *pair, bool raw)
{
    print_title(section, raw ? "Raw" : "Metric", &pair->values);
    if (raw && section->region)
        print_region_info(section);
    print_sheet(section->out, section->run, &pair->values);
    if (!pair->stats.columns)
        return;
    print_title(section, raw ? "Raw STAT" : "Metric STAT", &pair->stats);
    print_sheet(section->out, section->run, &pair->stats);
}

static void print_counts(const struct section *section, const struct metric_set *group)
{
    const struct group *parsed = &group->groups[0]->parsed;
    struct pair pair = start_pair(section->run, "Event", "Counter");
    if (!parsed->metric_count)
        add_line(section, &pair, RUNTIME " [s]", "TSC", VALUE_TIME, 0);
    for (uint32_t c = 0; c < parsed->counter_count; c++) {
        SCOPED_STRING event =
            new_string("%.*s", SPAN_ARGS(event_name_of(parsed->counters[c].event)));
        SCOPED_STRING counter = new_string("%.*s", SPAN_ARGS(parsed->counters[c].variable));
        const int32_t wide =
            likwid_socket_count(&section->run->sockets, group->groups[0]->event_names[c]);
        if (!counter_is_plain(&parsed->counters[c]))
            add_line(section, &pair, event, counter, VALUE_NOT_KEPT, 0);
        else
            add_line(section, &pair, event, counter, wide < 0 ? VALUE_COUNT : VALUE_SOCKET,
                     wide < 0 ? c : (uint32_t)wide);
    }
    print_pair(section, &pair, true);
}

static void add_metric(const struct section *section, struct pair *pair,
                       const struct metric_set *group, const struct group_metric *definition)
{
    SCOPED_STRING name = likwid_metric_name(&group->groups[0]->parsed, definition);
    if (section->run->given) {
        add_line(section, pair, name, NULL, VALUE_METRIC,
                 (uint32_t)(definition - group->groups[0]->parsed.metrics));
        return;
    }
    for (uint32_t m = 0; m < group->count; m++) {
        if (group->items[m].definition == definition) {
            add_line(section, pair, name, NULL, VALUE_METRIC, m);
            return;
        }
    }
    const int32_t wide = likwid_socket_metric(&section->run->sockets, group->groups[0], definition);
    if (wide >= 0)
        add_line(section, pair, name, NULL, VALUE_SOCKET, (uint32_t)wide);
}

static void print_metrics(const struct section *section, const struct metric_set *group)
{
    const struct group *parsed = &group->groups[0]->parsed;
    struct pair pair = start_pair(section->run, "Metric", NULL);
    bool has_runtime = false;
    for (uint32_t m = 0; m < parsed->metric_count; m++)
        has_runtime |= span_is(parsed->metrics[m].name, RUNTIME);
    if (!has_runtime) /* scripts look for it, and perfrt's own groups leave it to the report */
        add_line(section, &pair, RUNTIME " [s]", NULL, VALUE_TIME, 0);
    for (uint32_t m = 0; m < parsed->metric_count; m++)
        add_metric(section, &pair, group, &parsed->metrics[m]);
    print_pair(section, &pair, false);
}

static void print_section(const struct section *section)
{
    const struct metric_set *group = &section->run->groups[section->group];
    if (!section->run->layout->csv) {
        SCOPED_STRING region = display_escaped(section->region ? section->region : "", "");
        SCOPED_STRING name = display_escaped(group->groups[0]->name, "");
        if (section->region)
            fprintf(section->out, "Region %s, ", region);
        fprintf(section->out, "Group %u: %s\n", section->group + 1, name);
    }
    print_counts(section, group);
    if (group->groups[0]->parsed.metric_count)
        print_metrics(section, group);
}

uint32_t report_likwid(const struct report *report, const struct likwid_layout *layout)
{
    struct likwid_run run = {.layout = layout};
    likwid_run_read(&run, report);
    print_machine(report->out, &run);
    for (uint32_t g = 0; g < run.group_count; g++) {
        if (!layout->markers)
            print_section(&(struct section){report->out, &run, NULL, &run.whole, g});
        for (uint32_t r = 0; r < run.region_count; r++)
            print_section(&(struct section){report->out, &run, run.region_names.keys[r]->text,
                                            &run.regions[r], g});
    }
    fflush(report->out);
    if (layout->markers && !run.region_count)
        complain("the program finished no marked region; compile it with -DLIKWID_PERFMON, or "
                 "leave out -m");
    likwid_run_explain(&run);
    return run.processes;
}

void report_likwid_given(FILE *out, const struct likwid_layout *layout,
                         const struct likwid_given *given)
{
    struct likwid_run run = {.layout = layout, .given = given};
    likwid_run_outline(&run);
    print_machine(out, &run);
    for (uint32_t g = 0; g < run.group_count; g++)
        print_section(&(struct section){out, &run, NULL, &run.whole, g});
}
