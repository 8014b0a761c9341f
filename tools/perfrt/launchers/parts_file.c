/* Open MPI's --app and Hydra's -configfile: files with a line for each part of an "a : b" job. */
#include <string.h>

#include "tools/lib/launcher_line.h"
#include "tools/perfrt/launchers/launch.h"

/* With perfrt's options in each part, more could exceed the kernel's limit for a command line. */
enum { MOST_PARTS = 1024, MOST_BYTES = 256 * 1024 };

/* Launchers differ in what they make of quotes, and of comments after a word. */
static bool add_parts(struct strings *command, const char *text)
{
    uint32_t parts = 0;

    for (struct span rest = span_of(text), line, word; span_next(&rest, '\n', &line);) {
        if (!line.length || line.at[0] == '#')
            continue;
        if (strpbrk(text_of_span(line), "\"'\\#") || memmem(line.at, line.length, "//", 2))
            return false;
        if (parts++)
            strings_add(command, ":");
        while (launch_text_next_word(&line, &word))
            strings_add(command, text_of_span(word));
    }
    return parts && parts <= MOST_PARTS;
}

/* ORTE takes a part's options from the file alone, and most others from the command line alone. */
static bool orte_reads_it_alike(char *const words[], size_t first_from_file)
{
    for (size_t i = 0; (i = launch_next_option(words, i));)
        if (launch_option_is(words[i], "np n c host H hostfile machinefile x wdir wd path") !=
            (i >= first_from_file))
            return false;
    return true;
}

char *const *launch_unfold_parts(enum launcher_kind kind, char *const words[])
{
    const char *option = kind == LAUNCHER_OPEN_MPI ? "app" : "configfile", *path;
    struct strings command = {0};
    size_t index = 0;

    if ((kind != LAUNCHER_OPEN_MPI && kind != LAUNCHER_HYDRA) || launch_next_program(words, 0))
        return words;
    while ((index = launch_next_option(words, index)) && !launch_option_is(words[index], option))
        continue;
    const size_t at = index ? launch_option_value(words, index, &path) : 0;
    const char *text = at ? text_of_file(path) : NULL;
    if (!text || strlen(text) > MOST_BYTES)
        return words;

    strings_add_all(&command, words, index);
    strings_add_all(&command, words + at + 1, strings_count(words + at + 1));
    const size_t first_from_file = command.count;
    return add_parts(&command, text) && (kind == LAUNCHER_HYDRA || !open_mpi_is_orte(words[0]) ||
                                         orte_reads_it_alike(command.items, first_from_file))
               ? command.items
               : words;
}
