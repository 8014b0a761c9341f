/* PERFRT_SKIP, against strtoull(). */
#include <stdlib.h>

#include "base/system/memory.h"
#include "pinning/threads.h"
#include "tests/fuzz/support/target.h"

static void run(struct span input)
{
    struct skip_mask mask;
    struct problem problem = {0};
    if (!skip_mask_parse(&mask, input, &problem)) {
        REQUIRE(problem.text[0]);
        return;
    }
    const size_t length = mask.digits.length, low = length < 16 ? length : 16;
    char *end;
    const uint64_t bits =
        strtoull(memory_keep_text((struct span){mask.digits.at + length - low, low}), &end, 16);
    REQUIRE(low && !*end);
    for (uint32_t bit = 0; bit < 64; bit++)
        REQUIRE(skip_mask_has(&mask, bit) == (bits >> bit & 1));
    REQUIRE(!skip_mask_has(&mask, 4 * (uint32_t)length) && !skip_mask_has(&mask, UINT32_MAX));
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("0x1", " 0XfF\r\n", "6", "0x123456789abcdef0123456789"),
    .run = run,
};
