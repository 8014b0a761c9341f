/* A container engine's seccomp profile, as --allow-counters extends it. */
#include <stdlib.h>

#include "base/system/memory.h"
#include "tests/fuzz/support/target.h"
#include "tools/perfrt/modules/seccomp.h"

static void run(struct span input)
{
    struct problem problem = {""};
    char *text = perfrt_module_seccomp.allow_counters(memory_keep_text(input), &problem);

    REQUIRE(text || problem.text[0]);
    free(text);
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("{\"defaultAction\": \"SCMP_ACT_ALLOW\", \"Syscalls\": null}",
                   "{\"defaultAction\": \"\", \"syscalls\": [{\"names\": [\"perf_event_open\"], "
                   "\"args\": [{\"value\": 18446744073709551615}]}, {\"name\": 1}]}"),
    .run = run,
};
