/* PERFRT_SANDBOX, and the filters in it. */
#include <stdlib.h>
#include <string.h>

#include "base/system/memory.h"
#include "base/system/sandbox.h"
#include "tests/fuzz/support/target.h"

static void run(struct span input)
{
    const long arguments[6] = {1, 2, 3, 4, 5, 6};
    sandbox_load(memory_keep_text(input));
    const bool for_any = sandbox_allows(1, NULL), for_these = sandbox_allows(1, arguments);
    const char *variable = sandbox_variable();
    char *const passed_on = variable ? strdup(strchr(variable, '=') + 1) : NULL;
    sandbox_load(passed_on);
    const bool in_next_program = sandbox_allows(1, arguments);
    sandbox_load(NULL);
    free(passed_on);
    REQUIRE(!for_any || for_these);
    REQUIRE(in_next_program == for_these);
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("000000000000ffff", "000000010000fffe0000000000000006",
                   "000000040000ffff00000010000000200000000101000015"
                   "7fff0000000000068000000000000006"),
    .run = run,
};
