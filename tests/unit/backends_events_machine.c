#include "tests/unit/backends_events_machine.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings/settings.h"
#include "base/system/file.h"

static char directory[] = "/tmp/perfrt-machine-XXXXXX";

void machine_use(const char *root)
{
    setenv("PERFRT_SYSROOT", root ? root : "", 1);
    settings_load();
}

void machine_start(void)
{
    cr_assert(mkdtemp(directory));
    machine_use(directory);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void machine_end(void)
{
    nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void machine_write(const char *path, const char *text)
{
    char whole[512];
    snprintf(whole, sizeof whole, "%s/%s", directory, path);
    char *slash = strrchr(whole, '/');
    *slash = '\0';
    directory_make(whole, 8);
    *slash = '/';
    FILE *file = fopen(whole, "w");
    cr_assert(file, "%s", whole);
    fprintf(file, "%s\n", text);
    fclose(file);
}

void machine_add_pmu(const char *name, const char *files)
{
    for (struct span rest = span_of(files), entry, file; span_next(&rest, ' ', &entry);) {
        char path[256], text[256];
        span_next(&entry, '=', &file);
        snprintf(path, sizeof path, "sys/bus/event_source/devices/%s/%.*s", name, SPAN_ARGS(file));
        snprintf(text, sizeof text, "%.*s", SPAN_ARGS(entry));
        machine_write(path, text);
    }
}
