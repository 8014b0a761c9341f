#include "tests/fuzz/support/driver.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/fuzz/support/heap.h"
#include "tests/fuzz/support/target.h"

static const char *next_seed_path(void)
{
    static char path[32];
    static uint32_t count;
    snprintf(path, sizeof path, "seeds/%u", count++);
    unlink(path);
    return path;
}

static void link_seed_files(const char *pattern)
{
    char path[PATH_MAX] = "";
    const char *const root = getenv("ROOT");
    glob_t found;
    REQUIRE(root && text_append(path, sizeof path, "%s/%s", root, pattern));
    REQUIRE(glob(path, GLOB_BRACE, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        REQUIRE(symlink(found.gl_pathv[i], next_seed_path()) == 0);
    globfree(&found);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    mkdir("seeds", 0777);
    for (const char *const *seed = fuzz_target.seeds; seed && *seed; seed++)
        fuzz_write_file(next_seed_path(), span_of(*seed));
    if (fuzz_target.seed_files)
        link_seed_files(fuzz_target.seed_files);
    if (fuzz_target.start)
        fuzz_target.start();
    heap_keep_forever();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_target.run((struct span){(const char *)bytes, size});
    heap_free_kept();
    return 0;
}
