/* What the user asks of cpufreq, and what that means for one policy. */
#include "tools/lib/option_values.h"
#include "tools/perfrt/freq/freq.h"

bool frequency_parse(const char *option, const char *text, struct frequency *frequency,
                     struct problem *problem)
{
    static const struct unit units[] = {{"Hz", 1e-3}, {"kHz", 1},   {"k", 1},   {"MHz", 1e3},
                                        {"M", 1e3},   {"GHz", 1e6}, {"G", 1e6}, {0}};
    static const struct unit bare[] = {{"", 1}, {0}};
    const struct span word = span_trim(span_of(text));
    double khz = 0;

    *frequency = (struct frequency){.kind = span_is(word, "min")    ? FREQUENCY_MIN
                                            : span_is(word, "max")  ? FREQUENCY_MAX
                                            : span_is(word, "base") ? FREQUENCY_BASE
                                                                    : FREQUENCY_KHZ};
    if (frequency->kind != FREQUENCY_KHZ)
        return true;
    /* Just one unit makes a bare number the speed of a CPU. */
    if (amount_parse(word, bare, &khz))
        khz *= khz < 1e2 ? 1e6 : khz < 1e5 ? 1e3 : khz < 1e8 ? 1 : 1e-3;
    else if (!amount_parse(word, units, &khz))
        khz = 0;
    if (khz < 1e4 || khz >= 1e8)
        return problem_set(problem,
                           "%s is '%s'; use a frequency such as 2.4GHz or 2400MHz, or min, max or "
                           "base",
                           option, text);
    frequency->khz = (uint64_t)(khz + 0.5);
    return true;
}

static bool resolve_frequency(struct frequency frequency, const struct freq_policy *policy,
                              uint64_t *khz, struct problem *problem)
{
    static const char *const names[] = {
        [FREQUENCY_MIN] = "lowest", [FREQUENCY_MAX] = "highest", [FREQUENCY_BASE] = "base"};
    const uint64_t by_kind[] = {0, frequency.khz, policy->lowest, policy->highest, policy->base};

    *khz = by_kind[frequency.kind];
    if (frequency.kind == FREQUENCY_UNSET)
        return true;
    if (!*khz)
        return problem_set(problem, "%s does not tell CPU %u's %s frequency; give a number",
                           policy->driver, policy->cpu, names[frequency.kind]);
    if (*khz < policy->lowest || (policy->highest && *khz > policy->highest))
        return problem_set(problem, "CPU %u runs from %s to %s, not at %s", policy->cpu,
                           freq_text(policy->lowest).text, freq_text(policy->highest).text,
                           freq_text(*khz).text);
    return true;
}

/* Between two steps, the kernel would silently take one outside the limits. */
static bool check_steps(const struct freq_policy *policy, uint64_t min, uint64_t max,
                        struct problem *problem)
{
    uint64_t step, below = 0, above = 0;

    for (struct span rest = span_of(policy->steps), word; span_next(&rest, ' ', &word);) {
        if (!span_to_number(word, 10, &step))
            continue;
        if (step >= min && step <= max)
            return true;
        if (step < min && step > below)
            below = step;
        if (step > max && (!above || step < above))
            above = step;
    }
    return !below || !above ||
           problem_set(problem, "CPU %u has no step between %s and %s; take one of those",
                       policy->cpu, freq_text(below).text, freq_text(above).text);
}

static bool plan_limits(const struct freq_request *request, const struct freq_policy *policy,
                        struct freq_settings *change, struct problem *problem)
{
    const struct freq_settings *now = &policy->settings;

    if (!resolve_frequency(request->min, policy, &change->min, problem) ||
        !resolve_frequency(request->max, policy, &change->max, problem))
        return false;
    if (!change->min && !change->max)
        return true;
    if (!now->min || !now->max)
        return problem_set(problem, "CPU %u's limits cannot be read, so not restored either",
                           policy->cpu);
    if (!change->max && change->min > now->max)
        change->max = change->min;
    if (!change->min && change->max < now->min)
        change->min = change->max;
    if (change->max && change->min > change->max)
        return problem_set(problem, "the minimum, %s, is above the maximum, %s",
                           freq_text(change->min).text, freq_text(change->max).text);
    return check_steps(policy, change->min ? change->min : now->min,
                       change->max ? change->max : now->max, problem);
}

static bool plan_governor(const char *wanted, const struct freq_policy *policy,
                          struct freq_settings *change, struct problem *problem)
{
    if (!*policy->settings.governor)
        return problem_set(problem, "CPU %u's governor cannot be read, so not restored either",
                           policy->cpu);
    for (struct span rest = span_of(policy->governors), word; span_next(&rest, ' ', &word);)
        if (word.length && spans_match(word, span_trim(span_of(wanted))))
            return text_append(change->governor, sizeof change->governor, "%.*s", SPAN_ARGS(word));
    return problem_set(problem, "CPU %u has no governor '%s'; it has: %s", policy->cpu, wanted,
                       policy->governors);
}

bool freq_plan(const struct freq_request *request, const struct freq_policy *policy,
               struct freq_settings *change, struct freq_settings *undo, struct problem *problem)
{
    *change = (struct freq_settings){0};
    if ((request->governor && !plan_governor(request->governor, policy, change, problem)) ||
        !plan_limits(request, policy, change, problem))
        return false;
    *undo = policy->settings;
    if (!*change->governor)
        undo->governor[0] = '\0';
    undo->min = change->min ? undo->min : 0;
    undo->max = change->max ? undo->max : 0;
    return true;
}
