/* The values of -g: groups' names, and event strings such as L1D_REPLACEMENT:PMC0:EDGEDETECT. */
#include <stdio.h>
#include <string.h>

#include "backends/events/pmu.h"
#include "backends/events/spelling.h"
#include "base/machine/machine.h"
#include "base/settings/log.h"
#include "tools/likwid/commands.h"
#include "tools/likwid/job.h"

static bool names_counter(const char *set, const char *wanted)
{
    for (struct span rest = span_of(set), item, event, counter; spelling_next(&rest, &item);)
        if (span_next(&item, ':', &event) && span_next(&item, ':', &counter) &&
            span_is(counter, wanted))
            return true;
    return false;
}

static void add_fixed_counters(FILE *file, const char *set)
{
    static const char *const fixed[][2] = {{"FIXC0", "INSTR_RETIRED_ANY"},
                                           {"FIXC1", "CPU_CLK_UNHALTED_CORE"},
                                           {"FIXC2", "CPU_CLK_UNHALTED_REF"},
                                           {"FIXC3", "TOPDOWN_SLOTS"}};
    const struct pmu_cores *cores = pmu_cores();
    struct pmu_alias alias;
    char id[CPU_ID_SIZE];

    if (!cpu_id_read(id) || !strstr(id, "GenuineIntel"))
        return;
    const bool has_slots = cores->count && pmu_find_alias(cores->pmus, span_of("slots"), &alias);
    for (size_t i = 0; i < COUNT_OF(fixed) - !has_slots; i++)
        if (!names_counter(set, fixed[i][0]))
            fprintf(file, "%s %s\n", fixed[i][0], fixed[i][1]);
}

static void write_group(const char *path, const char *set)
{
    FILE *file = fopen(path, "we");

    if (!file)
        give_up("cannot write %s: %s", path, error_text(errno));
    fputs("EVENTSET\n", file);
    for (struct span rest = span_of(set), item, event; spelling_next(&rest, &item);) {
        char tidy[SPELLING_SIZE];

        if (!item.length)
            continue;
        struct span counter = span_of(spelling_tidy(item, tidy) ? tidy : "");
        if (!span_next(&counter, ':', &event) || !event.length || !counter.length)
            give_up("-g has '%.*s'; write EVENT:COUNTER[:OPTION], as in INSTR_RETIRED_ANY:FIXC0",
                    SPAN_ARGS(item));
        fprintf(file, "%s %.*s\n", counter.at, (int)event.length, event.at);
    }
    add_fixed_counters(file, set);
    if (fclose(file) != 0)
        give_up("cannot write %s: %s", path, error_text(errno));
}

void event_sets_add(struct job *job, const struct strings *sets)
{
    uint32_t strings = 0;

    for (size_t i = 0; i < sets->count; i++) {
        const char *group = sets->items[i];

        if (strchr(group, ':')) {
            group = ++strings == 1 ? new_string("%s/Custom.txt", job->directory)
                                   : new_string("%s/Custom%u.txt", job->directory, strings);
            write_group(group, sets->items[i]);
        }
        job_option(job, "--group", group);
    }
}
