/* Lets a Docker or Podman container call perf_event_open, and as little else as can be. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/loading/module.h"
#include "base/records/run.h"
#include "base/settings/log.h"
#include "base/settings/text_file.h"
#include "tools/perfrt/containers/engines.h"
#include "tools/perfrt/modules/seccomp.h"

static char *with_counters(const char *profile, struct problem *problem)
{
    struct problem cause;
    SCOPED_STRING original = string_from_malloc(text_file_read(profile, &cause));
    struct module module;

    if (!module_open(&module, "seccomp", problem))
        return NULL;
    const struct seccomp_module *editor = module.entry;
    char *text = original ? string_from_malloc(editor->allow_counters(original, &cause)) : NULL;
    if (!text)
        problem_set(problem,
                    "%.400s is no seccomp profile: %.200s; name one with --allow-counters=PROFILE",
                    profile, cause.text);
    module_close(&module);
    return text;
}

/* Ranks write the same file at once, so each renames a whole copy into place. */
static bool write_copy(const char *profile, const char *directory, const char **path,
                       struct problem *problem)
{
    SCOPED_STRING text = with_counters(profile, problem);

    if (!text)
        return false;
    *path = new_string("%s/.seccomp-%016" PRIx64 ".json", directory, span_hash(span_of(text)));

    const char *partial = new_string("%s.%08x", *path, run_random());
    FILE *out = fopen(partial, "wxe");
    const bool written = out && fputs(text, out) >= 0;
    if (out && fclose(out) == 0 && written && rename(partial, *path) == 0)
        return true;
    problem_set(problem, "cannot write %.500s: %s", *path, error_text(errno));
    remove(partial);
    return false;
}

static const char *podmans_profile(const struct container_command *command)
{
    static char *const question[] = {"info", "--format", "{{.Host.Security.SECCOMPProfilePath}}"};
    struct strings words = {0};

    if (command->words)
        strings_add_all(&words, command->words, command->action);
    else
        strings_add(&words, "podman");
    strings_add_all(&words, question, COUNT_OF(question));

    const struct span path = span_trim(span_of(text_of_command(words.items)));
    return path.length ? text_of_span(path) : NULL;
}

bool seccomp_allow_counters(struct container_command *command, const char *profile,
                            const char *directory, struct strings *options, struct problem *problem)
{
    struct container_option users = {0};
    const char *copy = NULL;

    for (struct container_option use = {0};
         container_next_option(command, "security-opt", 0, &use);)
        if (!strncmp(use.value, "seccomp=", 8) || !strncmp(use.value, "seccomp:", 8))
            users = use;
    if (!profile && users.word)
        profile = users.value + strlen("seccomp=");
    if (profile && !strcmp(profile, "unconfined"))
        return true;

    if (!profile && command->engine == ENGINE_DOCKER)
        return problem_set(problem,
                           "Docker's built-in seccomp profile is no file that perfrt could extend; "
                           "give --allow-counters=FILE with a copy of it (seccomp/default.json in "
                           "github.com/moby/profiles). Docker's --cap-add=PERFMON works instead, "
                           "but also lifts kernel.perf_event_paranoid");
    if (!profile && !(profile = podmans_profile(command)))
        return problem_set(problem, "`podman info` names no seccomp profile; give the one to "
                                    "extend with --allow-counters=PROFILE");
    if (!write_copy(profile, directory, &copy, problem))
        return false;
    if (users.word)
        *users.word =
            new_string("%.*sseccomp=%s", (int)(users.value - *users.word), *users.word, copy);
    else
        strings_add(options, new_string("--security-opt=seccomp=%s", copy));
    return true;
}
