/* Lists of strings, and new strings. Most callers keep them until the program ends. */
#pragma once

#include "base/text/text.h"
#include "tools/lib/memory.h"

/* Ends with a null, once it has an item. */
struct strings {
    char **items;
    size_t count;
};

void strings_add(struct strings *list, const char *item);
void strings_add_all(struct strings *list, char *const items[], size_t count);

/* Of a list that ends with a null. */
size_t strings_count(char *const items[]);

char *text_of_span(struct span text);

/* `list`, which may be null or empty, with one more item. */
char *text_join(const char *list, const char *separator, const char *item);

/* With every `old` replaced. */
char *text_replace(const char *text, const char *old, const char *replacement);

/* The whole of a regular text file, or null. */
char *text_of_file(const char *path);

/* What a command prints, or null if it fails. Its messages are dropped. */
char *text_of_command(char *const argv[]);
