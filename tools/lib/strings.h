/* Command lines and texts that the command builds. They are kept until it ends, and without memory
 * it ends at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/text.h"

/* Ends with a null, once it has an item. */
struct words {
    char **items;
    size_t count;
};

void words_add(struct words *words, const char *item);
void words_add_all(struct words *words, char *const items[], size_t count);

/* Of a list that ends with a null. */
size_t words_count(char *const items[]);

PRINTF(1, 2) char *text_format(const char *pattern, ...);

char *text_of_span(struct span text);

/* `list`, which may be null or empty, with one more item. */
char *text_join(const char *list, const char *separator, const char *item);

/* With every `old` replaced. */
char *text_replace(const char *text, const char *old, const char *replacement);

/* One word for a POSIX shell; quoted only if it has to be. */
const char *text_for_shell(const char *text);

/* The whole of a regular text file, or null. */
char *text_of_file(const char *path);

/* What a command prints, or null if it fails. Its messages are dropped. */
char *text_of_command(char *const argv[]);
