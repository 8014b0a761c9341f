#include "tools/lib/launcher_line.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool launch_find_program(const char *command, char path[PATH_MAX])
{
    path[0] = '\0';
    if (strchr(command, '/'))
        return text_append(path, PATH_MAX, "%s", command) && is_executable(path);
    for (const char *folder = getenv("PATH"); folder;) {
        const int length = (int)strcspn(folder, ":");

        path[0] = '\0';
        if (text_append(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", command) &&
            is_executable(path))
            return true;
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return false;
}

enum launcher_kind launch_kind_of_command(const char *command)
{
    char path[PATH_MAX], real[PATH_MAX];

    if (!launch_find_program(command, path) || !realpath(path, real))
        return LAUNCHER_NONE;
    const enum launcher_kind kind = launcher_kind_of_file(real);
    return kind == LAUNCHER_NONE ? launcher_kind_of_program(command) : kind;
}

enum engine engine_called(struct span name)
{
    static const char *const names[] = {[ENGINE_APPTAINER] = "apptainer",
                                        [ENGINE_SINGULARITY] = "singularity",
                                        [ENGINE_DOCKER] = "docker",
                                        [ENGINE_PODMAN] = "podman"};

    for (enum engine engine = ENGINE_APPTAINER; engine <= ENGINE_PODMAN; engine++)
        if (span_is(name, names[engine]))
            return engine;
    return ENGINE_NONE;
}

enum engine engine_of_command(const char *command)
{
    char path[PATH_MAX], real[PATH_MAX];

    const enum engine behind_links = launch_find_program(command, path) && realpath(path, real)
                                         ? engine_called(span_of(path_file_name(real)))
                                         : ENGINE_NONE;
    return behind_links ? behind_links : engine_called(span_of(path_file_name(command)));
}

bool launch_option_is(const char *word, const char *names)
{
    const char *name = word + strspn(word, "-");
    const size_t length = strcspn(name, "=");

    for (struct span rest = span_of(names), known; span_next(&rest, ' ', &known);)
        if (known.length == length && !strncmp(known.at, name, length))
            return true;
    return false;
}

size_t launch_option_value(char *const words[], size_t index, const char **value)
{
    const char *equals = strchr(words[index], '=');

    *value = equals ? equals + 1 : words[index + 1] ? words[index + 1] : "";
    return equals ? index : words[index + 1] ? index + 1 : 0;
}

static bool is_flux(char *const words[])
{
    return !strcmp(path_file_name(words[0]), "flux");
}

bool launch_option_has_two_values(char *const words[], size_t index)
{
    const char *value;
    const size_t at = launch_option_value(words, index, &value);

    return at && words[at + 1] && !strchr(value, '=') && !is_flux(words) &&
           strcmp(path_file_name(words[0]), "jsrun") != 0 &&
           launch_option_is(words[index],
                            "mca gmca omca gomca prtemca pmixmca genv env prepend-env append-env");
}

/* No list of every launcher's options could stay complete. One that is not named here takes the
 * next word, unless that is another option or a program. An engine may exist only on the nodes. */
static size_t count_values(char *const words[], size_t index)
{
    char *const *option = words + index;
    char path[PATH_MAX];

    if (!option[1] || strchr(option[0], '='))
        return launch_option_has_two_values(words, index);
    if (launch_option_has_two_values(words, index))
        return 2;
    if (option[0][1] && option[0][1] != '-' && isdigit((unsigned char)option[0][2])) /* -n2 */
        return 0;
    if (launch_option_is(option[0], "x genv env map-by rank-by bind-to host hosts H launcher "
                                    "launcher-exec bootstrap bootstrap-exec J job-name p partition "
                                    "app configfile tune"))
        return 1;
    return option[1][0] != '-' && !launch_find_program(option[1], path) &&
           !is_executable(option[1]) && !engine_called(span_of(path_file_name(option[1])));
}

size_t launch_subcommand(char *const words[])
{
    size_t index = 1;

    if (!is_flux(words))
        return 0;
    while (words[index] && (words[index][0] == '-' || !strcmp(words[index], "mini")))
        index++;
    return words[index] && launcher_is_flux_subcommand(words[index]) ? index : 0;
}

enum launcher_kind launch_kind_of_words(char *const words[])
{
    return launch_subcommand(words) ? LAUNCHER_FLUX : launch_kind_of_command(words[0]);
}

size_t launch_next_option(char *const words[], size_t index)
{
    bool among_options = true;

    index = index ? index + count_values(words, index) : launch_subcommand(words);
    for (index++; words[index]; index++) {
        if (among_options && words[index][0] == '-' && strcmp(words[index], "--") != 0)
            return index;
        among_options = !strcmp(words[index], ":") && !is_flux(words);
    }
    return 0;
}

size_t launch_part_end(char *const words[], size_t index)
{
    do
        index++;
    while (words[index] && (strcmp(words[index], ":") != 0 || is_flux(words)));
    return index;
}

size_t launch_next_program(char *const words[], size_t index)
{
    index = index ? launch_part_end(words, index) : launch_subcommand(words);
    if (!words[index])
        return 0;
    for (index++; words[index] && words[index][0] == '-';)
        index += 1 + (strcmp(words[index], "--") != 0 ? count_values(words, index) : 0);
    return words[index] ? index : 0;
}
