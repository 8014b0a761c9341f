#include "tools/report/pattern.h"

#include <fnmatch.h>

#include "base/text.h"
#include "tools/lib/memory.h"

bool pattern_matches(const char *patterns, const char *name)
{
    struct span rest = span_of(patterns), item;
    /* A name may itself hold commas and brackets. */
    if (span_is(span_trim(rest), name))
        return true;
    while (span_next(&rest, ',', &item)) {
        SCOPED_STRING pattern = new_string("%.*s", (int)item.length, item.at);
        if (span_is(item, name) || fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}
