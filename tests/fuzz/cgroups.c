/* A process's cgroups, the table of mounts, and a cgroup's files; a '|' stands between them. */
#include <string.h>

#include "base/machine/memory_state.h"
#include "tests/fuzz/support/target.h"

static void start(void)
{
    fuzz_write_file("machine/proc/meminfo", span_of("MemTotal: 1000 kB\nMemAvailable: 700 kB\n"));
    fuzz_write_file("machine/cg/cgroup.procs", span_of(""));
    fuzz_write_file("machine/cg/a/cgroup.procs", span_of(""));
}

static void run(struct span input)
{
    static const char *const files[] = {
        "machine/proc/7/cgroup",      "machine/proc/self/mountinfo",
        "machine/cg/a/memory.max",    "machine/cg/a/memory.stat",
        "machine/cg/a/memory.events", "machine/cg/memory.limit_in_bytes",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct span text = span_of("");
        span_next(&input, '|', &text);
        fuzz_write_file(files[i], text);
    }
    fuzz_set(SETTING_SYSROOT, "machine", span_of(""));
    struct memory_limit limit;
    struct memory_state state;
    REQUIRE(memory_limit_find(7, &limit));
    REQUIRE(limit.is_cgroup ? limit.bytes < 1024000 : limit.bytes == 1024000);
    REQUIRE(!limit.is_cgroup || strlen(limit.limited) < sizeof limit.limited);
    const bool is_read = memory_state_read(&limit, &state);
    REQUIRE(limit.is_cgroup || (is_read && state.used_bytes == 307200));
}

const struct fuzz_target fuzz_target = {
    .seeds =
        SEEDS("0::/a|1 2 0:3 / /c\\147 rw - cgroup2 none rw|4096|inactive_anon 5\nsock 1|"
              "oom_kill 1",
              "3:cpu,memory:/x/a\n0::/|1 2 0:3 /x /cg rw shared:1 - cgroup none rw,cpu,memory||"
              "hierarchical_memory_limit 8192\ntotal_inactive_anon 1||8192"),
    .start = start,
    .run = run,
};
