/* Carries the runtime and its settings through a launcher, to ranks on any host. */
#include <stdlib.h>
#include <string.h>

#include "tools/lib/launcher_line.h"
#include "tools/perfrt/launchers/launch.h"
#include "tools/perfrt/preloading/preloading.h"

static void add_for_hydra(struct strings *command, const char *option, const char *name,
                          const char *given)
{
    strings_add(command, option);
    strings_add(command, name);
    strings_add(command, given && strchr(given, '=') ? strchr(given, '=') + 1 : getenv(name));
}

/* In Intel MPI these hold back what -genv gives, too. */
static bool part_filters_variables(char *const words[], size_t start, size_t end)
{
    for (size_t i = 0; (i = launch_next_option(words, i)) && i < end;)
        if (i > start && launch_option_is(words[i], "envnone envlist envexcl"))
            return true;
    return false;
}

static char **forward_by_hydra(char **words, const struct strings *names)
{
    struct strings command = {0};

    for (size_t start = 0, end; words[start]; start = end) {
        end = launch_part_end(words, start);
        strings_add(&command, words[start]);
        for (size_t n = 0; n < names->count; n++) {
            const char *name = names->items[n];
            const char *for_all = launch_given(words, 0, SIZE_MAX, "genv", name);

            if (start == 0 && !for_all)
                add_for_hydra(&command, "-genv", name, NULL);
            if (part_filters_variables(words, start, end) &&
                !launch_given(words, start, end, "env", name))
                add_for_hydra(&command, "-env", name, for_all);
        }
        strings_add_all(&command, words + start + 1, end - start - 1);
    }
    return command.items;
}

/* srun passes the whole environment on, unless it is given a list without ALL. */
static const char *extend_slurm_list(const char *users, const struct strings *names)
{
    bool all = false;

    for (struct span rest = span_of(users), item; launch_text_next_item(&rest, ',', &item);)
        all |= span_is(item, "ALL");
    if (!all) {
        const bool empty = span_is(span_of(users), "NONE") || span_is(span_of(users), "NIL");
        return launch_list_with(names, ',', empty ? "" : users);
    }
    /* With ALL the environment beats the list, so it must not have what only perfrt has set. */
    for (size_t i = 0; i < COUNT_OF(preload_variables); i++) {
        const char *name = preload_variables[i].name, *now = getenv(name);

        if (now && launch_text_assigned(span_of(users), ',', name).at &&
            !strcmp(strchr(launch_assignment(name, span_of("")), '=') + 1, now))
            unsetenv(name);
    }
    return launch_extend_list(users, ',');
}

static void forward_by_srun(char **words, const struct strings *names)
{
    static const char *const variables[] = {"SRUN_EXPORT_ENV", "SLURM_EXPORT_ENV"};
    const char *value;
    bool has_list = false;

    for (size_t i = 0; (i = launch_next_option(words, i));) {
        const size_t at = launch_option_value(words, i, &value);

        if (!at || !launch_option_is(words[i], "export"))
            continue;
        has_list |= i < launch_part_end(words, 0);
        words[at] = new_string("%s%s", at == i ? "--export=" : "", extend_slurm_list(value, names));
    }
    for (size_t i = 0; i < COUNT_OF(variables) && !has_list; i++)
        if ((value = getenv(variables[i])) && value[0])
            putenv(new_string("%s=%s", variables[i], extend_slurm_list(value, names)));
}

static const char *flux_rules_file(const char *option, const char *value)
{
    if (!launch_option_is(option, "env-file") && *value++ != '^')
        return NULL;
    return text_of_file(!strncmp(value, "~/", 2) && getenv("HOME")
                            ? new_string("%s%s", getenv("HOME"), value + 1)
                            : value);
}

/* Flux passes the whole environment on, changed by rules in their order. A bare name after the
 * last one brings a variable back if it is gone. */
static char **forward_by_flux(char **words, const struct strings *names)
{
    struct strings command = {0};
    size_t copied = 0;
    const char *value;

    for (size_t i = 0; (i = launch_next_option(words, i));) {
        const size_t at = launch_option_value(words, i, &value);

        if (!at || !launch_option_is(words[i], "env env-remove env-file"))
            continue;
        const struct span file = span_of(flux_rules_file(words[i], value));
        strings_add_all(&command, words + copied, at + 1 - copied);
        copied = at + 1;
        for (size_t n = 0; n < names->count; n++) {
            const char *name = names->items[n];
            const char *rule = launch_assignment(name, launch_text_assigned(file, '\n', name));

            if (rule)
                strings_add(&command, new_string("--env=%s", rule));
        }
    }
    for (size_t n = 0; copied && n < names->count; n++)
        strings_add(&command, new_string("--env=%s", names->items[n]));
    strings_add_all(&command, words + copied, strings_count(words + copied));
    return command.items;
}

char *const *launch_forward(enum launcher_kind kind, char *const words[])
{
    const struct strings names = launch_variable_names();
    struct strings users = {0};

    strings_add_all(&users, words, strings_count(words));
    launch_extend_words(users.items, kind == LAUNCHER_MVAPICH);
    if (kind == LAUNCHER_SLURM)
        forward_by_srun(users.items, &names);
    return kind == LAUNCHER_OPEN_MPI ? open_mpi_forward(users.items, &names)
           : kind == LAUNCHER_HYDRA  ? forward_by_hydra(users.items, &names)
           : kind == LAUNCHER_FLUX   ? forward_by_flux(users.items, &names)
                                     : users.items;
}
