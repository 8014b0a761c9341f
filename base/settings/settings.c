#include "base/settings/settings.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/settings/home.h"
#include "base/settings/log.h"
#include "base/system/environment.h"
#include "base/system/memory.h"
#include "base/text/invisible.h"

static const char *const names[SETTING_COUNT] = {
    [SETTING_PIN] = "PERFRT_PIN",
    [SETTING_SKIP] = "PERFRT_SKIP",
    [SETTING_PIN_MAIN] = "PERFRT_PIN_MAIN",
    [SETTING_MEM] = "PERFRT_MEM",
    [SETTING_GPUS] = "PERFRT_GPUS",
    [SETTING_GROUP] = "PERFRT_GROUP",
    [SETTING_EVENTS] = "PERFRT_EVENTS",
    [SETTING_GROUP_PATH] = "PERFRT_GROUP_PATH",
    [SETTING_EVENT_PATH] = "PERFRT_EVENT_PATH",
    [SETTING_RESOLVED_EVENTS] = "PERFRT_RESOLVED_EVENTS",
    [SETTING_REGIONS] = "PERFRT_REGIONS",
    [SETTING_WRAP] = "PERFRT_WRAP",
    [SETTING_STACKS] = "PERFRT_STACKS",
    [SETTING_TIMELINE] = "PERFRT_TIMELINE",
    [SETTING_PROFILE] = "PERFRT_PROFILE",
    [SETTING_OUT] = "PERFRT_OUT",
    [SETTING_SPOOL] = "PERFRT_SPOOL",
    [SETTING_RUN] = "PERFRT_RUN",
    [SETTING_TAGS] = "PERFRT_TAGS",
    [SETTING_LOG] = "PERFRT_LOG",
    [SETTING_DISABLE] = "PERFRT_DISABLE",
    [SETTING_SYSROOT] = "PERFRT_SYSROOT",
    [SETTING_RUN_ID] = "PERFRT_RUN_ID",
    [SETTING_LINEAGE] = "PERFRT_LINEAGE",
    [SETTING_RESOLVED] = "PERFRT_RESOLVED",
    [SETTING_RESOLVED_GPUS] = "PERFRT_RESOLVED_GPUS",
    [SETTING_SANDBOX] = "PERFRT_SANDBOX",
    [SETTING_LAUNCHER] = "PERFRT_LAUNCHER",
    [SETTING_HANDOVER] = "PERFRT_HANDOVER",
    [SETTING_OBSERVER] = "PERFRT_OBSERVER",
    [SETTING_SERIES] = "PERFRT_SERIES",
};

static const char *values[SETTING_COUNT];

/* Those that other programs would not find, or would take for another path. */
static bool needs_passing_on[SETTING_COUNT];

static const char *fault;

/* Splits an environment entry that starts with PERFRT_, in any letter case. A file of variables
 * may have put its byte-order mark in front. */
static bool split_entry(const char *entry, struct span *name, struct span *value)
{
    if (entry[0] != 'P' && entry[0] != 'p' && (uint8_t)entry[0] < 0x80)
        return false;
    struct span prefixed = span_trim(*value = span_of(entry));
    return span_skip(&prefixed, "PERFRT_") && span_next(value, '=', name) && value->at;
}

static enum setting find_setting(struct span name)
{
    enum setting which = 0;
    while (which < SETTING_COUNT && !span_is(name, names[which]))
        which++;
    return which;
}

static const char *expanded(enum setting which, const char *paths, char separator)
{
    if (!strchr(paths, '~'))
        return paths;
    struct problem problem;
    const char *whole = home_expand(paths, separator, &problem);
    needs_passing_on[which] |= whole != paths;
    if (!whole) {
        problem_set(&problem, "%s is '%.200s': %s", names[which], paths, problem.text);
        fault = memory_keep_text(span_of(problem.text));
    }
    return whole;
}

/* In a path every character counts, even one that cannot be seen. */
static const char *as_meant(enum setting which, struct span typed)
{
    char *text = typed.length ? memory_keep_text(typed) : NULL;
    if (!text || which >= SETTING_FIRST_INTERNAL)
        return text;
    switch (which) {
    case SETTING_OUT:
    case SETTING_SPOOL:
    case SETTING_SYSROOT:
        return expanded(which, text, '\0');
    case SETTING_GROUP:
        return expanded(which, text, ',');
    case SETTING_GROUP_PATH:
    case SETTING_EVENT_PATH:
        return expanded(which, text, ':');
    default:
        text_make_plain(text);
        return text;
    }
}

void settings_load(void)
{
    memset(values, 0, sizeof values);
    memset(needs_passing_on, 0, sizeof needs_passing_on);
    fault = NULL;
    if (getauxval(AT_SECURE))
        return;

    bool exact[SETTING_COUNT] = {false};
    for (char **entry = environ; entry && *entry; entry++) {
        struct span name, value;
        if (!split_entry(*entry, &name, &value))
            continue;
        /* The usual spelling wins over one in another letter case. */
        const enum setting which = find_setting(name);
        if (which == SETTING_COUNT || exact[which])
            continue;
        exact[which] = !memcmp(name.at, names[which], name.length);
        needs_passing_on[which] = name.at != *entry;
        values[which] = as_meant(which, span_trim(value));
    }
}

void settings_pass_on(void)
{
    for (enum setting which = 0; which < SETTING_COUNT; which++)
        if (needs_passing_on[which] && values[which])
            environment_set(names[which], values[which]);
}

const char *settings_fault(void)
{
    return fault;
}

const char *setting(enum setting which)
{
    return values[which];
}

const char *setting_name(enum setting which)
{
    return names[which];
}

bool setting_choice(enum setting which, const char *const words[], uint32_t *choice,
                    struct problem *problem)
{
    if (!values[which])
        return true;
    const struct span value = span_of(values[which]);
    for (uint32_t i = 0; words[i]; i++)
        if (span_is(value, words[i])) {
            *choice = i;
            return true;
        }
    problem_set(problem, "%s is '%.*s'; use", names[which], SPAN_ARGS(value));
    for (uint32_t i = 0; words[i]; i++)
        text_append(problem->text, sizeof problem->text, "%s %s",
                    i == 0 ? "" : (words[i + 1] ? "," : " or"), words[i]);
    return false;
}

bool setting_flag(enum setting which, bool *flag, struct problem *problem)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on", NULL};
    uint32_t choice = *flag;
    const bool valid = setting_choice(which, words, &choice, problem);
    *flag = choice % 2;
    return valid;
}

void settings_warn_of_faults(void)
{
    if (fault)
        log_warn("%s. It is ignored", fault);
    for (char **entry = environ; entry && *entry; entry++) {
        struct span name, value;
        if (!split_entry(*entry, &name, &value) || find_setting(name) != SETTING_COUNT)
            continue;
        struct nearest nearest = {.typed = name};
        for (enum setting which = 0; which < SETTING_FIRST_INTERNAL; which++)
            nearest_offer(&nearest, names[which]);
        log_warn("%.*s is not a setting and is ignored; did you mean %s?", SPAN_ARGS(name),
                 nearest.best);
    }
}
