#include "groups/file.h"

#include <string.h>

#include "base/text/ascii.h"
#include "groups/formula.h"
#include "groups/likwid.h"

enum section { SECTION_NONE, SECTION_EVENTS, SECTION_METRICS };

struct reader {
    struct group *group;
    struct problem *problem;
    struct span rest;
    uint32_t line;
    enum section section;
    bool after_blank, has_events;
};

bool counter_bits_next(const struct counter_bits *bits, uint32_t *counter)
{
    for (; *counter < GROUP_MAX_COUNTERS; *counter = (*counter | 63) + 1) {
        const uint64_t rest = bits->words[*counter / 64] >> *counter % 64;
        if (rest) {
            *counter += (uint32_t)__builtin_ctzll(rest);
            return true;
        }
    }
    return false;
}

bool group_next_line(struct span *rest, struct span *line)
{
    if (!rest->length)
        return false;
    size_t end = 0;
    while (end < rest->length && rest->at[end] != '\n' && rest->at[end] != '\r')
        end++;
    *line = (struct span){rest->at, end};
    *rest = (struct span){rest->at + end, rest->length - end};
    span_skip(rest, "\r");
    span_skip(rest, "\n");
    return true;
}

size_t group_size_for(struct span text)
{
    size_t lines = 0;
    for (struct span line; lines < GROUP_MAX_COUNTERS && group_next_line(&text, &line);)
        lines++;
    return offsetof(struct group, counters) + lines * sizeof(struct group_counter);
}

struct span group_text_between(const char *start, const char *end)
{
    return span_trim((struct span){start, (size_t)(end - start)});
}

struct span group_without_comment(struct span text)
{
    const char *const comment = memchr(text.at, '#', text.length);
    return group_text_between(text.at, comment ? comment : text.at + text.length);
}

struct span group_next_word(struct span *text)
{
    struct span word = {text->at, 0};
    while (word.length < text->length && word.at[word.length] != ' ' &&
           word.at[word.length] != '\t')
        word.length++;
    *text = span_trim((struct span){text->at + word.length, text->length - word.length});
    return word;
}

/* Events are joined into a list, so one line must not open a term list or a bundle for the next. */
static bool is_one_event(struct span event)
{
    bool in_terms = false;
    for (size_t i = 0; i < event.length; i++) {
        in_terms ^= event.at[i] == '/';
        if (event.at[i] == '{' || event.at[i] == '}' || (event.at[i] == ',' && !in_terms))
            return false;
    }
    return !in_terms;
}

static bool add_counter(struct group *group, struct span variable, struct span event,
                        struct problem *problem)
{
    event = group_without_comment(event);
    if (!event.length)
        return problem_set(problem, "'%.*s' is not a variable and an event, as in 'PMC0 cycles'",
                           SPAN_ARGS(variable));
    if (formula_name_length(variable) != variable.length)
        return problem_set(problem, "'%.*s' cannot name a variable; use letters, digits and _",
                           SPAN_ARGS(variable));
    if (formula_variable_named(variable) != VARIABLE_COUNT)
        return problem_set(problem, "the variable '%.*s' is predefined; choose another name",
                           SPAN_ARGS(variable));
    if (!is_one_event(event))
        return problem_set(problem, "'%.*s' is not one event, such as cycles or cpu/event=0x3c/",
                           SPAN_ARGS(event));
    for (uint32_t i = 0; i < group->counter_count; i++)
        if (spans_match(group->counters[i].variable, variable))
            return problem_set(problem, "the variable '%.*s' already stands for %.*s",
                               SPAN_ARGS(variable), SPAN_ARGS(group->counters[i].event));
    if (group->counter_count == GROUP_MAX_COUNTERS)
        return problem_set(problem, "a group has at most %d events", GROUP_MAX_COUNTERS);
    group->counters[group->counter_count++] =
        (struct group_counter){.variable = variable, .event = event};
    return true;
}

/* Only keeps the line: the events may follow. */
static bool add_metric(struct reader *reader, struct span line)
{
    struct group *group = reader->group;
    if (group->metric_count == GROUP_MAX_METRICS)
        return problem_set(reader->problem, "a group has at most %d metrics", GROUP_MAX_METRICS);
    group->metrics[group->metric_count++] =
        (struct group_metric){.formula = line, .line = reader->line};
    return true;
}

static COLD bool unknown_keyword(struct span word, struct problem *problem)
{
    static const char keywords[][13] = {"SHORT", "EVENTSET", "METRICS", "LONG", "REQUIRE_NOHT"};
    struct nearest nearest = {.typed = word};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        nearest_offer(&nearest, keywords[i]);
    if (nearest.distance == 0)
        return problem_set(problem, "%s stands alone on its line", nearest.best);
    if (nearest.distance <= 2)
        return problem_set(problem, "'%.*s' is no keyword; did you mean %s?", SPAN_ARGS(word),
                           nearest.best);
    return problem_set(problem,
                       "'%.*s' is no keyword; a group has SHORT, EVENTSET, METRICS and LONG, and "
                       "comments start with #",
                       SPAN_ARGS(word));
}

/* Free text ends at a heading, if that has the letter case of its own: "Metrics" may be prose. */
static void read_description(struct reader *reader, struct span keyword)
{
    const char *const start = keyword.at + keyword.length;
    for (struct span rest = reader->rest, line; group_next_line(&rest, &line); reader->line++) {
        line = group_without_comment(line);
        if ((span_is(line, "EVENTSET") || span_is(line, "METRICS")) &&
            ascii_is_upper(line.at[1]) == ascii_is_upper(keyword.at[1]))
            break;
        reader->rest = rest;
    }
    reader->group->description = group_text_between(start, reader->rest.at);
}

static bool read_line(struct reader *reader, struct span line)
{
    struct group *group = reader->group;
    struct span rest = line;
    const struct span word = group_next_word(&rest), heading = group_without_comment(line);
    /* Inside a section, "Long loads A/B" is a metric. */
    const bool may_have_text =
        reader->section == SECTION_NONE ||
        (reader->after_blank && word.length > 1 && ascii_is_upper(word.at[1]));

    if (span_is(heading, "EVENTSET")) {
        reader->section = SECTION_EVENTS;
        reader->has_events = true;
    } else if (span_is(heading, "METRICS")) {
        reader->section = SECTION_METRICS;
    } else if (span_is(heading, "REQUIRE_NOHT")) {
        group->needs_no_smt = true;
    } else if (span_is(word, "LONG") && (!rest.length || may_have_text)) {
        read_description(reader, word);
    } else if (span_is(word, "SHORT") && may_have_text) {
        group->summary = rest;
    } else if (reader->section == SECTION_NONE ||
               (reader->after_blank && !rest.length && reader->section == SECTION_EVENTS)) {
        return unknown_keyword(word, reader->problem);
    } else {
        return reader->section == SECTION_EVENTS ? add_counter(group, word, rest, reader->problem)
                                                 : add_metric(reader, line);
    }
    return true;
}

static bool read_group(struct reader *reader)
{
    if (memchr(reader->rest.at, '\0', reader->rest.length))
        return problem_set(reader->problem, "the file holds NUL bytes; save it as UTF-8 text");
    for (struct span line; group_next_line(&reader->rest, &line);) {
        reader->line++;
        line = span_trim(line);
        if (line.length && line.at[0] == '#')
            continue;
        if (line.length && !read_line(reader, line))
            return false;
        reader->after_blank = !line.length;
    }
    return reader->has_events || problem_set(reader->problem, "there is no EVENTSET");
}

/* Names the lines of the lost metrics from `which` to `end`, and the cause of the first. */
static COLD void tell_lost(const struct group *group, const char *file, uint32_t which,
                           uint32_t end, struct problem *problem)
{
    const struct group_metric *const lost = &group->metrics[group->metric_count];
    metric_line_parse(group, lost[which].formula, &(struct group_metric){0}, problem);
    problem_set(problem, "%.300s:%u: the metric is left out: %s", file, lost[which].line,
                problem->text);
    for (uint32_t i = which + 1; i < end; i++)
        text_append(problem->text, sizeof problem->text, "%s%u",
                    i > which + 1 ? ", " : " (`perfrt groups` says why others are too: line ",
                    lost[i].line);
    text_append(problem->text, sizeof problem->text, "%s", end > which + 1 ? ")" : "");
}

void group_tell_lost_metric(const struct group *group, const char *file, uint32_t which,
                            struct problem *problem)
{
    tell_lost(group, file, which, which + 1, problem);
}

static void parse_metrics(struct group *group, const char *file, struct problem *problem)
{
    const uint32_t lines = group->metric_count;
    group->metric_count = 0;
    for (uint32_t i = 0; i < lines; i++) {
        struct group_metric metric, *const first_lost = &group->metrics[group->metric_count];
        struct group_metric written = group->metrics[i];
        /* The first line alone would pass for the whole formula. */
        while (i + 1 < lines &&
               metric_line_continues(group, group->metrics[i + 1].formula, problem)) {
            const struct span more = group->metrics[++i].formula;
            written.formula = group_text_between(written.formula.at, more.at + more.length);
        }
        if (!metric_line_parse(group, written.formula, &metric, problem)) {
            first_lost[group->lost_metrics++] = written;
            continue;
        }
        metric.line = written.line;
        memmove(first_lost + 1, first_lost, group->lost_metrics * sizeof metric);
        group->metrics[group->metric_count++] = metric;
    }
    if (group->lost_metrics)
        tell_lost(group, file, 0, group->lost_metrics, problem);
}

bool group_parse(struct group *group, const char *file, struct span text, struct problem *problem)
{
    group->summary = group->description = span_of(NULL);
    group->needs_no_smt = false;
    group->counter_count = group->metric_count = group->lost_metrics = 0;
    struct reader reader = {.group = group, .problem = problem, .rest = text};
    if (!read_group(&reader))
        return problem_set(problem, "%.300s:%u: %s", file, reader.line ? reader.line : 1,
                           problem->text);
    likwid_relate_counters(group);
    parse_metrics(group, file, problem);
    return true;
}
