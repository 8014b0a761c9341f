/* PERFRT_RESOLVED, after its first field, which must be this host's. */
#include <stdlib.h>
#include <string.h>

#include "base/system/memory.h"
#include "pinning/request.h"
#include "tests/fuzz/support/target.h"

static const char *host_field;

static void start(void)
{
    resolution_write(&(struct resolution){.cpus = {(uint16_t[]){0}, 1, 1}});
    const char *const written = getenv(setting_name(SETTING_RESOLVED));
    REQUIRE(written);
    host_field = memory_keep_text((struct span){written, strcspn(written, ":") + 1});
}

static void run(struct span input)
{
    struct resolution first, second;
    fuzz_set(SETTING_RESOLVED, host_field, input);
    if (!resolution_read(&first))
        return;
    REQUIRE(fuzz_list_is_sound(&first.cpus) && cpuset_count(&first.inherited));

    resolution_write(&first);
    settings_load();
    REQUIRE(resolution_read(&second));
    REQUIRE(first.key == second.key && first.confined == second.confined);
    REQUIRE(cpuset_equal(&first.inherited, &second.inherited));
    REQUIRE(first.cpus.count == second.cpus.count);
    REQUIRE(!memcmp(first.cpus.cpus, second.cpus.cpus, first.cpus.count * sizeof(uint16_t)));
    unsetenv(setting_name(SETTING_RESOLVED));
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("9f3a:1:0-7:3,2,2", "ffffffffffffffff:0:0,2,4-5,8191:8191"),
    .start = start,
    .run = run,
};
