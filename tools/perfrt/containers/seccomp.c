#include "tools/perfrt/containers/seccomp.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/run.h"

static const char blanks[] = " \t\r\n";

/* The text after the bracket that opens the list of rules, or null. */
static const char *find_rules(const char *profile)
{
    const char *at = strstr(profile, "\"syscalls\"");

    if (!at)
        return NULL;
    at += strlen("\"syscalls\"");
    at += strspn(at, blanks);
    if (at[0] != ':')
        return NULL;
    at += 1 + strspn(at + 1, blanks);
    return at[0] == '[' ? at + 1 : NULL;
}

/* Podman's profile refuses the call by name, which would win over a new rule. Runtimes pass over
 * names that they do not know, so renaming it there leaves every other rule as it is. */
static const char *with_counters(const char *profile)
{
    const char *text = text_replace(profile, "\"perf_event_open\"", "\"perf_event_open_moved\"");
    const char *rules = find_rules(text);

    if (!rules)
        return NULL;
    return text_format(
        "%.*s\n{\"names\": [\"perf_event_open\"], \"action\": \"SCMP_ACT_ALLOW\"}%s%s",
        (int)(rules - text), text, rules[strspn(rules, blanks)] == ']' ? "" : ",", rules);
}

/* Ranks write the same file at once, so each renames a whole copy into place. */
static bool write_copy(const char *profile, const char *directory, const char **path,
                       struct problem *problem)
{
    const char *original = text_of_file(profile);
    const char *text = original ? with_counters(original) : NULL;

    if (!text)
        return problem_set(problem,
                           "%.500s is no readable seccomp profile with a \"syscalls\" list; name "
                           "one with --allow-counters=PROFILE",
                           profile);
    *path = text_format("%s/.seccomp-%016" PRIx64 ".json", directory, span_hash(span_of(text)));

    const char *partial = text_format("%s.%08x", *path, run_random());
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
    return path.length ? text_format("%.*s", (int)path.length, path.at) : NULL;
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
            text_format("%.*sseccomp=%s", (int)(users.value - *users.word), *users.word, copy);
    else
        strings_add(options, text_format("--security-opt=seccomp=%s", copy));
    return true;
}
