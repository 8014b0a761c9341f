/* CUDA_VISIBLE_DEVICES and its like. */
#include "pinning/gpus.h"
#include "tests/fuzz/support/target.h"

static void run(struct span input)
{
    static const char *const uuids[] = {"GPU-aa01", "GPU-aa02", "GPU-b0", ""};
    struct gpu_list list = {.count = COUNT_OF(uuids)};
    struct problem problem = {0};
    uint32_t seen = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        list.items[i].index = i;
        text_append(list.items[i].uuid, GPU_UUID_SIZE, "%s", uuids[i]);
    }
    if (!gpu_list_filter(&list, input, &problem)) {
        REQUIRE(problem.text[0]);
        return;
    }
    for (const struct gpu_entry *entry = list.items; entry < list.items + list.count; entry++) {
        REQUIRE(entry->index < COUNT_OF(uuids) && !(seen >> entry->index & 1));
        REQUIRE(!entry->by_uuid || entry->uuid[0]);
        seen |= 1u << entry->index;
    }
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("0,1", "3, 1,-1,0", "GPU-aa02,GPU-b", "GPU-aa", "MIG-1", "0.1", "1,1"),
    .run = run,
};
