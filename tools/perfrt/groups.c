/* `perfrt groups`: lists the performance groups, and explains one. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/settings.h"
#include "groups/catalog.h"
#include "groups/file.h"
#include "groups/models.h"
#include "tools/perfrt/commands.h"

static const char help[] =
    "Usage: perfrt groups [NAME|FILE] [--cpu ID]\n"
    "\n"
    "Lists the groups that `perfrt run -g` takes, or shows one group's events and formulas.\n"
    "\n"
    "  --cpu ID     for another processor, such as GenuineIntel-6-8F or AuthenticAMD-25-11\n"
    "  --cpus       list the processors that have groups of their own\n"
    "  -h, --help   show this text\n"
    "\n"
    "Files under PERFRT_GROUP_PATH come before the built-in groups.\n";

static int larger(int a, int b)
{
    return a > b ? a : b;
}

/* A file's control characters must not reach the terminal. */
static void print_padded(struct span text, int width)
{
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char c = (unsigned char)text.at[i];
        putchar(c == '\t' ? ' ' : c < ' ' || c == 0x7f ? '?' : c);
        width -= (c & 0xc0) != 0x80;
    }
    printf("%*s", larger(width, 0), "");
}

static void print_row(struct span first, int width, struct span second)
{
    fputs("  ", stdout);
    print_padded(first, second.length ? width + 2 : 0);
    print_padded(second, 0);
    putchar('\n');
}

static bool read_group(struct catalog *catalog, const char *name, struct group_source *source,
                       struct group *group)
{
    struct problem problem;
    if (catalog_find(catalog, span_trim(span_of(name)), source, &problem) &&
        group_parse(group, source->path ? source->path : source->name, source->text, &problem))
        return true;
    fflush(stdout);
    complain("%s", problem.text);
    return false;
}

struct listing {
    struct catalog *catalog;
    int width;
    bool faulty;
};

static void measure_name(const char *name, void *context)
{
    struct listing *listing = context;
    listing->width = larger(listing->width, (int)span_of(name).length);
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
        printf("Groups for %.*s (%s):\n", SPAN_ARGS(catalog->model), catalog->cpu);
    else
        printf("Groups for every CPU; %s has no built-in ones of its own:\n",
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
        width = larger(width, (int)model.pattern.length);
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
        width = larger(width, (int)group->counters[i].variable.length);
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
        width = larger(width, snprintf(labels[i], sizeof labels[i],
                                       metric->unit.length ? "%.*s [%.*s]" : "%.*s%.*s",
                                       SPAN_ARGS(metric->name), SPAN_ARGS(metric->unit)));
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
    print_padded(span_of(source.name), 0);
    fputs(group.summary.length ? ": " : "", stdout);
    print_padded(group.summary, 0);
    if (source.path) {
        fputs("\nFrom ", stdout);
        print_padded(span_of(source.path), 0);
    }
    puts(group.needs_no_smt ? "\nOnly for machines with SMT off" : "");
    print_events(&group);
    print_metrics(&group);
    for (struct span rest = group.description, line; group_next_line(&rest, &line);) {
        const struct span text = span_trim(line);
        fputs(line.at == group.description.at ? "\n" : "", stdout);
        print_padded((struct span){line.at, text.length ? text.at + text.length - line.at : 0}, 0);
        putchar('\n');
    }
    return EXIT_SUCCESS;
}

int command_groups(int argc, char **argv)
{
    static const struct option options[] = {
        {"cpu", required_argument, NULL, 'c'},
        {"cpus", no_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *cpu = NULL;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout), EXIT_SUCCESS;
        if (option == 'l')
            return list_models();
        if (option != 'c') {
            complain(option == ':' ? "%s needs a value; see `perfrt groups --help`"
                                   : "unknown option %s; see `perfrt groups --help`",
                     argv[optind - 1]);
            return EXIT_USAGE;
        }
        cpu = optarg;
    }
    if (argc - optind > 1) {
        complain("`perfrt groups` explains one group at a time");
        return EXIT_USAGE;
    }
    struct catalog catalog;
    settings_load();
    catalog_identify(&catalog, cpu);
    if (cpu && !catalog.model.length)
        complain("no model matches the ID \"%s\"; `perfrt groups --cpus` lists them", cpu);
    return optind < argc ? explain_group(&catalog, argv[optind]) : list_groups(&catalog);
}
