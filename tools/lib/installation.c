#include "tools/lib/installation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings/log.h"

static void remove_last_part(char *path)
{
    char *slash = strrchr(path, '/');

    if (slash)
        *slash = '\0';
}

bool installation_find(char path[PATH_MAX], const char *relative, struct problem *problem)
{
    if (!realpath("/proc/self/exe", path))
        return problem_set(problem, "cannot find where perfrt is installed: /proc/self/exe: %s",
                           error_text(errno));
    if (!strcmp(path_file_name(path), path_file_name(INSTALLED_MONITOR)))
        remove_last_part(path); /* it lies one folder deeper than the others */
    remove_last_part(path);     /* perfrt */
    remove_last_part(path);     /* bin */
    if (!text_append(path, PATH_MAX, "/%s", relative) || access(path, R_OK) != 0)
        return problem_set(problem,
                           "cannot read %s; keep bin/ and lib/ together as `make install` lays "
                           "them out, or link to bin/perfrt in place of copying it",
                           path);
    return true;
}
