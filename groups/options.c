#include "groups/likwid.h"

#include <inttypes.h>
#include <string.h>

#include "groups/file.h"

struct event_parts {
    struct span head, terms, modifiers;
    struct span name; /* its name= term, or else the whole */
};

static bool is_modifiers(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!strchr("ukpUKP: \t", text.at[i]))
            return false;
    return true;
}

/* HEAD[:MODIFIERS] or HEAD/TERMS/[MODIFIERS] */
static struct event_parts parts_of(struct span event)
{
    const char *const end = event.at + event.length;
    const char *const open = memchr(event.at, '/', event.length);
    if (open) {
        const char *const close = memrchr(event.at, '/', event.length);
        return (struct event_parts){group_text_between(event.at, open),
                                    group_text_between(open + 1, close),
                                    group_text_between(close + 1, end), event};
    }
    for (const char *c = event.at; c < end; c++)
        if (*c == ':' && is_modifiers(group_text_between(c, end)))
            return (struct event_parts){
                group_text_between(event.at, c), {0}, group_text_between(c + 1, end), event};
    return (struct event_parts){event, {0}, span_of(""), event};
}

/* Appends each term with a comma, except name=, which goes to `parts`. */
static void append_terms(char *buffer, struct event_parts *parts)
{
    const char *const end = parts->terms.at + parts->terms.length;
    for (const char *start = parts->terms.at, *c = start; start < end; start = ++c) {
        for (bool quoted = false; c < end && (quoted || *c != ','); c++)
            quoted ^= *c == '\'';
        const struct span term = group_text_between(start, c);
        struct span value = term, key;
        if (!span_next(&value, '=', &key) || !value.at || !span_is(key, "name")) {
            text_append(buffer, OPTIONS_EVENT_SIZE, "%.*s,", (int)term.length, term.at);
            continue;
        }
        parts->name = span_trim(value);
        if (span_skip(&parts->name, "'") && parts->name.length)
            parts->name.length--;
    }
}

/* LIKWID's GENERIC_EVENT takes its code from CONFIG, which it needs, and UMASK. Its offcore events
 * take their requests from MATCH0 and their responses from MATCH1. */
static bool translate(struct span options, struct span event, char terms[OPTIONS_EVENT_SIZE],
                      bool *kernel)
{
    const bool coded = span_is(event, "GENERIC_EVENT");
    const bool offcore = span_skip(&event, "OFFCORE_RESPONSE_");
    uint64_t response = 0;
    static const char known[][2][11] = {
        {"edgedetect", "edge"}, {"invert", "inv"}, {"anythread", "any"}, {"threshold", "cmask"}};
    bool complete = !coded;
    for (struct span value, key; span_next(&options, ':', &value);) {
        uint64_t number = 1;
        if (!value.length || !span_next(&value, '=', &key))
            continue;
        if (value.at)
            span_skip(&value, "0x");
        const bool config = coded && span_is(key, "config"), umask = coded && span_is(key, "umask");
        if (value.at ? !span_to_number(value, 16, &number)
                     : config || umask || span_is(key, "threshold"))
            return false;
        complete |= config;
        if (umask && !number) /* Arm has no such term */
            continue;
        size_t i = 0;
        while (i < COUNT_OF(known) && !span_is(key, known[i][0]))
            i++;
        if (i < COUNT_OF(known))
            text_append(terms, OPTIONS_EVENT_SIZE, "%s=0x%" PRIx64 ",", known[i][1], number);
        else if (config || umask)
            text_append(terms, OPTIONS_EVENT_SIZE, "%s=0x%" PRIx64 ",", config ? "event" : "umask",
                        number);
        else if (offcore && value.at && span_is(key, "match0"))
            response |= number & 0xffff;
        else if (offcore && value.at && span_is(key, "match1"))
            response |= number << 16;
        else if (span_is(key, "kernel"))
            *kernel = number != 0;
        else
            return false;
    }
    if (response)
        text_append(terms, OPTIONS_EVENT_SIZE, "offcore_rsp=0x%" PRIx64 ",", response);
    return complete;
}

/* For LIKWID's name of a fixed counter's event, the code with which the kernel takes ANYTHREAD, or
 * "" if there is none. Null for any other name. */
static const char *fixed_code(struct span event)
{
    static const char codes[][2][22] = {{"INSTR_RETIRED_ANY", "event=0xc0"},
                                        {"CPU_CLK_UNHALTED_CORE", "event=0x3c"},
                                        {"CPU_CLK_UNHALTED_REF", "event=0x0,umask=0x3"},
                                        {"TOPDOWN_SLOTS", ""},
                                        {"ACTUAL_CPU_CLOCK", ""},
                                        {"MAX_CPU_CLOCK", ""}};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (span_is(event, codes[i][0]))
            return codes[i][1];
    return NULL;
}

const char *counter_why_not_counted(const struct group_counter *counter)
{
    if (likwid_has_special_counter(counter))
        return likwid_why_untranslated(counter);
    if (span_is(counter->event, "GENERIC_EVENT"))
        return "GENERIC_EVENT needs CONFIG=HEX, and beside it takes only UMASK=HEX, EDGEDETECT, "
               "INVERT, THRESHOLD=HEX, KERNEL and ANYTHREAD";
    if (fixed_code(counter->event))
        return "a fixed counter takes only KERNEL, and Intel's first three also ANYTHREAD";
    return "the only options are EDGEDETECT, INVERT, THRESHOLD=HEX, KERNEL and ANYTHREAD; give "
           "others as the event's terms";
}

bool counter_with_options(const struct group_counter *counter, char buffer[OPTIONS_EVENT_SIZE],
                          struct span *event)
{
    struct span options = counter->variable, variable;
    span_next(&options, ':', &variable);
    *event = counter->event;
    buffer[0] = '\0';
    const char *const translation = likwid_translation(counter);
    if (translation) {
        const uint32_t channels = likwid_doubtful_channels(counter);
        if (channels)
            text_append(buffer, OPTIONS_EVENT_SIZE, "%s/name=%s-%uch/", translation, translation,
                        channels);
        *event = span_of(channels ? buffer : translation);
        return true;
    }
    if (likwid_has_special_counter(counter) || likwid_is_placeholder(counter)) {
        text_append(buffer, OPTIONS_EVENT_SIZE, "%.*s on %.*s", SPAN_ARGS(counter->event),
                    SPAN_ARGS(variable));
        *event = span_of(buffer);
        return false;
    }
    const bool coded = span_is(counter->event, "GENERIC_EVENT");
    if (!options.length)
        return !coded;

    char added[OPTIONS_EVENT_SIZE] = "";
    bool kernel = false;
    bool known = translate(options, counter->event, added, &kernel);
    const char *const fixed = added[0] ? fixed_code(counter->event) : NULL;
    known &= !fixed || (fixed[0] && !strcmp(added, "any=0x1,"));
    struct event_parts parts = parts_of(counter->event);
    /* As an event of cpu/, it is unavailable without a PMU, and not misspelled. */
    if (coded)
        text_append(buffer, OPTIONS_EVENT_SIZE, "cpu/");
    else if (fixed)
        text_append(buffer, OPTIONS_EVENT_SIZE, "cpu/%s,", fixed);
    else
        text_append(buffer, OPTIONS_EVENT_SIZE, !parts.terms.at && added[0] ? "cpu/%.*s," : "%.*s/",
                    (int)parts.head.length, parts.head.at);
    if (parts.terms.at)
        append_terms(buffer, &parts);
    const char *const modes = !kernel ? "" : parts.modifiers.length ? "k" : "uk";
    const bool fits = text_append(buffer, OPTIONS_EVENT_SIZE, "%sname='%.*s:%.*s'/%.*s%s", added,
                                  (int)parts.name.length, parts.name.at, (int)options.length,
                                  options.at, SPAN_ARGS(parts.modifiers), modes);
    *event = span_of(buffer);
    return known && fits;
}
