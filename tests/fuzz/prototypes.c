/* PERFRT_WRAP. */
#include "base/prototypes/prototype.h"
#include "tests/fuzz/support/target.h"

static void check(const struct prototype *prototype, void *context)
{
    (void)context;
    REQUIRE(c_token_is_name(prototype->name) && prototype->name.length <= PROTOTYPE_MAX_NAME);
    REQUIRE(prototype->count <= PROTOTYPE_MAX_PARAMETERS && prototype->strings <= prototype->count);
    REQUIRE(prototype->result < C_STRUCT);
    for (uint32_t i = 0; i < prototype->count; i++)
        REQUIRE(prototype->parameters[i] > C_VOID && prototype->parameters[i] < C_STRUCT);

    const struct split *split = &prototype->split;
    if (!split->name.length)
        return;
    REQUIRE(split->index < prototype->count && split->type.bytes >= 1 && split->type.bytes <= 8);
    REQUIRE(prototype->parameters[split->index] == (split->type.stars ? C_POINTER : C_INTEGER));
}

static void run(struct span input)
{
    struct problem problem = {0};
    REQUIRE(prototypes_read(input, check, NULL, &problem) || problem.text[0]);
}

const struct fuzz_target fuzz_target = {
    .seeds =
        SEEDS("double cblas_ddot(int n, const double *x, int incx) by n",
              "void dgemm_(char *, blasint *m); by 2;\r\nint f(); int g(void) // done",
              "extern \"C\" API void (*signal(enum e, void (*h)(int), char a[2]))(int) __THROW",
              "long double _Complex f(unsigned short /* n */, struct s x, ...) __nonnull ((1))"),
    .run = run,
};
