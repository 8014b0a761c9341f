/* `perfrt groups`: lists the performance groups, and explains one. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "groups/built_in.h"
#include "groups/catalog.h"
#include "groups/file.h"
#include "tools/lib/display.h"
#include "tools/lib/options.h"

static const char *other_cpu;
static bool lists_cpus;

static void print_row(struct span first, int width, struct span second)
{
    SCOPED_STRING raw = text_of_span(first);
    SCOPED_STRING left = display_escaped(raw, "");
    const int padding = second.length ? MAX(width - (int)display_width(left), 0) + 2 : 0;

    print("  %s%*s%.*s\n", left, padding, "", (int)second.length, second.at);
}

static bool read_group(struct catalog *catalog, const char *name, struct group_source *source,
                       struct group *group)
{
    struct problem problem;
    const bool read =
        catalog_find(catalog, span_trim(span_of(name)), source, &problem) &&
        group_parse(group, source->path ? source->path : source->name, source->text, &problem);
    fflush(stdout);
    if (!read)
        complain("%s", problem.text);
    for (uint32_t i = 0; read && i < group->lost_metrics; i++) {
        group_tell_lost_metric(group, source->path ? source->path : source->name, i, &problem);
        complain("%s", problem.text);
    }
    return read;
}

struct listing {
    struct catalog *catalog;
    int width;
    bool faulty;
};

static void measure_name(const char *name, void *context)
{
    struct listing *listing = context;
    listing->width = MAX(listing->width, (int)span_of(name).length);
}

static void list_group(const char *name, void *context)
{
    struct listing *listing = context;
    struct group_source source;
    struct group group;
    char text[1024] = "";
    if (!read_group(listing->catalog, name, &source, &group)) {
        listing->faulty = true;
        return;
    }
    text_append(text, sizeof text, "%.*s", SPAN_ARGS(group.summary));
    if (source.path)
        text_append(text, sizeof text, " (%s)", source.path);
    print_row(span_of(name), listing->width, span_trim(span_of(text)));
}

static int list_groups(struct catalog *catalog)
{
    struct listing listing = {catalog, 0, false};
    if (catalog->model.length)
        print("Groups for %.*s (%s):\n", SPAN_ARGS(catalog->model), catalog->cpu);
    else
        print("Groups for every CPU; %s has no built-in ones of its own:\n",
              catalog->cpu[0] ? catalog->cpu : "this one");
    catalog_each(catalog, measure_name, &listing);
    catalog_each(catalog, list_group, &listing);
    puts("\n`perfrt groups NAME` explains one, and `perfrt run -g NAME` counts it.");
    return listing.faulty ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int list_models(void)
{
    struct model model;
    int width = 0;
    for (struct span rest = models_built_in(); models_next(&rest, &model);)
        width = MAX(width, (int)model.pattern.length);
    for (struct span rest = models_built_in(); models_next(&rest, &model);)
        printf("%-*.*s  %.*s (%.*s)\n", width, SPAN_ARGS(model.pattern), SPAN_ARGS(model.name),
               SPAN_ARGS(model.directories));
    return EXIT_SUCCESS;
}

static void print_events(const struct group *group)
{
    int width = 0;
    puts(group->counter_count ? "\nEvents" : "\nNo events");
    for (uint32_t i = 0; i < group->counter_count; i++)
        width = MAX(width, (int)group->counters[i].variable.length);
    for (uint32_t i = 0; i < group->counter_count; i++)
        print_row(group->counters[i].variable, width, group->counters[i].event);
}

static void print_metrics(const struct group *group)
{
    char labels[GROUP_MAX_METRICS][512];
    int width = 0;
    if (group->metric_count)
        puts("\nMetrics");
    for (uint32_t i = 0; i < group->metric_count; i++) {
        const struct group_metric *metric = &group->metrics[i];
        const int length =
            snprintf(labels[i], sizeof labels[i], metric->unit.length ? "%.*s [%.*s]" : "%.*s%.*s",
                     SPAN_ARGS(metric->name), SPAN_ARGS(metric->unit));
        width = MAX(width, length);
    }
    for (uint32_t i = 0; i < group->metric_count; i++)
        print_row(span_of(labels[i]), width, group->metrics[i].formula);
}

static int explain_group(struct catalog *catalog, const char *name)
{
    struct group_source source;
    struct group group;
    if (!read_group(catalog, name, &source, &group))
        return EXIT_FAILURE;
    print("%s%s%.*s", source.name, group.summary.length ? ": " : "", (int)group.summary.length,
          group.summary.at);
    if (source.path)
        print("\nFrom %s", source.path);
    puts(group.needs_no_smt ? "\nOnly for machines with SMT off" : "");
    print_events(&group);
    print_metrics(&group);
    for (struct span rest = group.description, line; group_next_line(&rest, &line);) {
        const struct span text = span_trim(line);
        print("%s%.*s\n", line.at == group.description.at ? "\n" : "",
              text.length ? (int)(text.at + text.length - line.at) : 0, line.at);
    }
    return EXIT_SUCCESS;
}

static int run(char **name)
{
    struct catalog catalog;

    if (lists_cpus)
        return list_models();
    catalog_identify(&catalog, other_cpu);
    if (other_cpu && !catalog.model.length)
        complain("no model matches the ID \"%s\"; `perfrt groups --cpus` lists them", other_cpu);
    return *name ? explain_group(&catalog, *name) : list_groups(&catalog);
}

static const struct option options[] = {
    {"--cpu", "ID", "for another processor, such as GenuineIntel-6-8F or AuthenticAMD-25-11",
     .text = &other_cpu},
    {"--cpus", NULL, "list the processors that have groups of their own", .flag = &lists_cpus},
    {0},
};

const struct command groups_command = {
    .name = "perfrt groups",
    .usage =
        "[OPTION...] [NAME|FILE]\n\n"
        "Lists the groups that `perfrt run -g` takes, or shows one group's events and formulas.\n",
    .notes = "Files under PERFRT_GROUP_PATH come before the built-in groups.\n",
    .options = options,
    .run = run,
    .most_operands = 1,
    .if_too_many = "`perfrt groups` explains one group at a time",
};
