#include "preload/entries.h"

#include <stdbool.h>
#include <string.h>

struct entries entries_of(char *const environment[])
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return (struct entries){environment, count, (count + 3) * sizeof *environment, NULL};
}

static bool has_same_name(const char *entry, const char *other)
{
    return other && !strncmp(entry, other, strcspn(other, "=") + 1);
}

char *const *entries_with(struct entries entries, const char *first, const char *second)
{
    if (!first && !second)
        return entries.given;
    char **end = entries.longer;
    for (size_t i = 0; i < entries.count && entries.given[i]; i++)
        if (!has_same_name(entries.given[i], first) && !has_same_name(entries.given[i], second))
            *end++ = entries.given[i];
    if (first)
        *end++ = (char *)first;
    if (second)
        *end++ = (char *)second;
    *end = NULL;
    return entries.longer;
}
