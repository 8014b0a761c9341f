/* A metric's formula. */
#include <math.h>

#include "groups/formula.h"
#include "tests/fuzz/support/target.h"

static struct group group;

static void start(void)
{
    struct problem problem;
    REQUIRE(group_parse(&group, "FILE", span_of("EVENTSET\nA r1\nB r2\nC:EDGE=1 r3\n"), &problem));
}

struct walk {
    uint32_t values;
    bool reads_unmeasured;
};

static void visit(const struct formula_step *step, void *context)
{
    struct walk *const walk = context;
    REQUIRE(step->operands <= walk->values);
    walk->values += 1 - step->operands;
    walk->reads_unmeasured |= step->kind == STEP_COUNTER && step->which == 2;
}

static void run(struct span input)
{
    struct problem problem = {0};
    struct walk walk = {0};
    const bool valid = formula_parse(&group, input, visit, &walk, &problem);
    REQUIRE(valid ? walk.values == 1 : problem.text[0] != '\0');
    const struct formula_inputs inputs = {.counts = {3, 0, NAN}, .time = 2, .sockets = 1};
    const double value = formula_evaluate(&group, input, &inputs);
    REQUIRE(!valid || walk.reads_unmeasured ? isnan(value) : !isinf(value));
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("1.0E-06*(A+B*2)/time", "-A^-2 % .5", "max(A, min(B, C:EDGE=1), 3)",
                   "median(1,A,B)+var(A,2)+sum(mean(A))", "sqrt(abs(log(exp(A))))*inverseClock",
                   "TRUE+num_sockets*num_numadomains-floor(atan(B))"),
    .start = start,
    .run = run,
};
