/* Tells Apptainer or Singularity what to carry in. */
#include <stdlib.h>
#include <string.h>

#include "tools/perfrt/containers/engines.h"
#include "tools/perfrt/preloading/preloading.h"

static const char *family(enum engine engine)
{
    return engine == ENGINE_APPTAINER ? "APPTAINER" : "SINGULARITY";
}

const char *apptainer_variable_prefix(enum engine engine)
{
    return new_string("%sENV_", family(engine));
}

/* Apptainer falls back on Singularity's variable, which ours would hide. */
static const char *users_value(enum engine engine, const char *suffix)
{
    const char *value = getenv(new_string("%s%s", family(engine), suffix));
    return value ? value : getenv(new_string("SINGULARITY%s", suffix));
}

static bool is_on(const struct container_command *command, const char *option, char letter,
                  const char *suffix)
{
    const struct span value = span_of(users_value(command->engine, suffix));
    return container_option(command, option, letter) || span_is(value, "1") ||
           span_is(value, "true");
}

static bool drops_hosts_variables(const struct container_command *command)
{
    return is_on(command, "cleanenv", 'e', "_CLEANENV") ||
           is_on(command, "containall", 'C', "_CONTAINALL") ||
           is_on(command, "compat", 0, "_COMPAT");
}

static bool drops_variable(const struct container_command *command, const char *name)
{
    for (struct container_option use = {0}; container_next_option(command, "no-env", 0, &use);)
        if (strstr(new_string(",%s,", use.value), new_string(",%s,", name)))
            return true;
    return false;
}

/* An argument of --env is one assignment, or several with commas between them. */
static void extend_options(struct container_command *command, const struct preload_variable *which,
                           const char *runtime)
{
    const char *key = new_string("%s=", which->name);

    for (struct container_option use = {0}; container_next_option(command, "env", 0, &use);) {
        for (const char *at = use.value; (at = strstr(at, key)); at++) {
            if (at != use.value && at[-1] != ',')
                continue;
            const char *value = at + strlen(key);
            const int length = (int)strcspn(value, ",");
            *use.word = new_string("%.*s%s%s", (int)(value - *use.word), *use.word,
                                   which->extend(new_string("%.*s", length, value), runtime),
                                   value + length);
            break;
        }
    }
}

static void carry_preload(struct container_command *command, const struct preload_variable *which,
                          const char *runtime, struct strings *assignments, struct strings *options)
{
    const char *users = users_value(command->engine, new_string("ENV_%s", which->name));
    const char *in_file = container_file_value(command, which->name);

    if (!users && !drops_hosts_variables(command) && !drops_variable(command, which->name))
        users = getenv(which->name);
    strings_add(assignments, new_string("%s%s=%s", apptainer_variable_prefix(command->engine),
                                        which->name, which->extend(users, runtime)));
    extend_options(command, which, runtime);
    if (in_file) {
        strings_add(options, "--env");
        strings_add(options, new_string("%s=%s", which->name, which->extend(in_file, runtime)));
    }
}

/* The user's list, without what an earlier `perfrt env` has left in it. */
static const char *users_binds(enum engine engine, const struct container_inputs *inputs)
{
    const char *kept = NULL;

    for (struct span rest = span_of(users_value(engine, "_BIND")), item;
         span_next(&rest, ',', &item);) {
        const char *text = text_of_span(item);
        bool is_ours = strstr(text, ":" CONTAINER_ROOT "/");

        for (size_t i = 0; i < inputs->bind_count; i++)
            is_ours |= !strcmp(text, bind_as_pair(&inputs->binds[i]));
        if (item.length && !is_ours)
            kept = text_join(kept, ",", text);
    }
    return kept;
}

/* Every version knows the list of pairs. Only a path that it cannot hold needs --mount. */
static bool carry_binds(const struct container_command *command,
                        const struct container_inputs *inputs, struct strings *assignments,
                        struct strings *options, struct problem *problem)
{
    const char *pairs = users_binds(command->engine, inputs);

    for (size_t i = 0; i < inputs->bind_count; i++) {
        const struct bind *bind = &inputs->binds[i];

        if (!strpbrk(bind->outside, ",:\\") && !strpbrk(bind->inside, ",:\\")) {
            pairs = text_join(pairs, ",", bind_as_pair(bind));
        } else if (command->words) {
            strings_add(options, "--mount");
            strings_add(options, bind_as_mount(bind));
        } else {
            return problem_set(problem,
                               "%s_BIND cannot hold the comma, colon or backslash in %.500s; use "
                               "another path, or `perfrt run`",
                               family(command->engine), bind->outside);
        }
    }
    strings_add(assignments, new_string("%s_BIND=%s", family(command->engine), pairs ? pairs : ""));
    return true;
}

bool apptainer_carry(struct container_command *command, const struct container_inputs *inputs,
                     struct strings *assignments, struct strings *options, struct problem *problem)
{
    for (size_t i = 0; i < inputs->names.count; i++) {
        const char *name = inputs->names.items[i], *value = inputs->values.items[i];

        /* No escape suits both the default and --no-eval, or all versions. */
        if (strpbrk(value, "$`\\"))
            return problem_set(problem,
                               "%s is '%.400s', but the engine evaluates $, ` and \\ as a shell "
                               "would; choose a value without them",
                               name, value);
        strings_add(assignments,
                    new_string("%s%s=%s", apptainer_variable_prefix(command->engine), name, value));
    }
    for (size_t i = 0; i < COUNT_OF(preload_variables); i++)
        carry_preload(command, &preload_variables[i], inputs->runtime, assignments, options);
    return carry_binds(command, inputs, assignments, options, problem);
}
