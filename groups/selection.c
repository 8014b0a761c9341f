#include "groups/selection.h"

#include <limits.h>
#include <string.h>

#include "base/machine/machine.h"
#include "base/settings/settings.h"
#include "base/system/environment.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "groups/catalog.h"
#include "groups/file.h"
#include "groups/formula.h"
#include "groups/likwid.h"

/* With a null `at`, only measures. */
struct writer {
    char *at;
    size_t length;
};

static void put(struct writer *writer, struct span text)
{
    if (writer->at)
        memcpy(writer->at + writer->length, text.at, text.length);
    writer->length += text.length;
}

static void put_events(struct writer *writer, const struct group *group,
                       const struct counter_bits *counters)
{
    char buffer[OPTIONS_EVENT_SIZE];
    struct counter_bits totals = {0};
    const size_t start = writer->length;
    for (uint32_t i = 0; counter_bits_next(counters, &i); i++) {
        const struct group_counter *const counter = &group->counters[i];
        if (counter->share.parts && counter_bits_have(&totals, counter->share.first))
            continue;
        if (counter->share.parts)
            counter_bits_add(&totals, counter->share.first);
        struct span event;
        counter_with_options(counter, buffer, &event);
        put(writer, span_of(writer->length > start ? "," : ""));
        put(writer, event);
    }
}

/* A metric within a larger one still asks for its own bundle: the larger may not fit. */
static bool needs_bundle(const struct group *group, uint32_t metric,
                         const struct counter_bits *countable)
{
    const struct counter_bits *const inputs = &group->metrics[metric].inputs;
    for (uint32_t i = 0; i < metric; i++)
        if (!memcmp(&group->metrics[i].inputs, inputs, sizeof *inputs))
            return false;
    uint32_t count = 0;
    for (uint32_t i = 0; counter_bits_next(inputs, &i); i++, count++)
        if (!counter_bits_have(countable, i))
            return false;
    return count > 1;
}

static void put_group(struct writer *writer, const char *earlier, const struct group *group,
                      const struct counter_bits *countable)
{
    put(writer, span_of(earlier));
    put(writer, span_of(earlier[0] && counter_bits_next(countable, &(uint32_t){0}) ? "," : ""));
    put_events(writer, group, countable);
    for (uint32_t i = 0; i < group->metric_count; i++) {
        if (!needs_bundle(group, i, countable))
            continue;
        put(writer, span_of(",{"));
        put_events(writer, group, &group->metrics[i].inputs);
        put(writer, span_of("}"));
    }
}

static const char *joined(const char *first, const char *separator, const char *second)
{
    const size_t size = strlen(first) + strlen(separator) + strlen(second) + 1;
    char *both = first[0] && second[0] ? memory_keep(size) : NULL;
    if (!both)
        return first[0] ? first : second;
    text_append(both, size, "%s%s%s", first, separator, second);
    return both;
}

static void warn(struct selection *selection, const char *text)
{
    const char *const kept = memory_keep_text(span_of(text));
    if (kept)
        selection->warning = joined(selection->warning ? selection->warning : "", "; ", kept);
}

static bool smt_is_active(void)
{
    uint64_t active;
    return sysroot_number(&active, CPU_DIRECTORY "/smt/active") && active;
}

/* Without its option an event would count something else, so it is left out. */
static struct counter_bits countable_events(const struct group *group)
{
    char buffer[OPTIONS_EVENT_SIZE];
    struct span event;
    struct counter_bits countable = {0};
    for (uint32_t i = 0; i < group->counter_count; i++)
        if (counter_with_options(&group->counters[i], buffer, &event) &&
            likwid_suits_this_machine(&group->counters[i]))
            counter_bits_add(&countable, i);
    return countable;
}

/* Once for each reason. */
static void warn_of_uncounted(struct selection *selection, const char *file,
                              const struct group *group, struct counter_bits settled)
{
    for (uint32_t i = 0; i < group->counter_count; i++) {
        if (counter_bits_have(&settled, i) || likwid_is_placeholder(&group->counters[i]))
            continue;
        const char *const why = counter_why_not_counted(&group->counters[i]);
        uint32_t more = 0;
        for (uint32_t j = i + 1; j < group->counter_count; j++) {
            if (counter_bits_have(&settled, j) || likwid_is_placeholder(&group->counters[j]) ||
                counter_why_not_counted(&group->counters[j]) != why)
                continue;
            counter_bits_add(&settled, j);
            more++;
        }
        char text[OPTIONS_EVENT_SIZE] = "";
        text_append(text, sizeof text, "%.150s: %.*s is not counted", file,
                    SPAN_ARGS(group->counters[i].variable));
        if (more)
            text_append(text, sizeof text, ", like %u more", more);
        text_append(text, sizeof text, ", as %s", why);
        warn(selection, text);
    }
}

static void list_uncounted(struct selection *selection, const struct group *group,
                           const struct counter_bits *countable)
{
    for (uint32_t i = 0; i < group->counter_count; i++) {
        const struct group_counter *const counter = &group->counters[i];
        bool is_repeated = false;
        for (uint32_t j = 0; j < i; j++)
            is_repeated |= !counter_bits_have(countable, j) &&
                           spans_match(group->counters[j].event, counter->event);
        if (is_repeated || counter_bits_have(countable, i) || likwid_knows_event(counter))
            continue;
        const char **const list = likwid_has_special_counter(counter)
                                      ? &selection->uncounted_on_sockets
                                      : &selection->uncounted_on_cores;
        const char *const event = memory_keep_text(counter->event);
        if (event)
            *list = joined(*list, "\n", event);
    }
}

static void supply_variable(const struct formula_step *step, void *context)
{
    struct selection *selection = context;
    if (step->kind != STEP_VARIABLE)
        return;
    if (step->which == VARIABLE_SOCKETS && !selection->sockets)
        selection->sockets = machine_count_sockets();
    if (step->which == VARIABLE_NUMA_DOMAINS && !selection->numa_domains)
        selection->numa_domains = machine_count_numa_domains();
    selection->needs_clock |= step->which == VARIABLE_INVERSE_CLOCK;
}

static bool add_group(struct selection *selection, const struct group_source *source,
                      struct group *group, struct problem *problem)
{
    const char *file = source->path ? source->path : source->name;
    for (uint32_t i = 0; i < selection->group_count; i++) {
        const struct selected_group *other = &selection->groups[i];
        if (span_is(span_of(source->name), other->name))
            return spans_match(other->text, source->text) ||
                   problem_set(problem, "two different groups are called %.200s; rename one file",
                               other->name);
    }
    if (selection->group_count == SELECTION_MAX_GROUPS)
        return problem_set(problem, "at most %d groups can be counted at once",
                           SELECTION_MAX_GROUPS);
    if (!group_parse(group, file, source->text, problem))
        return false;
    if (group->needs_no_smt && smt_is_active())
        return problem_set(problem,
                           "%.300s has REQUIRE_NOHT, and SMT is on here; turn it off in "
                           "/sys/devices/system/cpu/smt/control",
                           file);
    if (group->lost_metrics)
        warn(selection, problem->text);
    const struct counter_bits countable = countable_events(group);
    warn_of_uncounted(selection, file, group, countable);
    list_uncounted(selection, group, &countable);
    for (uint32_t i = 0; i < group->metric_count; i++)
        formula_parse(group, group->metrics[i].formula, supply_variable, selection, problem);

    struct writer size = {NULL, 0};
    put_group(&size, selection->events, group, &countable);
    struct writer events = {memory_keep(size.length + 1), 0};
    if (!events.at)
        return problem_set(problem, "no memory for a group");
    put_group(&events, selection->events, group, &countable);
    selection->events = events.at;
    selection->groups[selection->group_count++] =
        (struct selected_group){source->name, source->text};
    return true;
}

static bool read_group(struct selection *selection, const struct group_source *source,
                       struct problem *problem)
{
    const size_t size = group_size_for(source->text);
    struct group *const group = memory_take(size);
    if (!group)
        return problem_set(problem, "no memory for a group");
    const bool added = add_group(selection, source, group, problem);
    memory_give(group, size);
    return added;
}

bool selection_of(struct selection *selection, const char *names, const char *events,
                  struct problem *problem)
{
    *selection =
        (struct selection){.events = "", .uncounted_on_cores = "", .uncounted_on_sockets = ""};
    struct workspace {
        struct catalog catalog;
        struct problem cause;
    } *work = memory_take(sizeof *work);
    if (!work)
        return problem_set(problem, "no memory for a group");

    bool valid = true;
    struct span rest = span_of(names || events ? names : "DEFAULT"), name;
    for (struct group_source source; span_next(&rest, ',', &name);) {
        if (!name.length || (catalog_find(&work->catalog, name, &source, &work->cause) &&
                             read_group(selection, &source, &work->cause)))
            continue;
        if (valid)
            valid = problem_set(problem, "%s", work->cause.text);
    }
    memory_give(work, sizeof *work);
    selection->events = joined(selection->events, ",", events ? events : "");
    return valid;
}

bool selection_read(struct selection *selection, struct problem *problem)
{
    if (selection_of(selection, setting(SETTING_GROUP), setting(SETTING_EVENTS), problem))
        return true;
    return problem_set(problem, "%s: %s", setting_name(SETTING_GROUP), problem->text);
}

static bool put_absolute(struct writer *writer, enum setting which, const char *directory)
{
    const char *separator = which == SETTING_GROUP ? "," : ":";
    bool changed = false;
    for (struct span rest = span_of(setting(which)), item; span_next(&rest, *separator, &item);) {
        if (item.length && item.at[0] != '/' && (which != SETTING_GROUP || catalog_is_path(item))) {
            put(writer, span_of(directory));
            put(writer, span_of("/"));
            changed = true;
        }
        put(writer, item);
        put(writer, span_of(rest.at ? separator : ""));
    }
    return changed && !strchr(directory, *separator);
}

static void pass_on(enum setting which)
{
    if (!put_absolute(&(struct writer){NULL, 0}, which, ""))
        return;
    char *directory = memory_take(PATH_MAX);
    struct writer size = {NULL, 0}, value = {NULL, 0};
    if (directory && sys(getcwd, directory, PATH_MAX) > 0 && directory[0] == '/' &&
        put_absolute(&size, which, directory) && (value.at = memory_keep(size.length + 1))) {
        put_absolute(&value, which, directory);
        environment_set(setting_name(which), value.at);
    }
    memory_give(directory, PATH_MAX);
}

void selection_pass_on(void)
{
    pass_on(SETTING_GROUP);
    pass_on(SETTING_GROUP_PATH);
}
