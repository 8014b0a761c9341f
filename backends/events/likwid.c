#include "backends/events/vendor.h"

#include <string.h>

#include "base/text/ascii.h"

const char *likwid_fixed_event(struct span name)
{
    static const char fixed[][2][24] = {
        {"INSTR_RETIRED_ANY", "instructions"},  {"CPU_CLK_UNHALTED_CORE", "cycles"},
        {"CPU_CLK_UNHALTED_REF", "ref-cycles"}, {"TOPDOWN_SLOTS", "slots"},
        {"ACTUAL_CPU_CLOCK", "aperf"},          {"MAX_CPU_CLOCK", "mperf"},
    };
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (span_is(name, fixed[i][0]))
            return fixed[i][1];
    return NULL;
}

bool likwid_may_name(struct span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (!ascii_is_letter(name.at[i]) && !ascii_is_digit(name.at[i]) && name.at[i] != '_')
            return false;
    return name.length && (memchr(name.at, '_', name.length) || ascii_is_upper(name.at[0]));
}

static bool is_spelled(const char *name, struct span spelled)
{
    for (; *name; name++)
        if (!span_skip(&spelled, *name == '.' || *name == ':' ? "_" : (const char[]){*name, '\0'}))
            return false;
    return !spelled.length;
}

static bool same_codes(const struct vendor_codes *a, const struct vendor_codes *b)
{
    for (uint32_t unit = 0; unit < UNIT_COUNT; unit++) {
        const struct vendor_code *x = &a->of[unit], *y = &b->of[unit];
        if (x->known != y->known || x->config != y->config || x->config1 != y->config1)
            return false;
    }
    return true;
}

struct search {
    struct span spelled;
    struct likwid_match *match;
    struct vendor_codes codes; /* of the first match */
};

static void consider(const char *name, const char *description, void *context)
{
    (void)description;
    struct search *search = context;
    struct likwid_match *match = search->match;
    struct vendor_codes codes = {0};
    if (!is_spelled(name, search->spelled) || !vendor_find_exactly(name, &codes))
        return;
    if (!match->name[0]) {
        text_append(match->name, sizeof match->name, "%s", name);
        search->codes = codes;
    } else if (!match->rival[0] && !same_codes(&codes, &search->codes)) {
        text_append(match->rival, sizeof match->rival, "%s", name);
    }
}

void likwid_match_name(struct span spelled, struct likwid_match *match)
{
    struct search search = {.spelled = spelled, .match = match};
    match->name[0] = match->rival[0] = '\0';
    if (!memchr(spelled.at, '_', spelled.length))
        return;
    for (enum vendor_source source = 0; source <= VENDOR_LIBPFM && !match->name[0]; source++)
        vendor_each(source, consider, &search);
}
