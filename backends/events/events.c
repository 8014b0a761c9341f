/* Lists of events: names, repetitions and bundles. */
#include "backends/events/events.h"

#include <string.h>

#include "backends/events/pmu.h"
#include "backends/events/resolve.h"
#include "backends/events/spelling.h"
#include "backends/events/vendor.h"
#include "base/system/memory.h"

_Static_assert(EVENTS_MAX <= 64, "a bundle has a bit for each event");

static uint64_t bit(uint32_t position)
{
    return UINT64_C(1) << position;
}

struct span event_name_of(struct span spelling)
{
    struct problem ignored;
    struct spelling parts;
    struct term term;
    if (spelling_parse(spelling, &parts, &ignored))
        while (spelling_next_term(&parts.terms, &term))
            if (span_is(term.key, "name") && term.value.length)
                return term.value;
    return span_trim(spelling);
}

static int32_t find_name(const struct event_list *list, struct span name)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (spellings_equal(name, span_of(list->events[i].name)))
            return (int32_t)i;
    return -1;
}

int32_t events_find(const struct event_list *list, struct span spelling)
{
    return find_name(list, event_name_of(spelling));
}

static bool same_modes(const struct event *a, const struct event *b)
{
    return a->count_user == b->count_user && a->count_kernel == b->count_kernel;
}

static bool count_the_same(const struct event *a, const struct event *b)
{
    return a->source == b->source && a->code_count == b->code_count && same_modes(a, b) &&
           (a->code_count || a->source != SOURCE_SOCKET ||
            a->socket_spelling == b->socket_spelling) &&
           !memcmp(a->codes, b->codes, a->code_count * sizeof a->codes[0]);
}

/* Adds the event's position to `members`. */
static bool append(struct event_list *list, const struct event *event, uint64_t *members,
                   struct problem *problem)
{
    const int32_t earlier = find_name(list, span_of(event->name));
    if (earlier >= 0) {
        if (!count_the_same(&list->events[earlier], event))
            return problem_set(
                problem, "two different events are called '%s'; change one name=", event->name);
        *members |= bit((uint32_t)earlier);
        return true;
    }
    if (list->count == EVENTS_MAX)
        return problem_set(problem,
                           "at most %d events can be counted; leave out '%s' and those after it",
                           EVENTS_MAX, event->name);
    *members |= bit(list->count);
    list->events[list->count++] = *event;
    return true;
}

/* `usual` is the head in its usual letter case, or null. */
static const char *keep_name(const struct spelling *spelling, const char *usual,
                             enum event_modes added)
{
    const struct span given = event_name_of(spelling->whole);
    if (given.length != spelling->whole.length)
        return memory_keep_text(given);
    if (usual && !added && span_is(given, usual))
        return usual;

    char name[SPELLING_SIZE + 4] = "";
    text_append(name, sizeof name, "%s%s", usual ? usual : "", spelling_of_modes(spelling->modes));
    if (!span_is(given, name)) {
        const bool after_slash = added && given.at[given.length - 1] == '/';
        name[0] = '\0';
        text_append(name, sizeof name, "%.*s%s", (int)given.length, given.at,
                    spelling_of_modes(added) + after_slash);
    }
    return memory_keep_text(span_of(name));
}

/* `outer` are the modifiers after the braces, for events that have none of their own. */
static bool add_event(struct event_list *list, struct span text, enum event_modes outer,
                      uint64_t *members, struct problem *problem)
{
    char tidy[SPELLING_SIZE];
    if (!spelling_tidy(text, tidy))
        return problem_set(problem, "the event '%.60s...' is longer than %d bytes", text.at,
                           SPELLING_SIZE - 3);
    struct spelling spelling;
    struct event event = {0};
    bool valid = spelling_parse(span_of(tidy), &spelling, problem);
    const enum event_modes added = spelling.modes ? MODES_DEFAULT : outer;
    spelling.modes |= added;
    if (valid && strpbrk(tidy, "{}"))
        valid = problem_set(problem, "'%s' has a brace out of place; write {a,b},{c,d}", tidy);
    valid = valid && event_resolve(&spelling, &event, problem);
    if (!valid) {
        const char *const remedy = memory_keep_text(span_of(problem->text));
        event = (struct event){.scale = 1,
                               .reason = "there is no event of this name",
                               .remedy = remedy ? remedy : "see perfrt events"};
    }
    event.name = keep_name(&spelling, event.name, added);
    if (!event.name)
        return problem_set(problem, "there is no memory for the event '%s'", tidy);
    return append(list, &event, members, problem) && valid;
}

static bool add_bundle(struct event_list *list, uint64_t members, struct problem *problem)
{
    if (!(members & (members - 1)))
        return true;
    for (uint32_t i = 0; i < list->bundle_count; i++)
        if (list->bundles[i] == members)
            return true;
    if (list->bundle_count == EVENT_BUNDLES_MAX)
        return problem_set(problem, "at most %d sets of events can be kept together; use fewer",
                           EVENT_BUNDLES_MAX);
    list->bundles[list->bundle_count++] = members;
    return true;
}

/* The first problem is the one to tell; later ones go to `spare`. */
struct outcome {
    struct problem *problem;
    struct problem spare;
};

static void note(struct outcome *outcome, bool valid)
{
    if (!valid)
        outcome->problem = &outcome->spare;
}

static void add_braces(struct event_list *list, struct span text, struct outcome *outcome)
{
    struct span rest = {text.at + 1, text.length - 1}, inside, item;
    enum event_modes modes = MODES_DEFAULT;
    span_next(&rest, '}', &inside);
    if (!rest.at)
        note(outcome, problem_set(outcome->problem, "'%.*s' lacks its closing brace; write {a,b}",
                                  SPAN_ARGS(text)));
    else if (!spelling_add_modes(rest, &modes))
        note(outcome, problem_set(outcome->problem,
                                  "'%.*s' has '%.*s' after its closing brace; only :u, :k or :uk "
                                  "goes there, and braces do not nest",
                                  SPAN_ARGS(text), SPAN_ARGS(rest)));
    uint64_t members = 0;
    while (spelling_next(&inside, &item))
        if (item.length)
            note(outcome, add_event(list, item, modes, &members, outcome->problem));
    note(outcome, add_bundle(list, members, outcome->problem));
}

/* The events of this role that can share a perf group with `topdown`. */
static uint64_t companions(const struct event_list *list, const struct event *topdown,
                           enum event_role role)
{
    uint64_t found = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const struct event *other = &list->events[i];
        if (other->source == SOURCE_PERF && other->role == role && same_modes(other, topdown) &&
            other->codes[0].pmu == topdown->codes[0].pmu)
            found |= bit(i);
    }
    return found;
}

static bool bundle_with_slots(struct event_list *list, const struct event *topdown,
                              struct problem *problem)
{
    uint64_t slots = companions(list, topdown, ROLE_SLOTS);
    slots &= -slots;
    if (!slots) {
        static const char *const names[2][3] = {
            {"slots", "slots:k", "slots:uk"},
            {"cpu_core/slots/", "cpu_core/slots/k", "cpu_core/slots/uk"}};
        const char *const name =
            names[pmu_cores()->hybrid][topdown->count_kernel ? 1 + topdown->count_user : 0];
        if (!add_event(list, span_of(name), MODES_DEFAULT, &slots, problem))
            return false;
    }
    return add_bundle(list, slots | companions(list, topdown, ROLE_TOPDOWN), problem);
}

bool events_parse(struct event_list *list, const char *text, struct problem *problem)
{
    struct outcome outcome = {.problem = problem};
    uint64_t members = 0;
    for (struct span rest = span_of(text), item; spelling_next(&rest, &item);) {
        if (item.length && item.at[0] == '{')
            add_braces(list, item, &outcome);
        else if (item.length)
            note(&outcome, add_event(list, item, MODES_DEFAULT, &members, outcome.problem));
    }
    for (uint32_t i = 0; i < list->count; i++)
        if (list->events[i].source == SOURCE_PERF && list->events[i].role == ROLE_TOPDOWN)
            note(&outcome, bundle_with_slots(list, &list->events[i], outcome.problem));
    vendor_unload();
    return outcome.problem == problem;
}
