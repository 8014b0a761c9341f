/* The syntax of a metric's formula. groups/formula.h gives it a value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "groups/file.h"

/* The parser refuses a formula that nests deeper, or keeps more values pending. */
enum { FORMULA_MAX_DEPTH = 24, FORMULA_MAX_VALUES = 128 };

enum formula_variable {
    VARIABLE_TIME,
    VARIABLE_INVERSE_CLOCK,
    VARIABLE_SOCKETS,
    VARIABLE_NUMA_DOMAINS,
    VARIABLE_TRUE,
    VARIABLE_FALSE,
    VARIABLE_COUNT,
};

enum formula_function {
    FUNCTION_ABS,
    FUNCTION_FLOOR,
    FUNCTION_CEIL,
    FUNCTION_SQRT,
    FUNCTION_CBRT,
    FUNCTION_EXP,
    FUNCTION_LOG,
    FUNCTION_SIN,
    FUNCTION_COS,
    FUNCTION_TAN,
    FUNCTION_ASIN,
    FUNCTION_ACOS,
    FUNCTION_ATAN,
    FUNCTION_MIN, /* from here on, of any number of arguments */
    FUNCTION_MAX,
    FUNCTION_SUM,
    FUNCTION_MEAN,
    FUNCTION_MEDIAN,
    FUNCTION_VARIANCE,
    FUNCTION_NONE,
};

struct formula_step {
    enum formula_step_kind {
        STEP_NUMBER,   /* `text` */
        STEP_COUNTER,  /* `which` indexes the group's counters */
        STEP_VARIABLE, /* `which` is an enum formula_variable */
        STEP_NEGATE,
        STEP_OPERATOR, /* `which` is its character */
        STEP_FUNCTION, /* `which` is an enum formula_function */
    } kind;
    uint32_t which;
    uint32_t operands;
    struct span text;
};

typedef void formula_visitor(const struct formula_step *step, void *context);

/* Visits the steps in postfix order. `visit` may be null. */
bool formula_parse(const struct group *group, struct span formula, formula_visitor *visit,
                   void *context, struct problem *problem);

/* These ignore letter case, and give FUNCTION_NONE or VARIABLE_COUNT for another name. */
enum formula_function formula_function_named(struct span name);
enum formula_variable formula_variable_named(struct span name);

/* How much of the start of `text` is a name with its :options; 0 for none. */
size_t formula_name_length(struct span text);

/* ---- evaluate.c: the value of a formula. This needs libm, so it is in the tools only. */

/* NAN stands for what was not measured. */
struct formula_inputs {
    double counts[GROUP_MAX_COUNTERS]; /* in the order of the group's counters */
    double time;                       /* seconds */
    double inverse_clock;              /* seconds a cycle, at the nominal frequency */
    double sockets, numa_domains;
};

/* NAN if an input is, or if any step has no finite result, as with a division by zero. */
double formula_evaluate(const struct group *group, struct span formula,
                        const struct formula_inputs *inputs);

/* The same from the steps that formula_parse() has visited. */
double formula_run(const struct group *group, const struct formula_step steps[], uint32_t count,
                   const struct formula_inputs *inputs);

/* ---- shares.c: formulas over counters of which only the sum is known, such as memory channels. */

/* Whether a valid formula has the same value however each sum is spread over its counters. */
bool shares_only_add_up(const struct group *group, struct span formula, struct problem *scratch);

/* ---- metric_line.c: one line of a METRICS section, "Name with spaces [unit] formula". */

/* Whether it is more of the formula above it, as "+ B" is, but not "- of which loads B". */
bool metric_line_continues(const struct group *group, struct span line, struct problem *scratch);

/* Fills in all but `line`. The group's counters must be complete. */
bool metric_line_parse(const struct group *group, struct span line, struct group_metric *metric,
                       struct problem *problem);
