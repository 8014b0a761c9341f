/* A unit marks where the name ends. Without one the formula is the last word, together with those
 * before it that operators and parentheses tie to it. */
#include "groups/formula.h"

#include <string.h>

#include "base/text/ascii.h"
#include "groups/file.h"

static struct span last_word(struct span text)
{
    size_t start = text.length;
    while (start > 0 && text.at[start - 1] != ' ' && text.at[start - 1] != '\t')
        start--;
    return (struct span){text.at + start, text.length - start};
}

static bool is_one_of(char c, const char *these)
{
    return c && strchr(these, c);
}

/* "Latency max (A+B)" has the name "Latency max": the maximum of one value would be pointless. */
static bool is_call(struct span word, struct span formula)
{
    size_t start = word.length;
    while (start > 0 && !is_one_of(word.at[start - 1], "+-*/%^(,"))
        start--;
    const enum formula_function function =
        formula_function_named((struct span){word.at + start, word.length - start});
    if (function == FUNCTION_NONE)
        return false;
    int32_t depth = 0;
    for (size_t i = 0; i < formula.length && (i == 0 || depth > 0); i++) {
        depth += (formula.at[i] == '(') - (formula.at[i] == ')');
        if (formula.at[i] == ',' && depth == 1)
            return true;
    }
    return function < FUNCTION_MIN || start > 0;
}

static bool holds_one_of(struct span word, const char *these)
{
    for (size_t i = 0; i < word.length; i++)
        if (is_one_of(word.at[i], these))
            return true;
    return false;
}

/* Pasted from a document. These must reach the formula, and be refused there. */
static bool starts_with_typographic_operator(struct span text)
{
    static const char signs[][4] = {"\u2212", "\u2013", "\u00d7", "\u00f7", "\u00b7"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (span_skip(&text, signs[i]))
            return true;
    return false;
}

/* A sign that clings to its operand may begin a formula. */
static bool starts_with_operator(struct span formula)
{
    return is_one_of(formula.at[0], "*/%^),") ||
           (is_one_of(formula.at[0], "+-") &&
            (formula.length == 1 || is_one_of(formula.at[1], " \t")));
}

static bool continues(const struct group *group, struct span word, struct span formula,
                      struct problem *scratch)
{
    if (is_one_of(word.at[word.length - 1], "+-*/%^(,") || starts_with_operator(formula))
        return true;
    if (starts_with_typographic_operator(word) || starts_with_typographic_operator(formula))
        return true;
    if (formula.at[0] == '(')
        return is_call(word, formula);
    /* "A -B" is a subtraction, but "Net loss -B" is not. */
    return is_one_of(formula.at[0], "+-") &&
           (holds_one_of(word, "+*/^()") || formula_parse(group, word, NULL, NULL, scratch));
}

static int32_t unopened_parentheses(struct span word)
{
    int32_t count = 0;
    for (size_t i = 0; i < word.length; i++)
        count += (word.at[i] == ')') - (word.at[i] == '(');
    return count;
}

static struct span find_formula(const struct group *group, struct span line,
                                struct problem *scratch)
{
    const char *const end = line.at + line.length;
    struct span formula = last_word(line), after_percent = {NULL, 0};
    int32_t unopened = unopened_parentheses(formula);
    for (;;) {
        const struct span word = last_word(group_text_between(line.at, formula.at));
        if (word.at == line.at || (unopened <= 0 && !continues(group, word, formula, scratch)))
            break;
        if (unopened <= 0 && word.at[word.length - 1] == '%')
            after_percent = formula;
        unopened += unopened_parentheses(word);
        formula = group_text_between(word.at, end);
    }
    if (!after_percent.at)
        return formula;
    /* In "Miss % A/B" and "Port 0 % A/B" the sign is part of the name. */
    uint64_t number;
    struct span left = group_text_between(formula.at, after_percent.at);
    left = group_text_between(left.at, left.at + left.length - 1);
    const bool is_remainder =
        !span_to_number(left, 10, &number) &&
        (holds_one_of(left, "+*/^") || formula_parse(group, left, NULL, NULL, scratch));
    return is_remainder ? formula : after_percent;
}

struct reading {
    const struct group *group;
    struct counter_bits inputs;
    const struct group_counter *share; /* the first that is read */
};

static void read_step(const struct formula_step *step, void *context)
{
    struct reading *const reading = context;
    if (step->kind != STEP_COUNTER)
        return;
    const struct group_counter *const counter = &reading->group->counters[step->which];
    counter_bits_add(&reading->inputs, step->which);
    if (counter->whole)
        counter_bits_add(&reading->inputs, counter->whole - 1U);
    if (counter->share.parts && !reading->share)
        reading->share = counter;
}

static bool read_formula(const struct group *group, struct group_metric *metric,
                         struct problem *problem)
{
    struct reading reading = {.group = group};
    if (!formula_parse(group, metric->formula, read_step, &reading, problem))
        return false;
    metric->inputs = reading.inputs;
    return !reading.share || shares_only_add_up(group, metric->formula, problem) ||
           problem_set(problem,
                       "%.*s is known only in the plain sum of all %u counters of its kind, as "
                       "memory traffic is read for whole sockets",
                       SPAN_ARGS(reading.share->variable), reading.share->share.parts);
}

/* The end of "(estimated)" in "(estimated) A/B", or else the start of the text. */
static const char *after_remark(const struct group *group, struct span text,
                                struct problem *scratch)
{
    const char *const closing = memchr(text.at, ')', text.length);
    if (!closing || text.at[0] != '(')
        return text.at;
    const struct span remark = group_text_between(text.at, closing + 1);
    const struct span rest = group_text_between(closing + 1, text.at + text.length);
    return rest.length && rest.at > closing + 1 && !is_one_of(rest.at[0], "+-*/%^),") &&
                   !holds_one_of(remark, "+*^") &&
                   !formula_parse(group, remark, NULL, NULL, scratch)
               ? closing + 1
               : text.at;
}

static size_t leading_digits(struct span text)
{
    size_t count = 0;
    while (count < text.length && ascii_is_digit(text.at[count]))
        count++;
    return count;
}

/* As in "Scaled 1 000*A", "Scaled A/2 500" and "Pi 3.141 59*A". Nothing tells "Level 1 100*A" from
 * those, but "Port 0 512*A" and "L2 128*A" are sound. */
static bool splits_number(struct span name, struct span formula)
{
    const struct span word = last_word(name);
    size_t start = word.length;
    while (start > 0 && ascii_is_digit(word.at[start - 1]))
        start--;
    const size_t before = word.length - start, after = leading_digits(formula);
    if (!before || !after || (start && !is_one_of(word.at[start - 1], "+-*/^(.,")))
        return false;
    if (after > 1 && formula.at[0] == '0')
        return true;
    if (start && word.at[start - 1] == '.' && before == 3)
        return true;
    return before <= 3 && after == 3 && !span_is(word, "0") &&
           formula.at == word.at + word.length + 1;
}

/* Two blanks or a tab before a word. */
static bool follows_gap(const char *word)
{
    return word[-1] == '\t' || is_one_of(word[-2], " \t");
}

/* Only as the group spells it: "major" in a name is no MAJOR. */
static bool starts_with_variable(const struct group *group, struct span word)
{
    const size_t length = formula_name_length(word);
    for (uint32_t i = 0; length && i < group->counter_count; i++)
        if (group->counters[i].variable.length == length &&
            !memcmp(group->counters[i].variable.at, word.at, length))
            return true;
    return false;
}

/* Where a mistyped formula begins, if the name has swallowed its start; else null. A name may hold
 * numbers and variables, so it takes a second sign: a gap before them and none after, a rest that
 * reads no counter as in "A per time", or the x of "64 x A". */
static const char *swallowed_start(const struct group *group, const struct group_metric *metric,
                                   struct problem *scratch)
{
    const bool reads_counter = counter_bits_next(&metric->inputs, &(uint32_t){0});
    const char *start = NULL;
    struct span rest = metric->name;
    for (group_next_word(&rest); rest.length;) {
        const struct span word = group_next_word(&rest);
        struct span operand = word;
        while (span_skip(&operand, "(") || span_skip(&operand, "-"))
            continue;
        const bool is_variable = starts_with_variable(group, operand);
        const bool is_operand = is_variable || (leading_digits(operand) &&
                                                formula_parse(group, operand, NULL, NULL, scratch));
        if (follows_gap(word.at))
            start = is_operand ? word.at : NULL;
        else if (!start && ((is_variable && !reads_counter) || (is_operand && span_is(rest, "x"))))
            start = word.at;
    }
    return follows_gap(metric->formula.at) ? NULL : start;
}

static bool parse_whole(const struct group *group, struct span line, struct group_metric *metric,
                        struct problem *problem)
{
    const char *const end = line.at + line.length;
    const char *const closing = memrchr(line.at, ']', line.length);
    const char *const opening = closing ? memrchr(line.at, '[', (size_t)(closing - line.at)) : NULL;
    *metric = (struct group_metric){.unit = span_of(NULL)};
    if (opening) {
        metric->name = group_text_between(line.at, opening);
        metric->unit = group_text_between(opening + 1, closing);
        metric->formula = group_text_between(closing + 1, end);
        /* A unit that does not end a name, or is all of it, stays in the name. */
        const char *const name_end = after_remark(group, metric->formula, problem);
        if (name_end != metric->formula.at || !metric->name.length)
            *metric = (struct group_metric){.name = group_text_between(line.at, name_end),
                                            .unit = span_of(NULL),
                                            .formula = group_text_between(name_end, end)};
    } else {
        metric->formula = find_formula(group, line, problem);
        metric->name = group_text_between(line.at, metric->formula.at);
    }
    if (!metric->name.length || !metric->formula.length)
        return problem_set(problem,
                           "a metric is a name, an optional [unit] and a formula, as in "
                           "'Rate [1/s] PMC0/time', and not '%.*s'",
                           SPAN_ARGS(line));
    if (!opening && (starts_with_operator(metric->formula) ||
                     is_one_of(metric->name.at[metric->name.length - 1], "*/^(,")))
        return problem_set(problem, "the formula '%.*s' has no name before it", SPAN_ARGS(line));
    if (!opening && splits_number(metric->name, metric->formula))
        return problem_set(problem,
                           "'%.*s %.*s' looks like one number; write it without the blank, or end "
                           "the name with []",
                           SPAN_ARGS(last_word(metric->name)), (int)leading_digits(metric->formula),
                           metric->formula.at);
    if (!read_formula(group, metric, problem))
        return false;
    const char *const meant = opening ? NULL : swallowed_start(group, metric, problem);
    if (!meant || formula_parse(group, group_text_between(meant, end), NULL, NULL, problem))
        return true;
    return problem_set(problem, "%s; if '%.*s' is the name, end it with []", problem->text,
                       SPAN_ARGS(metric->name));
}

/* A name may hold a # too, as in "Port #0 A", "Loads # per call [1] A" or "L2 #misses A". */
static bool starts_comment(const struct group *group, struct span line, const char *sign,
                           struct problem *scratch)
{
    const struct span before = group_text_between(line.at, sign);
    const struct span after = {sign + 1, (size_t)(line.at + line.length - sign - 1)};
    const char *const opening = memrchr(before.at, '[', before.length);
    struct group_metric metric;
    if (opening && !memchr(opening, ']', (size_t)(sign - opening)))
        return false;
    parse_whole(group, before, &metric, scratch);
    if (counter_bits_next(&metric.inputs, &(uint32_t){0}) || (opening && metric.formula.length) ||
        !after.length)
        return true;
    /* What precedes it reads no counter, or has a fault. */
    const bool goes_on = holds_one_of(after, "]") || ascii_is_digit(after.at[0]);
    if (goes_on || !metric.name.length)
        return false;
    return holds_one_of(metric.formula, "+*/^") ||
           (is_one_of(sign[-1], " \t") && is_one_of(after.at[0], " \t#"));
}

static bool is_foreign_comment(struct span line)
{
    return span_skip(&line, "//") || span_skip(&line, "/*") || span_skip(&line, ";");
}

bool metric_line_continues(const struct group *group, struct span line, struct problem *scratch)
{
    if (!is_one_of(line.at[0], "+-*/^") || is_foreign_comment(line))
        return false;
    const struct span rest = group_without_comment((struct span){line.at + 1, line.length - 1});
    return formula_parse(group, rest, NULL, NULL, scratch) ||
           (rest.length && formula_name_length(rest) == rest.length);
}

bool metric_line_parse(const struct group *group, struct span line, struct group_metric *metric,
                       struct problem *problem)
{
    if (is_foreign_comment(line))
        return problem_set(problem, "comments start with #");
    if (holds_one_of(line, "\r\n"))
        return problem_set(problem, "its formula goes on below; write it on one line");
    for (size_t i = 1; i < line.length; i++)
        if (line.at[i] == '#' && starts_comment(group, line, line.at + i, problem))
            line = group_text_between(line.at, line.at + i);
    return parse_whole(group, line, metric, problem);
}
