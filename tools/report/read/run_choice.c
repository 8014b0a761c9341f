#include <string.h>
#include <unistd.h>

#include "base/run.h"
#include "base/settings.h"
#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/read/catalog.h"

const char *run_default_directory(void)
{
    settings_load();
    const char *out = setting(SETTING_OUT);
    return out ? out : RUN_DEFAULT_OUT;
}

/* One word that the user gave and that names no file: `perfrt diff` would take it for a run. */
static bool is_no_path(struct text_list paths)
{
    return paths.count == 1 && !strchr(paths.items[0], '/') && access(paths.items[0], F_OK) != 0 &&
           access(run_default_directory(), F_OK) == 0;
}

const struct catalog_run *run_choose(const struct catalog *catalog, struct text_list paths,
                                     const char *wanted, const char *option)
{
    const struct catalog_run *run = catalog_choose(catalog, wanted);
    SCOPED_STRING others = catalog_list_runs(catalog, run);
    SCOPED_STRING where = display_shell_words(paths.items, paths.count);
    if (!catalog->run_count && is_no_path(paths))
        complain("for a run of that name, write %s %s", option, where);
    else if (!catalog->run_count)
        complain("no results in %s; produce some with 'perfrt run -- COMMAND' or "
                 "'LD_PRELOAD=libperfrt.so COMMAND', or name the directory that holds them",
                 where);
    else if (!run)
        complain("no run '%s' in %s; choose one of %s", wanted, where, others);
    else if (!wanted && catalog->run_count > 1)
        complain("this is the latest of %u runs; %s chooses another: %s", catalog->run_count,
                 option, others);
    return run;
}
