/* PERFRT_HANDOVER. */
#include <string.h>

#include "base/records/handover.h"
#include "tests/fuzz/support/target.h"

#define WORD "0123456789abcdef"
#define FOUR_WORDS WORD WORD WORD WORD

static void run(struct span input)
{
    struct handover first, second;
    struct handover_entry entry;
    fuzz_set(SETTING_HANDOVER, "", input);
    if (!handover_read(setting(SETTING_HANDOVER), &first))
        return;
    handover_write(first, "/bin/next", &entry);
    REQUIRE(handover_read(entry.text + strlen(HANDOVER_PREFIX), &second));
    REQUIRE(handover_is_for_file(&second, "next") && !handover_is_for_file(&second, "other"));
    second.pid = first.pid;
    second.file_hash = first.file_hash;
    REQUIRE(!memcmp(&first, &second, sizeof first));
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS(FOUR_WORDS FOUR_WORDS FOUR_WORDS FOUR_WORDS WORD, WORD),
    .run = run,
};
