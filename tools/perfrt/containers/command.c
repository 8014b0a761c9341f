#include "tools/perfrt/containers/command.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/launcher_line.h"
#include "tools/lib/strings.h"

/* The options that take no value. */
struct flags {
    const char *names, *letters;
};

static const struct syntax {
    struct flags own, of_action;
    const char *actions;
} apptainer =
    {
        {"build-config debug help nocolor quiet silent verbose version", "dhqsv"},
        {"allow-setuid boot cleanenv compat compat32 contain containall disable-cache docker-login "
         "fakeroot help ignore-fakeroot-command ignore-subuid ignore-userns intel-hpu ipc "
         "keep-layers keep-privs net no-compat no-eval no-home no-https no-init no-nv no-oci "
         "no-pid no-privs no-rocm no-setgroups no-tmp-sandbox no-umask nohttps nv nvccli oci "
         "oom-kill-disable passphrase pid rocm sharens sif-fuse tmp-sandbox underlay unsquash "
         "userns uts writable writable-tmpfs",
         "cCefhinpuw"},
        "exec run shell test",
},
  docker = {
      {"debug help noout remote syslog tls tlsverify trace transient-store version", "Drv"},
      {"detach disable-content-trust env-host help http-proxy init interactive no-healthcheck "
       "no-hostname no-hosts oom-kill-disable passwd privileged publish-all quiet read-only "
       "read-only-tmpfs replace rm rmi rootfs sig-proxy tls-verify tty unsetenv-all use-api-socket",
       "diPqt"},
      "run create",
};

static const struct syntax *syntax_of(const struct container_command *command)
{
    return engine_is_like_apptainer(command->engine) ? &apptainer : &docker;
}

static bool is_option(const char *word)
{
    return word && word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

/* Reads the word at `option->next` and its value, and says whether it has the wanted option. Both
 * engines take --name=value, --name value, -abc, -abVALUE, -ab=VALUE and -ab VALUE. */
static bool step(char **words, const struct flags *flags, const char *name, char letter,
                 struct container_option *option)
{
    const char *word = words[option->next], *rest;
    bool wanted, is_flag;

    option->word = &words[option->next++];
    option->value = "true";
    if (word[1] == '-') {
        rest = word + strcspn(word, "=");
        wanted = launch_option_is(word, name);
        is_flag = launch_option_is(word, flags->names);
    } else {
        const size_t count = strspn(word + 1, flags->letters);
        const char last = word[1 + count];

        is_flag = !last || last == '=';
        rest = word + 1 + count + !is_flag;
        wanted = letter && (last == letter || memchr(word + 1, letter, count));
    }
    if (rest[0]) {
        option->value = rest + (rest[0] == '=');
    } else if (!is_flag && words[option->next]) {
        option->word = &words[option->next++];
        option->value = *option->word;
    }
    return wanted;
}

static size_t skip_options(char **words, size_t first, const struct flags *flags)
{
    struct container_option option = {.next = first};

    while (is_option(words[option.next]))
        step(words, flags, "", 0, &option);
    return option.next + (words[option.next] && !strcmp(words[option.next], "--"));
}

bool container_command_read(struct container_command *command, char *const words[],
                            struct problem *problem)
{
    struct strings copy = {0};

    strings_add_all(&copy, words, strings_count(words));
    *command = (struct container_command){engine_of_command(words[0]), copy.items, 0, 0, 0};

    const struct syntax *syntax = syntax_of(command);
    const char *engine = path_file_name(words[0]);
    size_t at = command->action = skip_options(copy.items, 1, &syntax->own);
    at += words[at] && !strcmp(words[at], "container");
    if (syntax == &docker && words[at] && !strcmp(words[at], "exec"))
        return problem_set(problem,
                           "nothing can be bound into a running container; copy the runtime in, as "
                           "`perfrt env --help` shows for `%s exec`",
                           engine);
    if (!words[at] || !launch_option_is(words[at], syntax->actions))
        return problem_set(problem,
                           "this command starts no program that can be measured; use `%s %s`, or "
                           "see `perfrt env --help`",
                           engine, syntax == &docker ? "run" : "exec");
    command->options = at + 1;
    command->image = skip_options(copy.items, command->options, &syntax->of_action);
    return words[command->image] ||
           problem_set(problem, "`%s %s` needs an image", engine, words[at]);
}

bool container_next_option(const struct container_command *command, const char *name, char letter,
                           struct container_option *option)
{
    if (!option->next)
        option->next = command->options;
    while (command->words && option->next < command->image &&
           is_option(command->words[option->next]))
        if (step(command->words, &syntax_of(command)->of_action, name, letter, option))
            return true;
    return false;
}

const char *container_option(const struct container_command *command, const char *name, char letter)
{
    const char *value = NULL;

    for (struct container_option use = {0}; container_next_option(command, name, letter, &use);)
        value = use.value;
    return value && strcmp(value, "false") != 0 ? value : NULL;
}

/* Apptainer reads the file as a shell would; the others take a value as it stands. */
static const char *value_in_line(struct span line, const char *name, bool as_shell)
{
    if (as_shell && span_skip(&line, "export "))
        line = span_trim(line);
    if (line.length < strlen(name) || strncmp(line.at, name, strlen(name)) != 0)
        return NULL;
    span_skip(&line, name);
    if (!line.length)
        return getenv(name);
    if (!span_skip(&line, "="))
        return NULL;
    if (as_shell && line.length > 1 && (line.at[0] == '"' || line.at[0] == '\''))
        line = (struct span){line.at + 1, line.length - 2};
    return text_of_span(line);
}

const char *container_file_value(const struct container_command *command, const char *name)
{
    const char *value = NULL;

    for (struct container_option use = {0}; container_next_option(command, "env-file", 0, &use);) {
        for (struct span rest = span_of(text_of_file(use.value)), line;
             span_next(&rest, '\n', &line);) {
            const char *found = value_in_line(line, name, syntax_of(command) == &apptainer);
            value = found ? found : value;
        }
    }
    return value;
}
