#include "tools/report/reduce/metrics.h"

#include <string.h>

#include "backends/events/events.h"
#include "backends/events/spelling.h"
#include "groups/likwid.h"
#include "tools/lib/display.h"
#include "tools/lib/strings.h"

/* Each process measures the rate anew, so those of one machine differ a little. */
static const double SAME_CLOCK = 1.01;

static double inverse_clock_of(const struct process *process)
{
    return process->nominal_ticks ? 1 / process->header.ticks_per_second : NAN;
}

static double number_in(const char *text)
{
    uint64_t number;
    return text && span_to_number(span_of(text), 10, &number) ? (double)number : NAN;
}

static double common_number(const struct total *numbers)
{
    return total_min(numbers) == total_max(numbers) ? numbers->min : NAN;
}

static double common_inverse_clock(const struct total *clocks)
{
    return total_max(clocks) < clocks->min * SAME_CLOCK ? total_mean(clocks) : NAN;
}

struct span metric_event_name(const struct metric *metric, uint32_t counter)
{
    return span_of(metric->group->event_names[counter]);
}

bool metric_next_input(const struct metric *metric, uint32_t *counter)
{
    return counter_bits_next(&metric->definition->inputs, counter);
}

struct description {
    struct metric metric;
    FILE *meaning;
};

/* Writes the formula with events for variables, so that two files' formulas can be compared. */
static void describe_step(const struct formula_step *step, void *context)
{
    struct description *description = context;
    *APPEND(description->metric.steps, description->metric.step_count) = *step;
    const bool counter = step->kind == STEP_COUNTER;
    const struct span text =
        counter ? metric_event_name(&description->metric, step->which) : step->text;
    fprintf(description->meaning, "\n%d %u %u %.*s", (int)step->kind, counter ? 0 : step->which,
            step->operands, (int)text.length, text.at);
    if (counter && !counter_is_plain(&description->metric.group->parsed.counters[step->which]))
        fputs(" in part", description->meaning);
    if (step->kind == STEP_VARIABLE)
        description->metric.variables |= 1U << step->which;
}

static void add_metric(struct metric_set *set, const struct recorded_group *group,
                       const struct group_metric *definition)
{
    struct builder builder;
    struct description description = {{.group = group, .definition = definition},
                                      builder_start(&builder)};
    struct problem problem;
    fprintf(description.meaning, "%.*s\n%.*s", SPAN_ARGS(definition->name),
            SPAN_ARGS(definition->unit));
    formula_parse(&group->parsed, definition->formula, describe_step, &description, &problem);
    SCOPED_STRING meaning = builder_finish(&builder);
    if (keyset_add(&set->meanings, 0, meaning)->uses > 1)
        return;
    description.metric.unit = display_valid(text_of_span(definition->unit));
    *APPEND(set->items, set->count) = description.metric;
}

static char *name_in_record(const struct group_counter *counter)
{
    char buffer[OPTIONS_EVENT_SIZE];
    struct span event;
    counter_with_options(counter, buffer, &event);
    return text_of_span(event_name_of(event));
}

static bool reads_socket(const struct metric *metric, const struct process *process)
{
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++)
        for (uint32_t e = 0; e < process->socket_event_count; e++)
            if (spellings_equal(metric_event_name(metric, counter),
                                span_of(process->socket_events[e].name)))
                return true;
    return false;
}

static void add_group(struct metric_set *set, const char *name, const char *text,
                      const struct process *process)
{
    for (uint32_t g = 0; g < set->group_count; g++)
        if (strcmp(set->groups[g]->name, name) == 0 && strcmp(set->groups[g]->text, text) == 0)
            return;
    struct recorded_group *group = new_array(1, sizeof *group);
    *APPEND(set->groups, set->group_count) = group;
    group->name = new_string("%s", name);
    group->text = new_string("%s", text);
    struct problem problem;
    const bool parsed = group_parse(&group->parsed, name, span_of(group->text), &problem);
    if (!parsed || group->parsed.lost_metrics)
        group->problem = new_string("%s", problem.text);
    if (!parsed)
        group->parsed.counter_count = group->parsed.metric_count = 0;
    for (uint32_t c = 0; c < group->parsed.counter_count; c++)
        group->event_names[c] = name_in_record(&group->parsed.counters[c]);
    for (uint32_t m = 0; m < group->parsed.metric_count; m++) {
        const struct metric metric = {.group = group, .definition = &group->parsed.metrics[m]};
        if (reads_socket(&metric, process) == set->of_sockets)
            add_metric(set, group, metric.definition);
    }
}

static int32_t event_in_process(const struct process *process, struct span name)
{
    for (uint32_t e = 0; e < process->event_count; e++)
        if (spellings_equal(name, span_of(process->events[e].name)))
            return (int32_t)e;
    return -1;
}

static bool was_multiplexed(const struct process *process, int32_t event)
{
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        if (value_is_multiplexed(thread->counts[event]))
            return true;
        for (uint32_t r = 0; r < thread->region_count; r++)
            if (thread->regions[r].counts[event].estimated)
                return true;
    }
    return false;
}

/* Different sets do no harm while each of them runs all the time. */
static bool is_split(const struct metric *metric, const struct process *process)
{
    int32_t first_set = RECORD_NO_COLUMN, events[GROUP_MAX_COUNTERS];
    uint32_t count = 0;
    bool several_sets = false;
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++) {
        const int32_t event = event_in_process(process, metric_event_name(metric, counter));
        if (event < 0 || !process->events[event].available)
            return false;
        const int32_t set = process->events[event].running_column;
        if (first_set == RECORD_NO_COLUMN)
            first_set = set;
        several_sets |= set != RECORD_NO_COLUMN && set != first_set;
        events[count++] = event;
    }
    for (uint32_t i = 0; several_sets && i < count; i++)
        if (was_multiplexed(process, events[i]))
            return true;
    return false;
}

void metrics_add(struct metric_set *set, const struct process *process)
{
    for (uint32_t g = 0; g < process->groups.count; g++) {
        const char *name = process->groups.items[g];
        add_group(set, name, name + strlen(name) + 1, process);
    }
    for (uint32_t m = 0; m < set->count; m++)
        set->items[m].split = set->items[m].split || is_split(&set->items[m], process);
    total_add(&set->inverse_clock, inverse_clock_of(process));
    total_add(&set->sockets, number_in(process->sockets));
    total_add(&set->numa_domains, number_in(process->numa_domains));
}

static char *preferred_key(const struct metric_set *set, const struct metric *metric)
{
    bool in_own_group = false, in_other_group = false;
    for (const struct metric *other = set->items; other < set->items + set->count; other++)
        if (other != metric && spans_match(other->definition->name, metric->definition->name))
            *(other->group == metric->group ? &in_own_group : &in_other_group) = true;
    const bool with_unit = in_own_group && *metric->unit;
    SCOPED_STRING key =
        new_string("%s%s%.*s%s%s%s", in_other_group ? metric->group->name : "",
                   in_other_group ? ": " : "", SPAN_ARGS(metric->definition->name),
                   with_unit ? " [" : "", with_unit ? metric->unit : "", with_unit ? "]" : "");
    return display_valid(key);
}

static void choose_keys(struct metric_set *set)
{
    struct keyset taken = {0};
    for (uint32_t m = 0; m < set->count && !set->items[m].key; m++) {
        char *const preferred = preferred_key(set, &set->items[m]), *key = preferred;
        for (uint32_t number = 2; keyset_add(&taken, 0, key)->uses > 1; number++)
            key = new_string("%s (%u)", preferred, number);
        set->items[m].key = key;
        SCOPED_STRING unit = new_string(" [%s]", set->items[m].unit);
        set->items[m].label = new_string("%s%s", key, strstr(key, unit) ? "" : unit);
    }
}

struct metric_set metrics_copy(const struct metric_set *set)
{
    struct metric_set copy = *set;
    copy.groups = new_array(set->group_count, sizeof(void *));
    copy.items = new_array(set->count, sizeof *copy.items);
    for (uint32_t g = 0; g < set->group_count; g++) {
        copy.groups[g] = new_array(1, sizeof **copy.groups);
        *copy.groups[g] = *set->groups[g];
        for (uint32_t m = 0; m < set->count; m++)
            if (set->items[m].group == set->groups[g]) {
                copy.items[m] = set->items[m];
                copy.items[m].group = copy.groups[g];
            }
    }
    return copy;
}

void metrics_bind_to_process(struct metric_set *set, const struct process *process)
{
    choose_keys(set);
    for (uint32_t g = 0; g < set->group_count; g++) {
        struct recorded_group *group = set->groups[g];
        for (uint32_t c = 0; c < group->parsed.counter_count; c++)
            group->events[c] = event_in_process(process, span_of(group->event_names[c]));
    }
}

void metrics_bind_to_names(struct metric_set *set, const struct keyset *event_names)
{
    SCOPED struct process_event *events = new_array(event_names->count, sizeof *events);
    const struct process named = {.events = events, .event_count = event_names->count};
    for (uint32_t e = 0; e < named.event_count; e++)
        named.events[e].name = event_names->keys[e]->text;
    metrics_bind_to_process(set, &named);
}

/* `counts` are by counter, and `inputs` has the rest. */
static struct value evaluated(const struct metric *metric, struct formula_inputs *inputs,
                              const struct value counts[])
{
    struct value result = {0};
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++) {
        inputs->counts[counter] = value_whole(counts[counter]);
        if (!isnan(inputs->counts[counter]))
            value_limit(&result, counts[counter]);
    }
    result.number = formula_run(&metric->group->parsed, metric->steps, metric->step_count, inputs);
    return isnan(result.number) ? VALUE_UNKNOWN : result;
}

struct value metric_of_counts(const struct metric *metric, const struct process *process,
                              const struct value counts[], double time)
{
    struct formula_inputs inputs = {.time = time,
                                    .inverse_clock = inverse_clock_of(process),
                                    .sockets = number_in(process->sockets),
                                    .numa_domains = number_in(process->numa_domains)};
    struct value by_counter[GROUP_MAX_COUNTERS];
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++) {
        const int32_t event = metric->group->events[counter];
        by_counter[counter] = event < 0 ? VALUE_UNKNOWN : counts[event];
    }
    return evaluated(metric, &inputs, by_counter);
}

struct value metric_of_inputs(const struct metric_set *set, const struct metric *metric,
                              const struct value by_counter[], double time)
{
    struct formula_inputs inputs = {.time = time,
                                    .inverse_clock = common_inverse_clock(&set->inverse_clock),
                                    .sockets = common_number(&set->sockets),
                                    .numa_domains = common_number(&set->numa_domains)};
    return evaluated(metric, &inputs, by_counter);
}

struct value metric_of_totals(const struct metric_set *set, const struct metric *metric,
                              const struct totals *counts, double time)
{
    struct value by_counter[GROUP_MAX_COUNTERS];
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++)
        by_counter[counter] = totals_get(counts, (uint32_t)metric->group->events[counter]);
    return metric_of_inputs(set, metric, by_counter, time);
}

const char *metric_why_left_out(const struct metric *metric, uint32_t counter)
{
    const struct group_counter *const which = &metric->group->parsed.counters[counter];
    char buffer[OPTIONS_EVENT_SIZE];
    struct span event;
    const bool left_out =
        !counter_with_options(which, buffer, &event) || likwid_doubtful_channels(which);
    return left_out && metric->group->events[counter] < 0 ? counter_why_not_counted(which) : NULL;
}

const char *metric_lacking_variable(const struct metric_set *set, const struct metric *metric)
{
    if (metric->variables & 1U << VARIABLE_SOCKETS && !set->sockets.known)
        return "num_sockets";
    if (metric->variables & 1U << VARIABLE_NUMA_DOMAINS && !set->numa_domains.known)
        return "num_numadomains";
    if (metric->variables & 1U << VARIABLE_INVERSE_CLOCK && !set->inverse_clock.known)
        return "inverseClock";
    return NULL;
}
