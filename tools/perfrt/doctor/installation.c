/* The checks of what perfrt itself brings. */
#include <string.h>

#include "base/loading/module.h"
#include "base/records/observer.h"
#include "base/system/file.h"
#include "groups/catalog.h"
#include "tools/lib/installation.h"
#include "tools/perfrt/doctor/doctor.h"

static void name_group(const char *name, void *unused)
{
    (void)unused;
    diagnose(VERDICT_OK, " %s", name);
}

enum verdict check_groups(void)
{
    struct catalog catalog = {0};
    catalog_identify(&catalog, NULL);
    if (catalog.model.length)
        diagnose(VERDICT_OK, "%.*s (%s):", SPAN_ARGS(catalog.model), catalog.cpu);
    else
        diagnose(VERDICT_OK, "%s has no built-in groups of its own; there are",
                 catalog.cpu[0] ? catalog.cpu : "an unidentified CPU");
    catalog_each(&catalog, name_group, NULL);
    if (catalog.model.length)
        return VERDICT_OK;
    prescribe("write group files into a directory on PERFRT_GROUP_PATH; `perfrt events` "
              "lists the events");
    return VERDICT_LIMITED;
}

/* Those that every build has. Any other is tried if it is there. */
static const char *const expected_modules[] = {"hwloc",        "pfm",     "event_files",
                                               "likwid_names", "seccomp", "stacks"};

enum { LOADED_SIZE = 256 };

static void report_fault(const struct problem *problem)
{
    diagnose(VERDICT_NO, "%s%s", diagnosis.finding[0] ? ". Also, " : "", problem->text);
}

static void try_module(const char *name, char loaded[LOADED_SIZE])
{
    struct module module;
    struct problem problem;
    if (module_open(&module, name, &problem))
        text_append(loaded, LOADED_SIZE, " %s", name);
    else
        report_fault(&problem);
    module_close(&module);
}

static void try_other_module(const char *file, void *loaded)
{
    const char *suffix = strrchr(file, '.');
    char name[NAME_MAX + 1] = "";
    if (!suffix || strcmp(suffix, ".so") != 0)
        return;
    text_append(name, sizeof name, "%.*s", (int)(suffix - file), file);
    for (size_t i = 0; i < COUNT_OF(expected_modules); i++)
        if (!strcmp(name, expected_modules[i]))
            return;
    try_module(name, loaded);
}

enum verdict check_installation(void)
{
    static const char *const files[] = {INSTALLED_RUNTIME, INSTALLED_REPORT_TOOL, OBSERVER_PROGRAM};
    char loaded[LOADED_SIZE] = "";
    struct problem problem;
    char path[PATH_MAX];

    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!installation_find(path, files[i], &problem))
            report_fault(&problem);
    for (size_t i = 0; i < COUNT_OF(expected_modules); i++)
        try_module(expected_modules[i], loaded);
    if (installation_find(path, "lib/perfrt", &problem))
        directory_each(path, try_other_module, loaded);
    if (!diagnosis.finding[0])
        return diagnose(VERDICT_OK, "complete; these modules load:%s", loaded);
    prescribe("install the library that is named, if any, or run `make install` again");
    return VERDICT_NO;
}
