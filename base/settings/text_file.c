#include "base/settings/text_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings/log.h"
#include "base/text/invisible.h"

static void end_lines_plainly(char *text)
{
    char *to = strchrnul(text, '\r');
    for (const char *from = to; *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    *to = '\0';
}

char *text_file_read(const char *path, struct problem *cause)
{
    char *text = NULL;
    FILE *file = fopen(path, "re");
    const ssize_t length = file ? getdelim(&text, &(size_t){0}, '\0', file) : -1;
    const bool is_text = length > 0 && text[length - 1];
    if (is_text) {
        text_make_plain(text);
        end_lines_plainly(text);
    } else {
        problem_set(cause, "%s",
                    length > 0           ? "the file holds NUL bytes; save it as UTF-8 text"
                    : file && feof(file) ? "the file is empty"
                                         : error_text(errno));
        free(text);
    }
    if (file)
        fclose(file);
    return is_text ? text : NULL;
}
