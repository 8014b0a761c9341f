#include "base/settings/home.h"

#include <limits.h>
#include <string.h>

#include "base/system/environment.h"
#include "base/system/memory.h"

static const char *(*look_up)(const char *user);

void home_look_up_with(const char *(*function)(const char *user))
{
    look_up = function;
}

static const char *home_of(struct span user, struct problem *problem)
{
    char name[LOGIN_NAME_MAX] = "";
    text_append(name, sizeof name, "%.*s", SPAN_ARGS(user));
    const char *self = environment_get("USER");
    const bool is_own = !user.length || (!look_up && self && !strcmp(self, name));
    const char *home = is_own ? environment_get("HOME") : NULL;
    if (look_up && !(home && home[0] == '/'))
        home = look_up(name);
    if (home && home[0] == '/')
        return home;
    if (is_own)
        problem_set(problem, "HOME names no directory; write the whole path");
    else if (look_up)
        problem_set(problem, "there is no user '%s'; write ~/%s for a path in your home, or ./~%s",
                    name, name, name);
    else
        problem_set(problem, "only perfrt's commands look up other users; write the whole path");
    return NULL;
}

const char *home_expand(const char *paths, char separator, struct problem *problem)
{
    const char *whole = paths;
    for (struct span rest = span_of(paths), path; span_next(&rest, separator, &path);) {
        if (!span_skip(&path, "~"))
            continue;
        const char *slash = memchr(path.at, '/', path.length);
        const char *after = slash ? slash : path.at + path.length;
        const char *home = home_of((struct span){path.at, (size_t)(after - path.at)}, problem);
        if (!home)
            return NULL;
        /* What follows this path is as it was typed. */
        const size_t before = strlen(whole) - strlen(path.at) - 1;
        const size_t size = before + strlen(home) + strlen(after) + 1;
        char *longer = memory_keep(size);
        if (!longer)
            problem_set(problem, "there is no memory for it");
        else if (separator && strchr(home, separator))
            problem_set(problem, "%.300s has a '%c', which would split the list; link to it", home,
                        separator);
        else if (text_append(longer, size, "%.*s%s%s", (int)before, whole, home, after))
            whole = longer;
        if (whole != longer)
            return NULL;
    }
    return whole;
}
