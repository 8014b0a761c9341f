#include "tools/report/settings_line.h"

#include <string.h>

#include "base/settings.h"
#include "tools/lib/memory.h"

/* These only say where the results are, which the reader knows. */
static bool is_bookkeeping(const char *assignment)
{
    static const enum setting hidden[] = {SETTING_OUT, SETTING_RUN, SETTING_RUN_ID,
                                          SETTING_LINEAGE};
    const struct span name = {assignment, strcspn(assignment, "=")};
    for (size_t i = 0; i < COUNT_OF(hidden); i++)
        if (span_is(name, setting_name(hidden[i])))
            return true;
    return false;
}

/* Prototypes are pasted with their line breaks and indentation. */
static void put_on_one_line(FILE *out, const char *text)
{
    while (*text) {
        const size_t line = strcspn(text, "\r\n");
        fwrite(text, 1, line, out);
        text += line + strspn(text + line, "\r\n\t ");
        fputs(*text ? " " : "", out);
    }
}

char *settings_line(const struct keyset *assignments)
{
    struct builder list;
    FILE *out = builder_start(&list);
    for (uint32_t i = 0; i < assignments->count; i++) {
        const char *assignment = assignments->keys[i]->text;
        if (is_bookkeeping(assignment))
            continue;
        fputs(ftell(out) ? "  " : "", out);
        put_on_one_line(out, assignment);
    }
    return builder_finish(&list);
}
