#include "base/settings/settings.h"

enum { USUAL_HZ = 199, MOST_HZ = 10000 };

bool profile_choice_read(uint64_t *period_ns, struct problem *problem)
{
    const struct span typed = span_of(setting(SETTING_PROFILE));
    bool is_on = false;
    double hz = USUAL_HZ;
    *period_ns = 0;
    if (!setting_flag(SETTING_PROFILE, &is_on, problem)) {
        struct span unit = typed;
        const bool has_number = decimal_take(&unit, &hz);
        unit = span_trim(unit);
        if (!has_number || !(!unit.length || span_is(unit, "Hz") || span_is(unit, "kHz")))
            return problem_set(problem, "%s is '%.*s'; use on, off, or a rate such as 999Hz",
                               setting_name(SETTING_PROFILE), SPAN_ARGS(typed));
        hz *= span_is(unit, "kHz") ? 1000 : 1;
        if (hz < 1 || hz > MOST_HZ)
            return problem_set(problem, "%s is '%.*s'; use a rate from 1Hz to %dHz, or off",
                               setting_name(SETTING_PROFILE), SPAN_ARGS(typed), MOST_HZ);
        is_on = true;
    }
    *period_ns = is_on ? (uint64_t)(1e9 / hz) : 0;
    return true;
}
