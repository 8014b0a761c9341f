/* The samples beside a sound record, through every format that shows them. */
#include <stdlib.h>
#include <unistd.h>

#include "base/records/timeline_format.h"
#include "tests/fuzz/support/reports.h"
#include "tests/fuzz/support/target.h"
#include "tools/lib/memory.h"

#define SAMPLED "tests/records/sampled/version-1"

static void start(void)
{
    SCOPED_STRING record = new_string("%s/" SAMPLED RECORD_SUFFIX, getenv("ROOT"));
    unlink(FUZZ_RECORD);
    REQUIRE(symlink(record, FUZZ_RECORD) == 0);
}

static void run(struct span input)
{
    fuzz_write_file("input" TIMELINE_SUFFIX, input);
    REQUIRE(fuzz_check_sampled_formats());
}

const struct fuzz_target fuzz_target = {
    .seed_files = SAMPLED "*" TIMELINE_SUFFIX, .start = start, .run = run};
