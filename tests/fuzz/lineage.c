/* PERFRT_LINEAGE, after its first field, which must match the settings. */
#include <stdlib.h>
#include <string.h>

#include "base/records/run.h"
#include "base/system/memory.h"
#include "tests/fuzz/support/target.h"

static const char *identity_field;

static void start(void)
{
    struct run joined;
    run_join(&joined, true);
    const char *const written = getenv(setting_name(SETTING_LINEAGE));
    REQUIRE(written);
    identity_field = memory_keep_text((struct span){written, strcspn(written, ":") + 1});
}

static void run(struct span input)
{
    struct run joined;
    fuzz_set(SETTING_LINEAGE, identity_field, input);
    run_join(&joined, true);
    /* The id becomes one directory inside the result directory. */
    REQUIRE(joined.id[0] && joined.id[0] != '.' && !strchr(joined.id, '/'));
    REQUIRE(strlen(joined.id) < RUN_ID_SIZE && joined.out[0]);
    unsetenv(setting_name(SETTING_LINEAGE));
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("0:ffffffff:20300101-120000-0a1b2c3d:/scratch/perfrt.out", "5e:3:job_1:/a:b c"),
    .start = start,
    .run = run,
};
