
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/lib/launcher_line.h"
#include "tools/perfrt/launchers/launch.h"

#define LIST "mca_base_env_list"

/* The file behind the links, in two parts. */
static const char *real_program(const char *command, char folder[PATH_MAX])
{
    char path[PATH_MAX];

    folder[0] = '\0';
    if (!launch_find_program(command, path) || !realpath(path, folder))
        return "";
    char *slash = strrchr(folder, '/');
    *slash = '\0';
    return slash + 1;
}

bool open_mpi_is_orte(const char *command)
{
    char folder[PATH_MAX];
    const char *name = real_program(command, folder);

    return !strcmp(name, "orterun") ||
           (name[0] != 'p' && access(new_string("%s/orted", folder), X_OK) == 0);
}

/* The index of the value that an option gives the parameter, or 0. */
static size_t find_option(char *const words[], const char *name)
{
    size_t found = 0;

    for (size_t i = 0; (i = launch_next_option(words, i));)
        if (launch_option_is(words[i], "mca gmca omca gomca prtemca") && words[i + 1] &&
            words[i + 2] && !strcmp(words[i + 1], name))
            found = i + 2;
    return found;
}

static const char *parameter_outside_files(char *const words[], const char *name)
{
    const size_t option = find_option(words, name);
    return option ? words[option] : getenv(new_string("OMPI_MCA_%s", name));
}

static void read_files(struct strings *texts, const char *paths)
{
    for (char *rest = paths ? new_string("%s", paths) : NULL, *path; (path = strsep(&rest, ",:"));)
        if (text_of_file(path))
            strings_add(texts, text_of_file(path));
}

/* Asking ompi_info would take a quarter of a second. Debian's has /usr as its prefix. */
static const char *system_folder(const char *command)
{
    char bin[PATH_MAX];

    if (getenv("OPAL_SYSCONFDIR") || getenv("MPI_SYSCONFIG"))
        return getenv(getenv("OPAL_SYSCONFDIR") ? "OPAL_SYSCONFDIR" : "MPI_SYSCONFIG");
    real_program(command, bin);
    return !strcmp(bin, "/usr/bin") ? "/etc/openmpi" : new_string("%s/../etc", bin);
}

/* The texts of the tune and parameter files, of which the first to set something wins. */
static const struct strings *files_of(char *const words[])
{
    static struct strings texts;
    static bool known;
    const char *value;

    if (known)
        return &texts;
    known = true;
    for (size_t i = 0; (i = launch_next_option(words, i));)
        if (launch_option_is(words[i], "tune am") && launch_option_value(words, i, &value))
            read_files(&texts, value);
    read_files(&texts, parameter_outside_files(words, "mca_base_envar_file_prefix"));
    if ((value = parameter_outside_files(words, "mca_base_param_files")) ||
        (value = parameter_outside_files(words, "mca_param_files"))) {
        read_files(&texts, value);
        return &texts;
    }
    if (getenv("HOME"))
        read_files(&texts, new_string("%s/.openmpi/mca-params.conf", getenv("HOME")));
    read_files(&texts, new_string("%s/openmpi-mca-params.conf", system_folder(words[0])));
    return &texts;
}

static struct span from_files(char *const words[], const char *name,
                              struct span (*find)(struct span file, const char *name))
{
    const struct strings *texts = files_of(words);
    struct span value = {0};

    for (size_t i = 0; i < texts->count && !value.at; i++)
        value = find(span_of(texts->items[i]), name);
    return value;
}

const char *open_mpi_parameter(char *const words[], const char *name)
{
    const char *given = parameter_outside_files(words, name);
    const struct span in_file = from_files(words, name, launch_text_parameter);

    return given ? given : in_file.at ? text_of_span(in_file) : NULL;
}

static void set_list(char **words, char *list)
{
    const size_t option = find_option(words, LIST);

    if (option)
        words[option] = list;
    else
        putenv(new_string("OMPI_MCA_" LIST "=%s", list));
}

/* What -x must be given so that a part of the line keeps the value that it has without perfrt. */
static const char *argument_for(char *const words[], const char *name, const char *list, bool orte)
{
    /* PRRTE gives the first part's variables to all. */
    const char *given = orte ? NULL : launch_given(words, 0, launch_part_end(words, 0), "x", name);
    const struct span listed = launch_text_assigned(span_of(list), ';', name);

    if (!given)
        given = launch_assignment(name, listed.at ? listed
                                                  : from_files(words, name, launch_text_variable));
    return given ? given : name;
}

char **open_mpi_forward(char **words, const struct strings *names)
{
    const bool orte = open_mpi_is_orte(words[0]);
    const char *list = open_mpi_parameter(words, LIST);
    struct strings command = {0};

    /* ORTE refuses -x once the list is in use. PRRTE takes both, and garbles a listed name whose
     * value has an equals sign. */
    if (list && orte) {
        const char *delimiter = open_mpi_parameter(words, LIST "_delimiter");

        set_list(words,
                 launch_list_with(names, (delimiter && delimiter[0] ? delimiter : ";")[0], list));
        return words;
    }
    if (parameter_outside_files(words, LIST))
        set_list(words, launch_extend_list(list, ';'));

    /* Of two values for a variable ORTE keeps the last and PRRTE the first, so each gets one. */
    for (size_t start = 0, end; words[start]; start = end) {
        end = launch_part_end(words, start);
        strings_add(&command, words[start]);
        for (size_t n = 0; n < names->count; n++) {
            if (launch_given(words, start, end, "x set-env", names->items[n]))
                continue;
            strings_add(&command, "-x");
            strings_add(&command, argument_for(words, names->items[n], list, orte));
        }
        strings_add_all(&command, words + start + 1, end - start - 1);
    }
    return command.items;
}
