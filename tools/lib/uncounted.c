#include "tools/lib/uncounted.h"

#include <string.h>

#include "backends/events/events.h"
#include "backends/events/vendor.h"
#include "base/loading/module.h"

struct search {
    struct nearest nearest;
    char best[SPELLING_SIZE];
};

static void offer(const char *name, const char *description, void *context)
{
    (void)description;
    struct search *const search = context;
    if (search->nearest.best && !search->nearest.distance)
        return;
    nearest_offer(&search->nearest, name);
    if (search->nearest.best == name)
        search->nearest.best = memcpy(search->best, name, strlen(name) + 1);
}

static void match(const char *name, const char *description, void *wanted)
{
    (void)description;
    if (span_is(*(struct span *)wanted, name))
        *(struct span *)wanted = span_of(NULL);
}

static bool check_on_socket(const struct likwid_module *names, struct span event,
                            struct problem *problem)
{
    struct search search = {.nearest.typed = event};
    names->each_of_sockets(match, &event);
    if (!event.length)
        return true;
    names->each_of_sockets(offer, &search);
    return problem_set(
        problem, "LIKWID has no event '%.*s' for a counter outside the cores; did you mean %s?",
        SPAN_ARGS(event), search.best);
}

static bool check_on_core(struct span event, struct problem *problem)
{
    char text[2 * SPELLING_SIZE] = "";
    text_append(text, sizeof text, "%.*s", (int)event.length, event.at);
    return events_parse(&(struct event_list){0}, text, problem);
}

bool uncounted_are_well_spelled(const struct selection *selection, struct problem *problem)
{
    struct module names = {0};
    struct span rest = span_of(selection->uncounted_on_cores), event;
    bool valid = true;
    while (valid && span_next(&rest, '\n', &event))
        valid = !event.length || check_on_core(event, problem);
    /* Without the module nothing can be called wrong. */
    if (!valid || !selection->uncounted_on_sockets[0] ||
        !module_open(&names, "likwid_names", problem))
        return valid;
    for (rest = span_of(selection->uncounted_on_sockets); valid && span_next(&rest, '\n', &event);)
        valid = check_on_socket(names.entry, event, problem);
    module_close(&names);
    return valid;
}
