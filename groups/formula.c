#include "groups/formula.h"

#include <string.h>

#include "base/text/ascii.h"

static const struct {
    char name[7];
    uint8_t function;
} functions[] = {
    {"abs", FUNCTION_ABS},       {"floor", FUNCTION_FLOOR},  {"ceil", FUNCTION_CEIL},
    {"sqrt", FUNCTION_SQRT},     {"cbrt", FUNCTION_CBRT},    {"exp", FUNCTION_EXP},
    {"log", FUNCTION_LOG},       {"sin", FUNCTION_SIN},      {"cos", FUNCTION_COS},
    {"tan", FUNCTION_TAN},       {"asin", FUNCTION_ASIN},    {"acos", FUNCTION_ACOS},
    {"atan", FUNCTION_ATAN},     {"arcsin", FUNCTION_ASIN},  {"arccos", FUNCTION_ACOS},
    {"arctan", FUNCTION_ATAN},   {"min", FUNCTION_MIN},      {"max", FUNCTION_MAX},
    {"sum", FUNCTION_SUM},       {"avg", FUNCTION_MEAN},     {"mean", FUNCTION_MEAN},
    {"median", FUNCTION_MEDIAN}, {"var", FUNCTION_VARIANCE},
};

static const char variables[VARIABLE_COUNT][16] = {
    "time", "inverseClock", "num_sockets", "num_numadomains", "true", "false",
};

struct parser {
    const struct group *group;
    struct span rest;
    formula_visitor *visit;
    void *context;
    struct problem *problem;
    uint32_t depth, values;
};

enum formula_function formula_function_named(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (span_is(name, functions[i].name))
            return functions[i].function;
    return FUNCTION_NONE;
}

enum formula_variable formula_variable_named(struct span name)
{
    uint32_t i = 0;
    while (i < VARIABLE_COUNT && !span_is(name, variables[i]))
        i++;
    return i;
}

static char char_at(struct span text, size_t i)
{
    return i < text.length ? text.at[i] : '\0';
}

static bool starts_name(char c)
{
    return ascii_is_letter(c) || c == '_';
}

size_t formula_name_length(struct span text)
{
    if (!starts_name(char_at(text, 0)))
        return 0;
    bool in_options = false;
    for (size_t i = 1;; i++) {
        const char c = char_at(text, i);
        in_options |= c == ':';
        if (!starts_name(c) && !ascii_is_digit(c) && c != '.' && c != ':' &&
            !(c == '=' && in_options))
            return i;
    }
}

static size_t after_digits(struct span text, size_t i)
{
    while (ascii_is_digit(char_at(text, i)))
        i++;
    return i;
}

static size_t number_length(struct span text)
{
    size_t end = after_digits(text, 0);
    if (char_at(text, end) == '.' && (end > 0 || ascii_is_digit(char_at(text, 1))))
        end = after_digits(text, end + 1);
    if (end == 0 || (char_at(text, end) != 'e' && char_at(text, end) != 'E'))
        return end;
    const char sign = char_at(text, end + 1);
    const size_t exponent = end + 1 + (sign == '+' || sign == '-');
    return ascii_is_digit(char_at(text, exponent)) ? after_digits(text, exponent) : end;
}

static struct span take(struct parser *parser, size_t length)
{
    const struct span taken = {parser->rest.at, length};
    parser->rest = span_trim((struct span){taken.at + length, parser->rest.length - length});
    return taken;
}

/* Takes and returns the next character if it is one of `these`; else 0. */
static char take_one_of(struct parser *parser, const char *these)
{
    const char c = char_at(parser->rest, 0);
    return c && strchr(these, c) ? *take(parser, 1).at : '\0';
}

static bool expected(struct parser *parser, const char *what)
{
    if (!parser->rest.length)
        return problem_set(parser->problem, "the formula ends where it needs %s", what);
    if ((unsigned char)parser->rest.at[0] >= 0x80)
        return problem_set(
            parser->problem,
            "the formula has a character that is not ASCII at '%.*s'; retype that space or sign",
            SPAN_ARGS(parser->rest));
    const bool decimal_comma =
        parser->rest.at[0] == ',' && ascii_is_digit(char_at(parser->rest, 1));
    return problem_set(parser->problem, "the formula needs %s at '%.*s'%s", what,
                       SPAN_ARGS(parser->rest),
                       decimal_comma ? "; write numbers with a decimal point" : "");
}

static bool emit(struct parser *parser, enum formula_step_kind kind, uint32_t which,
                 uint32_t operands, const struct span *text)
{
    parser->values = parser->values - operands + 1;
    if (parser->values > FORMULA_MAX_VALUES)
        return problem_set(parser->problem, "the formula has more than %d arguments at once",
                           FORMULA_MAX_VALUES);
    if (parser->visit)
        parser->visit(&(struct formula_step){kind, which, operands, text ? *text : span_of(NULL)},
                      parser->context);
    return true;
}

static COLD bool unknown_name(struct parser *parser, struct span name, bool is_function)
{
    struct nearest nearest = {.typed = name};
    char candidate[64], best[64] = "";
    for (size_t i = 0; is_function && i < COUNT_OF(functions); i++)
        nearest_offer(&nearest, functions[i].name);
    for (uint32_t i = 0; !is_function && i < parser->group->counter_count; i++) {
        candidate[0] = '\0';
        text_append(candidate, sizeof candidate, "%.*s",
                    SPAN_ARGS(parser->group->counters[i].variable));
        nearest_offer(&nearest, candidate);
        if (nearest.best == candidate)
            nearest.best = memcpy(best, candidate, sizeof best);
    }
    for (size_t i = 0; !is_function && i < VARIABLE_COUNT; i++)
        nearest_offer(&nearest, variables[i]);
    return problem_set(parser->problem, "there is no %s '%.*s'; did you mean %s?",
                       is_function ? "function" : "variable", SPAN_ARGS(name), nearest.best);
}

static NOINLINE bool parse_variable(struct parser *parser, struct span name)
{
    uint32_t without_options = 0, last = 0;
    for (uint32_t i = 0; i < parser->group->counter_count; i++) {
        const struct span variable = parser->group->counters[i].variable;
        if (variable.length < name.length ||
            !spans_match((struct span){variable.at, name.length}, name))
            continue;
        if (variable.length == name.length)
            return emit(parser, STEP_COUNTER, i, 0, &name);
        if (variable.at[name.length] == ':') {
            without_options++;
            last = i;
        }
    }
    if (without_options == 1)
        return emit(parser, STEP_COUNTER, last, 0, &name);
    const enum formula_variable variable = formula_variable_named(name);
    return variable == VARIABLE_COUNT ? unknown_name(parser, name, false)
                                      : emit(parser, STEP_VARIABLE, variable, 0, &name);
}

static bool parse_sum(struct parser *parser);

static bool parse_call(struct parser *parser, struct span name)
{
    const enum formula_function function = formula_function_named(name);
    if (function == FUNCTION_NONE)
        return unknown_name(parser, name, true);
    uint32_t arguments = 0;
    do {
        if (!parse_sum(parser))
            return false;
        arguments++;
    } while (take_one_of(parser, ","));
    if (arguments > 1 && function < FUNCTION_MIN)
        return problem_set(parser->problem, "%.*s takes one argument", SPAN_ARGS(name));
    return take_one_of(parser, ")") ? emit(parser, STEP_FUNCTION, function, arguments, NULL)
                                    : expected(parser, "')'");
}

static bool parse_operand(struct parser *parser)
{
    if (take_one_of(parser, "("))
        return parse_sum(parser) && (take_one_of(parser, ")") || expected(parser, "')'"));
    const struct span number = take(parser, number_length(parser->rest));
    if (number.length)
        return emit(parser, STEP_NUMBER, 0, 0, &number);
    const struct span name = take(parser, formula_name_length(parser->rest));
    if (!name.length)
        return expected(parser, "a number or a variable");
    return take_one_of(parser, "(") ? parse_call(parser, name) : parse_variable(parser, name);
}

/* As in mathematics, -a^b is -(a^b) and a^b^c is a^(b^c). Every recursion passes through here. */
static bool parse_factor(struct parser *parser)
{
    if (++parser->depth > FORMULA_MAX_DEPTH)
        return problem_set(parser->problem, "the formula nests more than %d deep",
                           FORMULA_MAX_DEPTH);
    const char sign = take_one_of(parser, "+-");
    bool valid = sign ? parse_factor(parser) : parse_operand(parser);
    if (valid && sign == '-')
        valid = emit(parser, STEP_NEGATE, 0, 1, NULL);
    if (valid && take_one_of(parser, "^"))
        valid = parse_factor(parser) && emit(parser, STEP_OPERATOR, '^', 2, NULL);
    parser->depth--;
    return valid;
}

static bool parse_product(struct parser *parser)
{
    bool valid = parse_factor(parser);
    for (char symbol; valid && (symbol = take_one_of(parser, "*/%"));)
        valid = parse_factor(parser) && emit(parser, STEP_OPERATOR, (uint32_t)symbol, 2, NULL);
    return valid;
}

static bool parse_sum(struct parser *parser)
{
    bool valid = parse_product(parser);
    for (char symbol; valid && (symbol = take_one_of(parser, "+-"));)
        valid = parse_product(parser) && emit(parser, STEP_OPERATOR, (uint32_t)symbol, 2, NULL);
    return valid;
}

bool formula_parse(const struct group *group, struct span formula, formula_visitor *visit,
                   void *context, struct problem *problem)
{
    struct parser parser = {group, span_trim(formula), visit, context, problem, 0, 0};
    return parse_sum(&parser) && (!parser.rest.length || expected(&parser, "an operator"));
}
