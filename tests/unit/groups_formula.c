#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "groups/formula.h"

static struct group group;
static struct problem problem;

static void setup(void)
{
    const char *text = "EVENTSET\nA a\nB b\nZERO z\nLOST l\nPMC0:EDGEDETECT:THRESHOLD=0x1 e";
    cr_assert(group_parse(&group, "test", span_of(text), &problem));
}

TestSuite(groups_formula, .init = setup);

static double value_of(const char *formula)
{
    const struct formula_inputs inputs = {{6, 4, 0, NAN, 9}, 2, 0.25, 3, 8};
    cr_expect(formula_parse(&group, span_of(formula), NULL, NULL, &problem), "%s", formula);
    return formula_evaluate(&group, span_of(formula), &inputs);
}

Test(groups_formula, every_operator_function_and_variable_has_its_value)
{
    const struct {
        const char *formula;
        double value;
    } cases[] = {
        {"A+B*2", 14},
        {"(A+B)*2", 20},
        {"A-B-1", 1},
        {"A/B/2", 0.75},
        {"A%B", 2},
        {"2^3^2", 512},
        {"-2^2", -4},
        {"2^-1", 0.5},
        {"A*-B", -24},
        {"A--B", 10},
        {"+a", 6},
        {"1.E-06*2e6", 2},
        {".5+1.", 1.5},
        {"1.0E+03", 1000},
        {" ( A\t+ B ) / time ", 5},
        {"inverseClock", 0.25},
        {"num_sockets*num_numadomains", 24},
        {"TRUE+true+false", 2},
        {"PMC0:EDGEDETECT:THRESHOLD=0x1/3", 3},
        {"PMC0", 9},
        {"abs(B-A)", 2},
        {"floor(A/B)", 1},
        {"ceil(A/B)", 2},
        {"SQRT (B)", 2},
        {"cbrt(27)", 3},
        {"exp(1)", M_E},
        {"log(2)", M_LN2},
        {"sin(1)", 0.841470985},
        {"cos(1)", 0.540302306},
        {"tan(1)", 1.557407725},
        {"asin(1)", M_PI_2},
        {"arcsin(1)", M_PI_2},
        {"acos(-1)", M_PI},
        {"arccos(-1)", M_PI},
        {"atan(1)", M_PI_4},
        {"arctan(1)", M_PI_4},
        {"min(A,B,5)", 4},
        {"max(B, min(A, 7), 5)", 6},
        {"sum(A,B,1)", 11},
        {"avg(A,B)", 5},
        {"mean(A,B,2)", 4},
        {"median(9,1,B)", 4},
        {"median(9,1,A,B)", 5},
        {"var(2,B,A)", 4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect(fabs(value_of(cases[i].formula) - cases[i].value) < 1e-8, "%s", cases[i].formula);
    cr_expect(!signbit(value_of("-ZERO")));
}

Test(groups_formula, nothing_hides_a_missing_or_undefined_value)
{
    const char *const cases[] = {"LOST",          "0*LOST",    "max(A,LOST)", "LOST^0",
                                 "A/ZERO",        "ZERO/ZERO", "A%ZERO",      "1/(A/ZERO)",
                                 "min(1,A/ZERO)", "log(ZERO)", "sqrt(-1)",    "1/exp(1000)",
                                 "1e999",         "var(A)"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect(isnan(value_of(cases[i])), "%s", cases[i]);
}

static void expect_fault(const char *formula, const char *message)
{
    cr_expect(!formula_parse(&group, span_of(formula), NULL, NULL, &problem), "%s", formula);
    cr_expect(strstr(problem.text, message), "%.40s: %s", formula, problem.text);
}

Test(groups_formula, a_fault_is_named)
{
    expect_fault("A+", "ends where it needs a number");
    expect_fault("(A+B", "needs ')'");
    expect_fault("A B", "needs an operator at 'B'");
    expect_fault("1,5*A", "decimal point");
    expect_fault("ZER0", "no variable 'ZER0'; did you mean ZERO?");
    expect_fault("A/tme", "did you mean time?");
    expect_fault("sqr(A)", "no function 'sqr'; did you mean sqrt?");
    expect_fault("abs(A,B)", "takes one argument");
}

Test(groups_formula, size_is_bounded)
{
    static char text[20000];
    expect_fault(memset(text, '(', sizeof text - 1), "nests");
    expect_fault(memset(text, '-', sizeof text - 1), "nests");
    strcpy(text, "sum(1");
    for (int i = 0; i < FORMULA_MAX_VALUES; i++)
        text_append(text, sizeof text, ",1");
    expect_fault(text, "arguments at once");
}
