/* A perf map as it grows, or is written anew; a '|' stands between its states. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/fuzz/support/target.h"
#include "tools/observer/modules/stacks/common.h"
#include "tools/observer/modules/stacks/perf_map.h"

static void run(struct span input)
{
    const struct process process = {
        .own_pid = 7, .user = geteuid(), .root = open(".", O_PATH), .mounts = -1};
    struct perf_map *map = perf_map_open(&process);
    for (size_t i = 0, from = 0; i <= input.length; i++) {
        if (i < input.length && input.at[i] != '|')
            continue;
        if (i > 0 && input.at[i - 1] == '|')
            from = i;
        fuzz_write_file("tmp/perf-7.map", (struct span){input.at + from, i - from});
        perf_map_update(map, UINT64_MAX);
        for (uint64_t address = 0; address < 0x200; address += 8) {
            const struct generated_code code =
                perf_map_find(map, address, address % 16 ? UINT64_MAX : 0);
            const struct code_function function = code.function;
            REQUIRE(!function.name || perf_map_function(map, code.token).name == function.name);
            REQUIRE(!function.end || (function.start <= address && address < function.end));
            REQUIRE(!function.name ||
                    (function.end && *function.name && !strchr(function.name, '\n')));
        }
    }
    perf_map_close(map);
    close(process.root);
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("100 b py::f:a.py\n110 b py::|g:a.py\n", "0x0040 0x80 void a.b(int)\r\n48 8 c\n",
                   "10 20 old\n||\n10 8 new\nffffffffffffffff 2 past the end\n"),
    .run = run,
};
