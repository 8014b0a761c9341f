
#include "base/text/text.h"

/* In nanoseconds; 0 for an unknown one. */
static double unit_length(struct span typed)
{
    static const struct {
        const char *names;
        double ns;
    } units[] = {
        {"ns,nsec", 1},
        {"us,usec,\u00b5s,\u03bcs,microsecond,microseconds", 1e3},
        {"ms,msec,msecs,millisecond,milliseconds", 1e6},
        {"s,sec,secs,second,seconds", 1e9},
        {"m,min,mins,minute,minutes", 60e9},
        {"h,hr,hour,hours", 3600e9},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (struct span rest = span_of(units[i].names), name; span_next(&rest, ',', &name);)
            if (spans_match(typed, name))
                return units[i].ns;
    return 0;
}

bool interval_read(const char *option, const char *text, bool bare_is_seconds, uint64_t *ns,
                   struct problem *problem)
{
    const struct span whole = span_trim(span_of(text));
    struct span unit = whole;
    double number = 0;
    const bool has_number = decimal_take(&unit, &number);
    unit = span_trim(unit);
    if (has_number && !unit.length && !bare_is_seconds)
        return problem_set(problem, "%s %.*s has no unit; write %.*sms or %.*ss", option,
                           SPAN_ARGS(whole), SPAN_ARGS(whole), SPAN_ARGS(whole));
    const double length = unit.length ? unit_length(unit) : 1e9;
    if (!has_number || length == 0)
        return problem_set(problem,
                           "%s \"%.*s\" is no interval; write one like 100ms, 0.5s or 2min", option,
                           SPAN_ARGS(whole));
    const double rounded = number * length + 0.5;
    if (!(rounded >= 1e6 && rounded <= 24 * 3600e9 + 1))
        return problem_set(problem, "%s %.*s is out of range; choose between 1ms and 24h", option,
                           SPAN_ARGS(whole));
    *ns = (uint64_t)rounded;
    return true;
}
