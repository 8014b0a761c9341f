/* The lines that only the summary after `perfrt run` has. */
#include <string.h>

#include "tools/lib/display.h"
#include "tools/report/sections/sections.h"

enum { TOP_REGIONS = 5, PATH_WIDTH = 28 };

static void write_split(struct sheet *sheet, const struct results *results)
{
    IN_TABLE(sheet)
        for (int on_cpu = 1; on_cpu >= 0; on_cpu--) {
            SCOPED_STRING text = time_split_text(&results->overview.split, on_cpu);
            if (*text)
                put_note(sheet, on_cpu ? "On CPU" : "Off CPU", "%s", text);
        }
}

const struct section split_section = {FORMAT_SUMMARY, .write = write_split};

static void tell_confined(char **list, const struct confinement *confined)
{
    const uint32_t all = cpuset_count(&confined->cpus);
    SCOPED_STRING cpus = cpus_text(&confined->cpus);
    string_append(list, ", ", "%s", quantity_count((double)confined->threads).text);
    if (confined->sizes.min == all)
        string_append(list, " ", "confined to CPU%s %s", all == 1 ? "" : "s", cpus);
    else if (confined->shared)
        string_append(list, " ", "confined to parts of CPUs %s", cpus);
    else
        string_append(list, " ", "on CPUs %s, each with %s of its own", cpus,
                      confined->sizes.max == 1 ? "one" : "some");
    if (confined->lone_mains == confined->threads)
        string_append(list, " ", "(no workers)");
}

static void write_placement(struct sheet *sheet, const struct results *results)
{
    static const char *const words[] = {
        [PLACEMENT_NONE] = "unpinned",
        [PLACEMENT_SKIPPED] = "skipped",
        [PLACEMENT_APPLICATION] = "placed by the application",
    };
    const struct overview *overview = &results->overview;
    uint64_t threads[COUNT_OF(overview->placements)];
    memcpy(threads, overview->placements, sizeof threads);
    threads[PLACEMENT_NONE] -= overview->confined.threads;

    SCOPED_STRING list = NULL;
    SCOPED_STRING cpus = cpus_text(&overview->pinned_cpus);
    if (threads[PLACEMENT_PINNED])
        string_append(&list, ", ", "%s pinned to CPU%s %s",
                      quantity_count((double)threads[PLACEMENT_PINNED]).text,
                      cpuset_count(&overview->pinned_cpus) == 1 ? "" : "s", cpus);
    if (overview->confined.threads)
        tell_confined(&list, &overview->confined);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i] && threads[i])
            string_append(&list, ", ", "%s %s", quantity_count((double)threads[i]).text, words[i]);
    if (list && threads[PLACEMENT_NONE] != overview->all.threads)
        IN_TABLE(sheet)
            put_note(sheet, "Threads", "%s", list);
}

const struct section placement_section = {FORMAT_SUMMARY, .write = write_placement};

static void write_sums(struct sheet *sheet, const struct results *results)
{
    const struct process_sums *all = &results->overview.all;
    IN_TABLE(sheet,
             .title = all->threads + results->overview.shorts.commands > 1 ? "Sums" : "Counts")
        IN_ROW(sheet)
            put_event_totals(sheet, &results->overview, &all->counts, "");
    IN_TABLE(sheet, .title = "Metrics")
        IN_ROW(sheet)
            put_metric_totals(sheet, &results->overview, &all->counts, process_sums_elapsed(all));
}

const struct section sums_section = {FORMAT_SUMMARY, .write = write_sums};

static double weight_of(const struct call_path *path)
{
    return path->time.known ? path->elapsed.seconds : -1;
}

static int longest_first(const void *left, const void *right, void *paths)
{
    const struct call_path *all = paths;
    return ORDER(weight_of(&all[*(const uint32_t *)right]),
                 weight_of(&all[*(const uint32_t *)left]));
}

/* The name, after as many of its ancestors as fit. */
static char *short_path(const struct call_tree *tree, const struct call_path *path)
{
    const char *text = display_escaped(path->name, "");
    for (size_t needed = 0; needed <= PATH_WIDTH && path->parent != NO_PARENT;
         path = &tree->paths[path->parent]) {
        const char *outer = display_escaped(tree->paths[path->parent].name, "");
        needed =
            display_width(outer) + 1 + display_width(text) + (path->depth > 1 ? strlen(".../") : 0);
        text = new_string("%s/%s", needed <= PATH_WIDTH ? outer : "...", text);
    }
    return display_shortened(text, PATH_WIDTH);
}

static void write_top_regions(struct sheet *sheet, const struct results *results)
{
    const struct call_tree *tree = &results->overview.regions;
    uint32_t *order = sorted_positions(tree->count, longest_first, tree->paths);
    char *names[TOP_REGIONS];
    uint32_t count = 0, width = 0;
    for (; count < TOP_REGIONS && count < tree->count && tree->paths[order[count]].time.known;
         count++) {
        names[count] = short_path(tree, &tree->paths[order[count]]);
        width = (uint32_t)fmax(width, display_width(names[count]));
    }
    IN_TABLE(sheet)
        for (uint32_t i = 0; i < count; i++) {
            const struct call_path *path = &tree->paths[order[i]];
            SCOPED_STRING basis =
                path->folded ? new_string("threads in turn")
                : path->elapsed.threads > 1 && path->elapsed.threads < path->time.known
                    ? new_string("%s of %s, one after another",
                                 quantity_count((double)path->elapsed.threads).text,
                                 quantity_of(path->time.known, "thread", "threads").text)
                : path->elapsed.threads > 1
                    ? new_string("%s in turn",
                                 quantity_of(path->elapsed.threads, "thread", "threads").text)
                : path->time.known > 1
                    ? new_string("slowest of %s",
                                 quantity_of(path->time.known, "thread", "threads").text)
                    : new_string("%s", quantity_of(path->calls + path->open, "call", "calls").text);
            struct value time = call_path_sum(&path->time);
            time.number = weight_of(path);
            time.estimated |= path->elapsed.estimated;
            put_note(sheet, i ? "" : "Top regions", "%s%*s  %7s  %s%s", names[i],
                     (int)(width - display_width(names[i])), "",
                     quantity_text(time, QUANTITY_SECONDS).text, basis,
                     path->open ? ", unfinished" : "");
        }
}

const struct section top_regions_section = {FORMAT_SUMMARY, .write = write_top_regions};
