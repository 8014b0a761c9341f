#include "tools/perfrt/launchers/launch.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings/settings.h"
#include "tools/lib/installation.h"
#include "tools/lib/launcher_line.h"
#include "tools/perfrt/preloading/preloading.h"

/* Kept, since srun may have to start without the variable. */
static const char *runtime_entry(void)
{
    static const char *entry;
    const char *list = getenv("LD_PRELOAD"), *colon = list ? strrchr(list, ':') : NULL;

    if (!entry)
        entry = text_of_span(span_of(colon ? colon + 1 : list));
    return entry;
}

/* As it is where the installation's path has a space. */
static bool runtime_is_searched_for(void)
{
    return !strchr(runtime_entry(), '/');
}

static void add_settings(struct strings *names, enum setting first, enum setting end)
{
    for (enum setting which = first; which < end; which++)
        if (getenv(setting_name(which)))
            strings_add(names, setting_name(which));
}

struct strings launch_variable_names(void)
{
    struct strings names = {0};

    strings_add(&names, "LD_PRELOAD");
    if (runtime_is_searched_for())
        strings_add(&names, "LD_LIBRARY_PATH");
    add_settings(&names, 0, SETTING_FIRST_INTERNAL);
    strings_add(&names, "ASAN_OPTIONS");
    add_settings(&names, SETTING_FIRST_INTERNAL, SETTING_COUNT);
    return names;
}

static const char *extended(const char *name, const char *users)
{
    char path[PATH_MAX];

    for (size_t i = 0; i < COUNT_OF(preload_variables); i++)
        if (!strcmp(name, preload_variables[i].name))
            return preload_variables[i].extend(users, runtime_entry());
    if (strcmp(name, "LD_LIBRARY_PATH") != 0 || !runtime_is_searched_for() ||
        !installation_find(path, INSTALLED_RUNTIME, &(struct problem){0}))
        return users;
    *strrchr(path, '/') = '\0';
    return strstr(users, path) ? users : text_join(users, ":", path);
}

const char *launch_assignment(const char *name, struct span users)
{
    return users.at ? new_string("%s=%s", name, extended(name, text_of_span(users))) : NULL;
}

/* For a word that may be "NAME=VALUE", which may be within quotes. */
static char *extend_assignment(const char *word)
{
    const size_t length = strlen(word);
    const char *sign = strchr(word, '=');

    if (!sign)
        return (char *)word;
    const int before = word[0] == word[length - 1] && strchr("'\"", word[0]);
    const char *name = new_string("%.*s", (int)(sign - word) - before, word + before);
    const char *users = new_string("%.*s", (int)strlen(sign + 1) - before, sign + 1);
    return new_string("%.*s%s=%s%.*s", before, word, name, extended(name, users), before, word);
}

char *launch_extend_list(const char *list, char separator)
{
    char *result = NULL;

    for (struct span rest = span_of(list), item; launch_text_next_item(&rest, separator, &item);) {
        char *text = extend_assignment(text_of_span(item));
        result = result ? new_string("%s%c%s", result, separator, text) : text;
    }
    return result ? result : new_string("%s", "");
}

char *launch_list_with(const struct strings *names, char separator, const char *list)
{
    char *text = launch_extend_list(list, separator);

    for (size_t i = names->count; i-- > 0;)
        text = text[0] ? new_string("%s%c%s", names->items[i], separator, text) : names->items[i];
    return text;
}

static void extend_option(char **words, size_t index)
{
    const char *value;
    const size_t at = launch_option_value(words, index, &value);

    if (!at)
        return;
    if (launch_option_has_two_values(words, index))
        words[at + 1] = (char *)extended(value, words[at + 1]);
    else
        words[at] =
            new_string("%.*s%s", (int)(value - words[at]), words[at], extend_assignment(value));
}

/* Options that remove or edit the variable would act on perfrt's value, or lose to it. This turns
 * them into assignments. */
static void assign_instead(char **option)
{
    if (launch_option_is(option[0], "unset-env D env_no_propagate") && option[1] &&
        !strcmp(option[1], "LD_PRELOAD")) {
        option[0] = launch_option_is(option[0], "unset-env") ? "-x" : "-E";
        option[1] = "LD_PRELOAD=";
    } else if (launch_option_is(option[0], "prepend-env append-env") && option[1] && option[2] &&
               !strncmp(option[1], "LD_PRELOAD[", 11)) {
        const char *hosts = preload_without_runtime(getenv("LD_PRELOAD"));
        const char *both = hosts && launch_option_is(option[0], "prepend-env")
                               ? text_join(option[2], ":", hosts)
                               : text_join(hosts, ":", option[2]);

        option[0] = "-x";
        option[1] = new_string("LD_PRELOAD=%s", both);
        memmove(option + 2, option + 3, strings_count(option + 2) * sizeof *option);
    }
}

void launch_extend_words(char **words, bool after_host_names)
{
    char path[PATH_MAX];

    for (size_t i = 0; (i = launch_next_option(words, i));) {
        assign_instead(words + i);
        if (launch_option_is(words[i], "x set-env genv env e E F env_eval"))
            extend_option(words, i);
    }
    for (size_t program = 0; (program = launch_next_program(words, program));) {
        const bool is_env = !strcmp(path_file_name(words[program]), "env");

        for (size_t i = program + is_env;
             words[i] && (is_env ? strchr(words[i], '=') != NULL
                                 : after_host_names && !launch_find_program(words[i], path));
             i++)
            words[i] = extend_assignment(words[i]);
    }
}

const char *launch_given(char *const words[], size_t first, size_t end, const char *options,
                         const char *name)
{
    const size_t length = strlen(name);
    const char *given = NULL, *value;

    for (size_t i = 0; (i = launch_next_option(words, i)) && i < end;) {
        const size_t at = launch_option_value(words, i, &value);

        if (i >= first && launch_option_is(words[i], options) && !strncmp(value, name, length) &&
            (!value[length] || value[length] == '='))
            given = launch_option_has_two_values(words, i)
                        ? new_string("%s=%s", name, words[at + 1])
                        : value;
    }
    return given;
}
