#include "backends/events/resolve.h"

#include <linux/perf_event.h>
#include <string.h>

#include "backends/events/catalog.h"
#include "backends/events/events.h"
#include "backends/events/pmu.h"
#include "backends/events/vendor.h"
#include "base/system/memory.h"

static void set_modes(struct event *event, enum event_modes modes)
{
    event->count_user = modes & MODE_USER;
    event->count_kernel = modes & MODE_KERNEL;
}

static bool resolve_software(const struct generic_event *generic, enum event_modes modes,
                             struct event *event)
{
    const bool in_kernel = generic->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                           generic->config == PERF_COUNT_SW_CPU_MIGRATIONS;
    if (in_kernel && modes == MODE_USER)
        return event_unavailable(event, "it happens in kernel mode only", "leave out :u");
    if (in_kernel || !modes)
        modes = MODES_BOTH;
    if (generic->source == SOURCE_CPU_CLOCK && modes != MODES_BOTH)
        return event_unavailable(event, "the CPU clock does not tell user mode from kernel mode",
                                 "leave out the modifier");
    /* Only perf tells faults apart by mode. */
    event->source = modes == MODES_BOTH ? generic->source : SOURCE_PERF;
    event->unit = generic->source == SOURCE_CPU_CLOCK ? "ns" : NULL;
    set_modes(event, modes);
    if (event->source == SOURCE_PERF)
        event->codes[event->code_count++] = (struct event_code){
            .type = PERF_TYPE_SOFTWARE, .pmu = PERF_TYPE_SOFTWARE, .config = generic->config};
    return true;
}

static bool resolve_generic(const struct generic_event *generic, enum event_modes modes,
                            struct event *event)
{
    event->name = generic->name;
    if (generic->type == PERF_TYPE_SOFTWARE)
        return resolve_software(generic, modes, event);
    event->source = SOURCE_PERF;
    event->on_core = true;
    set_modes(event, modes ? modes : MODE_USER);
    const struct pmu_cores *const cores = pmu_cores();
    for (uint32_t i = 0; cores->hybrid && i < cores->count; i++)
        event->codes[event->code_count++] = generic_code_on(&cores->pmus[i], generic);
    if (!event->code_count)
        event->codes[event->code_count++] = (struct event_code){
            .type = generic->type, .pmu = PERF_TYPE_RAW, .config = generic->config};
    return true;
}

/* The kernel gives slots and the top-down fractions codes that no real event has. */
static enum event_role role_of(const struct pmu *pmu, const struct event_code *code)
{
    const bool slots = code->config == EVENT_SLOTS_CONFIG,
               fraction = (code->config & ~0x700ULL) == 0x8000;
    struct pmu_alias alias;
    if (!pmu->core || code->type != pmu->type || !(slots || fraction) ||
        !pmu_find_alias(pmu, span_of("slots"), &alias))
        return ROLE_PLAIN;
    return slots ? ROLE_SLOTS : ROLE_TOPDOWN;
}

/* Whether the architecture gives the code one meaning on every core. */
static bool is_architectural(const struct pmu *pmu, const struct event_code *code)
{
    static const uint16_t intel[] = {0x3c, 0xc0, 0x13c, 0x300, 0x4f2e, 0x412e, 0xc4, 0xc5};
    const uint64_t config = code->config;
    if (!strncmp(pmu->name, "armv", 4))
        return (config & ~0x4000ULL) < 0xc0 || (config >= 0x8000 && config < 0xc0c0);
    for (size_t i = 0; i < COUNT_OF(intel); i++)
        if (config == intel[i] && !strncmp(pmu->name, "cpu_", 4))
            return true;
    return false;
}

/* Intel's event with a latency threshold, whatever it is called. */
static bool is_load_latency(const struct pmu *pmu, const struct event_code *code)
{
    return !strncmp(pmu->name, "cpu", 3) && (code->config & 0xffff) == 0x1cd && code->config1;
}

/* Gives the event the properties of its first code. */
static void adopt(const struct pmu *pmu, const struct encoding *encoding, enum event_modes modes,
                  struct event *event)
{
    const struct pmu_alias *const alias = &encoding->alias;
    if (!modes)
        modes = encoding->modes;
    char cpus[8];
    event->source = SOURCE_PERF;
    event->on_core = pmu->core;
    event->role = role_of(pmu, &encoding->code);
    event->scale = alias->scale;
    event->unit = alias->unit[0] ? memory_keep_text(span_of(alias->unit)) : NULL;
    /* Most other PMUs reject any exclusion. */
    const enum event_modes usual = pmu->core ? MODE_USER : MODES_BOTH;
    set_modes(event, modes ? modes : usual);
    if (pmu_read_cpumask(pmu, cpus, sizeof cpus))
        event->source = SOURCE_SOCKET;
    else if (is_load_latency(pmu, &encoding->code))
        event_needs_sampling(event);
    else if (encoding->code.type == pmu->type && pmu_lacks_code(pmu, encoding->code.config))
        event_not_offered(event);
    else if (alias->gauge)
        event_unavailable(event, "it is a level, not a count", "read it with perf stat");
    else if (alias->scale <= 0)
        event_unavailable(event, "its scale in sysfs is no positive number",
                          "give its terms instead");
    else if (!strcmp(pmu->name, "msr") && event->count_user != event->count_kernel)
        event_unavailable(event, "the msr PMU does not tell user mode from kernel mode",
                          "leave out the modifier");
}

static bool count_on_sockets(const char *socket_spelling, enum event_modes modes,
                             struct event *event)
{
    event->source = SOURCE_SOCKET;
    event->socket_spelling = socket_spelling;
    set_modes(event, MODES_BOTH);
    if (modes == MODE_USER || modes == MODE_KERNEL)
        return event_unavailable(event,
                                 "a socket's counters do not tell user mode from kernel mode",
                                 "leave out the modifier");
    return socket_spelling || event_unavailable(event, "there was no memory", "raise ulimit -v");
}

/* It stands for all instances of the PMU, unless the spelling names this one. */
static const char *keep_socket_spelling(const struct pmu *pmu, const struct spelling *spelling,
                                        struct span name)
{
    char text[SOCKET_SPELLING_SIZE] = "";
    const struct span where =
        span_is(spelling->head, pmu->name) ? span_of(pmu->name) : pmu_stem(pmu->name);
    const struct span alias = name.at == spelling->head.at ? name : span_of("");
    text_append(text, sizeof text, "%.*s/%.*s%s%.*s/", SPAN_ARGS(where), SPAN_ARGS(alias),
                alias.length && spelling->terms.length ? "," : "", (int)spelling->terms.length,
                spelling->terms.length ? spelling->terms.at : "");
    return memory_keep_text(span_of(text));
}

/* A name needs only one of the PMUs to know it. */
static enum encode_result resolve_on(const struct pmu *pmus, uint32_t count,
                                     const struct spelling *spelling, struct span *name,
                                     struct event *event, struct problem *problem)
{
    enum encode_result result = ENCODE_UNKNOWN;
    for (const struct pmu *pmu = pmus; pmu < pmus + count; pmu++) {
        struct encoding encoding;
        const enum encode_result here =
            event_encode(pmu, name, spelling->terms, &encoding, problem);
        if (here == ENCODE_WRONG)
            return here;
        if (here == ENCODE_UNKNOWN)
            continue;
        if (result == ENCODE_UNKNOWN)
            adopt(pmu, &encoding, spelling->modes, event);
        result = ENCODED;
        if (event->source == SOURCE_SOCKET)
            count_on_sockets(keep_socket_spelling(pmu, spelling, *name), spelling->modes, event);
        if (event->source == SOURCE_NONE)
            break;
        if (count > 1 &&
            (!(encoding.named || is_architectural(pmu, &encoding.code)) ||
             encoding.alias.scale != event->scale || role_of(pmu, &encoding.code) != event->role)) {
            event_ambiguous(event);
            break;
        }
        event->codes[event->code_count++] = encoding.code;
    }
    return result;
}

static enum encode_result resolve_on_cores(const struct spelling *spelling, struct span *name,
                                           struct event *event, struct problem *problem)
{
    static const struct pmu unseen = {.type = PERF_TYPE_RAW, .core = true};
    const struct pmu_cores *const cores = pmu_cores();
    if (cores->count)
        return resolve_on(cores->pmus, cores->count, spelling, name, event, problem);
    if (terms_shape_code(spelling->terms))
        return ENCODE_UNKNOWN;
    return resolve_on(&unseen, 1, spelling, name, event, problem);
}

static bool resolve_name(const struct spelling *spelling, struct event *event,
                         struct problem *problem)
{
    struct span name = spelling->head;
    enum encode_result result = resolve_on_cores(spelling, &name, event, problem);
    if (result != ENCODE_UNKNOWN)
        return result == ENCODED;

    struct pmu pmu;
    if (pmu_search_by_alias(name, &pmu) > 1)
        return problem_set(problem, "several PMUs have an event '%.*s'; write one such as %s/%.*s/",
                           SPAN_ARGS(name), pmu.name, SPAN_ARGS(name));
    if (pmu.name[0])
        return resolve_on(&pmu, 1, spelling, &name, event, problem) == ENCODED;
    return event_known_elsewhere(name, event) || event_refuse_head(spelling, name, problem);
}

/* HEAD/TERMS/, where the head may yet prove to be an event. */
static bool resolve_with_terms(const struct spelling *spelling, struct event *event,
                               struct problem *problem)
{
    struct pmu named;
    const struct pmu *pmus = &named;
    uint32_t count = 1;
    if (span_is(spelling->head, "cpu") && pmu_cores()->count) {
        pmus = pmu_cores()->pmus;
        count = pmu_cores()->count;
    } else if (!pmu_search_by_name(spelling->head, &named)) {
        return event_on_absent_pmu(spelling->head, event) || resolve_name(spelling, event, problem);
    }
    if (!terms_shape_code(spelling->terms))
        return problem_set(problem,
                           "no event stands between the slashes; write one such as event=0x3c");

    struct span name = span_of(NULL);
    const enum encode_result result = resolve_on(pmus, count, spelling, &name, event, problem);
    if (result != ENCODE_UNKNOWN)
        return result == ENCODED;
    return (pmus->core && event_known_elsewhere(name, event)) ||
           event_refuse_name(name, pmus, problem);
}

bool event_resolve(const struct spelling *spelling, struct event *event, struct problem *problem)
{
    *event = (struct event){.scale = 1};
    const char *const fixed = likwid_fixed_event(spelling->head);
    if (fixed && !terms_shape_code(spelling->terms)) {
        const struct spelling as_perf = {
            .whole = spelling->whole, .head = span_of(fixed), .modes = spelling->modes};
        return event_resolve(&as_perf, event, &(struct problem){""}) || event_not_offered(event);
    }
    struct generic_event generic;
    if (!terms_shape_code(spelling->terms) && generic_find(spelling->head, &generic))
        return resolve_generic(&generic, spelling->modes, event);
    const struct socket_event *named = socket_event_named(spelling->head);
    if (named && !terms_shape_code(spelling->terms)) {
        event->name = named->name;
        event->unit = named->unit;
        return count_on_sockets(named->name, spelling->modes, event);
    }
    if (!spelling->terms.at)
        return resolve_name(spelling, event, problem);
    if (terms_check(spelling->terms, problem) && resolve_with_terms(spelling, event, problem))
        return true;
    return problem_set(problem, "in '%.*s', %s", SPAN_ARGS(spelling->whole), problem->text);
}
