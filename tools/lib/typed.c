#include "tools/lib/typed.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/settings/home.h"
#include "base/settings/settings.h"
#include "base/text/invisible.h"
#include "tools/lib/strings.h"

static const char *home_of(const char *user)
{
    const struct passwd *entry = user[0] ? getpwnam(user) : getpwuid(getuid());
    return entry ? entry->pw_dir : NULL;
}

void typed_start(void)
{
    home_look_up_with(home_of);
    settings_load();
}

static bool is_among(const char *argument, const char *words)
{
    for (struct span rest = span_of(words), word; span_next(&rest, ' ', &word);)
        if (span_is(word, argument))
            return true;
    return false;
}

/* A file's name may really end with a blank. */
static const char *trimmed(const char *path)
{
    const struct span inner = span_trim(span_of(path));
    return inner.length == strlen(path) || access(path, F_OK) == 0 ? path : text_of_span(inner);
}

const char *typed_value(const char *argument, const char *value, struct problem *problem)
{
    if (is_among(argument, "FILE DIR [=PROFILE]"))
        return home_expand(trimmed(value), '\0', problem);
    if (is_among(argument, "GROUP GROUPS"))
        return home_expand(value, ',', problem);
    if (is_among(argument, "PATTERN TEXT WORDS NAME=VALUE"))
        return value;
    char *plain = new_string("%s", value);
    text_make_plain(plain);
    return plain;
}

const char *typed_operand(const char *word)
{
    const char *path = home_expand(trimmed(word), '\0', &(struct problem){0});
    return path ? path : word;
}
