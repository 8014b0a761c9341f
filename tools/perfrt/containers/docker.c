/* Tells Docker or Podman what to carry in. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/settings/log.h"
#include "tools/lib/output_file.h"
#include "tools/perfrt/containers/engines.h"
#include "tools/perfrt/preloading/preloading.h"

struct docker_image docker_inspect(const struct container_command *command)
{
    static char *const question[] = {
        "image", "inspect", "--format",
        "{{.Config.User}}{{range .Config.Env}}{{println}}{{.}}{{end}}"};
    struct strings words = {0};

    if (!command->words || container_option(command, "rootfs", 0))
        return (struct docker_image){0};
    strings_add_all(&words, command->words, command->action);
    strings_add_all(&words, question, COUNT_OF(question));
    strings_add(&words, command->words[command->image]);

    char *rest = text_of_command(words.items);
    const char *user = strsep(&rest, "\n");
    return (struct docker_image){user, rest};
}

bool docker_runs_as_other_user(const struct container_command *command,
                               const struct docker_image *image)
{
    const char *given = container_option(command, "user", 'u');
    const char *mapping = container_option(command, "userns", 0);
    struct span rest = span_of(given ? given : image->user), user;

    if (container_option(command, "uidmap", 0) || container_option(command, "subuidname", 0) ||
        (mapping && strcmp(mapping, "host") != 0 && strcmp(mapping, "keep-id") != 0))
        return true;
    return span_next(&rest, ':', &user) && user.length && !span_is(user, "0") &&
           !span_is(user, "root");
}

/* Null unless `entry` is NAME=VALUE or, which takes the host's value, NAME. */
static const char *value_for(const char *entry, const char *name)
{
    const size_t length = strlen(name);

    if (strncmp(entry, name, length) != 0)
        return NULL;
    if (!entry[length])
        return getenv(name);
    return entry[length] == '=' ? entry + length + 1 : NULL;
}

static const char *value_without_option(const struct container_command *command,
                                        const struct docker_image *image, const char *name)
{
    const char *value = container_file_value(command, name);

    if (!value && container_option(command, "env-host", 0))
        value = getenv(name);
    for (struct span rest = span_of(image->variables), line;
         !value && span_next(&rest, '\n', &line);)
        value = value_for(text_of_span(line), name);
    return value;
}

void docker_take_preload(struct container_command *command, const struct docker_image *image,
                         struct container_inputs *inputs)
{
    for (size_t i = 0; i < COUNT_OF(preload_variables); i++) {
        const struct preload_variable *which = &preload_variables[i];

        inputs_set(
            inputs, which->name,
            which->extend(value_without_option(command, image, which->name), inputs->runtime));
        /* The user's options come after ours, and win. */
        for (struct container_option use = {0}; container_next_option(command, "env", 'e', &use);) {
            const char *users = value_for(use.value, which->name);

            if (users || !strcmp(use.value, which->name))
                *use.word = new_string("%.*s%s=%s", (int)(use.value - *use.word), *use.word,
                                       which->name, which->extend(users, inputs->runtime));
        }
    }
}

/* The engines refuse a name for a container that shares another's. */
static bool has_host_name(const struct container_command *command)
{
    const char *network = container_option(command, "network net", 0);

    return container_option(command, "hostname", 'h') || container_option(command, "uts pod", 0) ||
           container_option(command, "pod-id-file", 0) ||
           (network && strstr(network, "container:"));
}

void docker_carry_files(const struct container_command *command,
                        const struct container_inputs *inputs, struct strings *options)
{
    struct utsname machine;

    for (size_t i = 0; i < inputs->bind_count; i++) {
        const struct bind *bind = &inputs->binds[i];
        const bool as_mount = strchr(bind->outside, ':') || strchr(bind->inside, ':');

        strings_add(options, as_mount ? "--mount" : "-v");
        strings_add(options, as_mount ? bind_as_mount(bind) : bind_as_pair(bind));
    }
    /* Otherwise each container would pass for a host of its own, with a random name. */
    if (!has_host_name(command) && uname(&machine) == 0) {
        strings_add(options, "--hostname");
        strings_add(options, new_string("%s", machine.nodename));
    }
}

static bool write_variables(const struct container_inputs *inputs, const char *file,
                            struct problem *problem)
{
    for (size_t i = 0; i < inputs->names.count; i++)
        if (strpbrk(inputs->values.items[i], "\n\r"))
            return problem_set(problem, "%s has a line break, which an env-file cannot hold",
                               inputs->names.items[i]);

    struct output_file out;
    output_file_open(&out, file);
    for (size_t i = 0; out.stream && i < inputs->names.count; i++)
        fprintf(out.stream, "%s=%s\n", inputs->names.items[i], inputs->values.items[i]);
    return (out.stream && output_file_finish(&out)) ||
           problem_set(problem, "cannot write %.500s: %s", file, error_text(errno));
}

bool docker_carry_variables(const struct container_inputs *inputs, const char *file,
                            struct strings *options, struct problem *problem)
{
    if (file) {
        strings_add(options, "--env-file");
        strings_add(options, file);
        return write_variables(inputs, file, problem);
    }
    for (size_t i = 0; i < inputs->names.count; i++) {
        strings_add(options, "-e");
        strings_add(options, new_string("%s=%s", inputs->names.items[i], inputs->values.items[i]));
    }
    return true;
}
