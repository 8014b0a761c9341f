#include "tests/fuzz/support/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/memory.h"

void fuzz_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: false: %s\n", file, line, condition);
    abort();
}

/* Not setenv(), which never frees a value. */
void fuzz_set(enum setting which, const char *prefix, struct span value)
{
    static char *entries[SETTING_COUNT];
    char *entry;
    REQUIRE(asprintf(&entry, "%s=%s%.*s", setting_name(which), prefix, (int)value.length,
                     value.at) > 0);
    REQUIRE(putenv(entry) == 0);
    free(entries[which]);
    entries[which] = entry;
    settings_load();
}

void fuzz_write_file(const char *path, struct span contents)
{
    const char *const slash = strrchr(path, '/');
    if (slash)
        directory_make(memory_keep_text((struct span){path, (size_t)(slash - path)}), 8);
    /* ext4 writes a file through to the disk when it is truncated and written again. */
    unlink(path);
    FILE *const file = fopen(path, "w");
    REQUIRE(file && fwrite(contents.at, 1, contents.length, file) == contents.length);
    REQUIRE(fclose(file) == 0);
}

bool fuzz_list_is_sound(const struct cpu_list *list)
{
    for (uint32_t slot = 0; slot < list->count; slot++)
        if (list->cpus[slot] >= CPUSET_MAX_CPUS)
            return false;
    return list->count > 0 && list->count <= CPU_LIST_MAX;
}
