#include "base/settings/home.h"

#include <limits.h>
#include <string.h>

#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/system/memory.h"

static const char *(*look_up)(const char *user);

void home_look_up_with(const char *(*function)(const char *user))
{
    look_up = function;
}

/* The sixth field of the user's line. */
static const char *home_in_passwd(const char *user)
{
    enum { MOST_BYTES = 4 << 20, FIELDS_BETWEEN = 4 };
    char *const text = memory_take(MOST_BYTES);
    const char *home = NULL;
    const bool is_read = text && file_read_text("/etc/passwd", text, MOST_BYTES) > 0;
    for (struct span rest = span_of(is_read ? text : NULL), line, field;
         !home && span_next(&rest, '\n', &line);) {
        if (!span_next(&line, ':', &field) || field.length != strlen(user) ||
            memcmp(field.at, user, field.length) != 0)
            continue;
        uint32_t count = 0;
        while (count <= FIELDS_BETWEEN && span_next(&line, ':', &field))
            count++;
        home = count > FIELDS_BETWEEN && line.at ? memory_keep_text(field) : "";
    }
    memory_give(text, MOST_BYTES);
    return home;
}

/* As in a shell, HOME says nothing of ~USER, even for the caller's own name. */
static const char *home_of(struct span user, struct problem *problem)
{
    char name[LOGIN_NAME_MAX] = "";
    text_append(name, sizeof name, "%.*s", SPAN_ARGS(user));
    const char *home = user.length ? NULL : environment_get("HOME");
    if (look_up && !(home && home[0] == '/'))
        home = look_up(name);
    else if (user.length)
        home = home_in_passwd(name);
    if (home && home[0] == '/')
        return home;
    if (!user.length)
        problem_set(problem, "HOME names no directory; write the whole path");
    else if (look_up)
        problem_set(problem, "there is no user '%s'; write ~/%s for a path in your home, or ./~%s",
                    name, name, name);
    else
        problem_set(problem,
                    "/etc/passwd has no home for '%s', and only perfrt's commands ask other "
                    "sources; write ~/ for your own, or the whole path",
                    name);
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
