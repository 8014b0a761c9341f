#include "tools/lib/strings.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void strings_add(struct strings *list, const char *item)
{
    list->items = resize_array(list->items, list->count + 2, sizeof *list->items);
    list->items[list->count++] = (char *)item;
    list->items[list->count] = NULL;
}

void strings_add_all(struct strings *list, char *const items[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        strings_add(list, items[i]);
}

size_t strings_count(char *const items[])
{
    size_t count = 0;

    while (items[count])
        count++;
    return count;
}

char *text_of_span(struct span text)
{
    return new_string("%.*s", (int)text.length, text.length ? text.at : "");
}

char *text_join(const char *list, const char *separator, const char *item)
{
    return list && list[0] ? new_string("%s%s%s", list, separator, item) : new_string("%s", item);
}

char *text_replace(const char *text, const char *old, const char *replacement)
{
    struct builder result;
    FILE *out = builder_start(&result);

    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        fprintf(out, "%.*s%s", (int)(found - text), text, replacement);
    fputs(text, out);
    return builder_finish(&result);
}

/* Closes the stream. */
static char *read_all(FILE *in)
{
    char *text = NULL;
    size_t size = 0;

    if (!in)
        return NULL;
    const bool got = getdelim(&text, &size, '\0', in) > 0;
    fclose(in);
    if (got)
        return string_from_malloc(text);
    free(text);
    return NULL;
}

char *text_of_file(const char *path)
{
    struct stat status;

    /* What is read from a pipe is lost to the engine. */
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? read_all(fopen(path, "re")) : NULL;
}

char *text_of_command(char *const argv[])
{
    posix_spawn_file_actions_t actions;
    int ends[2], status = 0;
    pid_t child;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const bool started = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    char *text = read_all(fdopen(ends[0], "r"));
    if (started)
        waitpid(child, &status, 0);
    return started && status == 0 ? text : NULL;
}
