#include "groups/built_in.h"

#include <string.h>

#include "base/text/ascii.h"
#include "groups/file.h"

struct span models_table(const char *name)
{
    for (const struct built_in_file *file = built_in_files; file < built_in_files + built_in_count;
         file++)
        if (!file->directory[0] && !strcmp(file->name, name))
            return (struct span){(const char *)built_in_text + file->offset, file->length};
    return span_of(NULL);
}

struct span models_built_in(void)
{
    return models_table("cpus");
}

bool models_next(struct span *rest, struct model *model)
{
    for (struct span line; group_next_line(rest, &line);) {
        span_next(&(struct span){line.at, line.length}, '#', &line);
        model->pattern = group_next_word(&line);
        model->directories = group_next_word(&line);
        model->name = line;
        if (model->directories.length)
            return true;
    }
    return false;
}

/* Past the pattern's first item if that matches `c`, else null. */
static const char *match_one(const char *pattern, const char *end, char c)
{
    const char *closing = *pattern == '[' ? memchr(pattern, ']', (size_t)(end - pattern)) : NULL;
    if (!closing)
        return *pattern == '?' || ascii_upper(*pattern) == c ? pattern + 1 : NULL;
    const bool negated = pattern[1] == '!' || pattern[1] == '^';
    bool found = false;
    for (const char *low = pattern + 1 + negated; low < closing;) {
        const char *high = low + 2 < closing && low[1] == '-' ? low + 2 : low;
        found |= ascii_upper(*low) <= c && c <= ascii_upper(*high);
        low = high + 1;
    }
    return found != negated ? closing + 1 : NULL;
}

/* fnmatch() follows the application's locale, and may allocate. */
static bool matches(const char *pattern, const char *end, const char *text)
{
    for (; pattern < end; text++) {
        if (*pattern == '*')
            return matches(pattern + 1, end, text) || (*text && matches(pattern, end, text + 1));
        if (!*text && end - pattern == 2 && !memcmp(pattern, "-*", 2))
            return true; /* an ID without its stepping */
        if (!*text || !(pattern = match_one(pattern, end, ascii_upper(*text))))
            return false;
    }
    return !*text;
}

bool models_find(struct span table, const char *cpu, struct model *model)
{
    while (cpu[0] && models_next(&table, model))
        if (matches(model->pattern.at, model->pattern.at + model->pattern.length, cpu))
            return true;
    return false;
}
