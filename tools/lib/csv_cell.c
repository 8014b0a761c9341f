#include "tools/lib/csv_cell.h"

#include <stdbool.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"

void csv_put_cell(FILE *out, const char *text, const char *end)
{
    SCOPED_STRING safe = display_escaped(text ? text : "", "\n");
    const char first = safe[strspn(safe, " \n")];
    const bool formula = first && strchr("=+-@", first);
    /* Some spreadsheets split at semicolons or spaces, which would start a new cell. */
    const bool quoted = formula || strpbrk(safe, "\",; \n");
    fputs(formula ? "\"'" : quoted ? "\"" : "", out);
    for (const char *at = safe; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputs(quoted ? "\"" : "", out);
    fputs(end, out);
}
