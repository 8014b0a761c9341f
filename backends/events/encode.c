#include "backends/events/resolve.h"

#include <linux/perf_event.h>
#include <string.h>

#include "backends/events/catalog.h"
#include "backends/events/vendor.h"

/* In x86's event select registers. The kernel sets these bits itself. */
enum {
    SELECT_USER = 1 << 16,
    SELECT_KERNEL = 1 << 17,
    SELECT_INTERRUPT = 1 << 20,
    SELECT_ENABLE = 1 << 22,
};

static bool parse_raw(struct span name, struct encoding *encoding)
{
    uint64_t *const config = &encoding->code.config;
    const bool as_perf = span_skip(&name, "r"), prefixed = span_skip(&name, "0x");
    if (!(as_perf || prefixed) || !span_to_number(name, 16, config))
        return false;
    if (!as_perf && *config & SELECT_ENABLE) {
        /* Manuals set both mode bits in every code, so only one alone is a choice. */
        if ((*config & (SELECT_USER | SELECT_KERNEL)) == SELECT_KERNEL)
            encoding->modes = MODE_KERNEL;
        *config &= ~(uint64_t)(SELECT_USER | SELECT_KERNEL | SELECT_INTERRUPT | SELECT_ENABLE);
    }
    return true;
}

/* A word such as "read" is no number. */
bool event_is_raw(struct span name)
{
    struct encoding ignored;
    return !span_is(name, "read") && parse_raw(name, &ignored);
}

/* perf takes the sampling terms when it counts, and so do we. */
static bool is_label(const struct term *term)
{
    return span_is(term->key, "name") || span_is(term->key, "metric-id") ||
           span_is(term->key, "period") || span_is(term->key, "freq");
}

bool terms_shape_code(struct span terms)
{
    for (struct term term; spelling_next_term(&terms, &term);)
        if (!is_label(&term))
            return true;
    return false;
}

static bool has_term(struct span terms, struct span key)
{
    for (struct term term; spelling_next_term(&terms, &term);)
        if (spellings_equal(term.key, key))
            return true;
    return false;
}

bool terms_check(struct span terms, struct problem *problem)
{
    uint64_t value;
    for (struct term term; spelling_next_term(&terms, &term);) {
        if (!term.key.length)
            return problem_set(problem, "a term has no name; write TERM=VALUE");
        if (has_term(terms, term.key))
            return problem_set(problem, "%.*s is given twice; keep one", SPAN_ARGS(term.key));
        if (is_label(&term) && !term.value.length)
            return problem_set(problem, "%.*s needs a value", SPAN_ARGS(term.key));
        if (!is_label(&term) && term.value.at && !spelling_number(term.value, &value))
            return problem_set(problem,
                               "%.*s is '%.*s'; use a decimal number, or 0x and a hexadecimal one",
                               SPAN_ARGS(term.key), SPAN_ARGS(term.value));
    }
    return true;
}

static bool set_term(const struct pmu *pmu, const struct term *term, struct event_code *code,
                     struct problem *problem)
{
    uint64_t value = 1;
    if (term->value.at && !spelling_number(term->value, &value))
        return problem_set(problem, "it needs the term %.*s=NUMBER", SPAN_ARGS(term->key));
    const enum pmu_term_result result = pmu_set_term(pmu, term->key, value, code);
    if (result == TERM_TOO_LARGE)
        return problem_set(problem, "%.*s=%.*s has more bits than the PMU %s gives that term",
                           SPAN_ARGS(term->key), SPAN_ARGS(term->value), pmu->name);
    if (result == TERM_UNSUPPORTED)
        return problem_set(problem, "%.*s lies outside config, config1 and config2; leave it out",
                           SPAN_ARGS(term->key));
    if (result == TERM_UNKNOWN) {
        struct suggestions suggestions = {.typed = term->key};
        pmu_each_term(pmu, suggestions_offer, &suggestions);
        suggestions_offer("name", &suggestions);
        problem_set(problem, "the PMU %s has no term '%.*s'", pmu->name, SPAN_ARGS(term->key));
        suggestions_tell(&suggestions, problem);
    }
    return result == TERM_SET;
}

/* Whole fields go first, so that other terms change their bits in any order. Leaves out the term
 * `name` and those in `overridden`. */
static bool set_terms(const struct pmu *pmu, struct span terms, struct span name,
                      struct span overridden, struct event_code *code, struct problem *problem)
{
    for (uint32_t pass = 0; pass < 2; pass++) {
        struct span rest = terms;
        for (struct term term; spelling_next_term(&rest, &term);) {
            struct span key = term.key;
            if (span_skip(&key, "config") == (pass == 0) && !is_label(&term) &&
                term.key.at != name.at && !has_term(overridden, term.key) &&
                !set_term(pmu, &term, code, problem))
                return false;
        }
    }
    return true;
}

/* The first word without a value that is no flag, such as edge. */
static struct span name_among(const struct pmu *pmu, struct span terms)
{
    struct event_code ignored = {0};
    for (struct term term; spelling_next_term(&terms, &term);)
        if (!term.value.at && pmu_set_term(pmu, term.key, 0, &ignored) == TERM_UNKNOWN)
            return term.key;
    return span_of(NULL);
}

static bool encode_generic(const struct pmu *pmu, struct span name, struct event_code *code)
{
    struct generic_event generic;
    if (!generic_find(name, &generic) || generic.type == PERF_TYPE_SOFTWARE)
        return false;
    code->type = generic.type;
    code->config = generic.config;
    if (pmu_cores()->hybrid)
        *code = generic_code_on(pmu, &generic);
    return true;
}

static bool encode_vendor(const struct pmu *pmu, struct span name, struct encoding *encoding)
{
    struct vendor_codes codes;
    if (!vendor_find(name, &codes))
        return false;
    enum vendor_unit unit = UNIT_CPU_LOWPOWER;
    while (unit != UNIT_CPU &&
           !(codes.of[unit].known && !strcmp(pmu->name, vendor_unit_name(unit))))
        unit--;
    encoding->named = unit != UNIT_CPU;
    encoding->modes = codes.of[unit].modes;
    encoding->code.config = codes.of[unit].config;
    encoding->code.config1 = codes.of[unit].config1;
    return codes.of[unit].known;
}

enum encode_result event_encode(const struct pmu *pmu, struct span *name, struct span terms,
                                struct encoding *encoding, struct problem *problem)
{
    const uint32_t counted_by = pmu->core && !pmu_cores()->hybrid ? PERF_TYPE_RAW : pmu->type;
    *encoding =
        (struct encoding){.code = {.type = pmu->type, .pmu = counted_by}, .alias = {.scale = 1}};
    struct event_code *const code = &encoding->code;
    if (!name->length)
        *name = name_among(pmu, terms);

    if (!name->length || event_is_raw(*name)) {
        parse_raw(*name, encoding);
    } else if (pmu_find_alias(pmu, *name, &encoding->alias)) {
        encoding->named = true;
        if (!set_terms(pmu, span_of(encoding->alias.terms), span_of(NULL), terms, code, problem))
            return ENCODE_WRONG;
    } else if (pmu->core && encode_generic(pmu, *name, code)) {
        encoding->named = true;
        for (struct term term; spelling_next_term(&terms, &term);)
            if (!is_label(&term) && term.key.at != name->at) {
                problem_set(problem, "a generic event takes no %.*s; use its code or vendor's name",
                            SPAN_ARGS(term.key));
                return ENCODE_WRONG;
            }
        return ENCODED;
    } else if (!pmu->core || !encode_vendor(pmu, *name, encoding)) {
        return ENCODE_UNKNOWN;
    }
    return set_terms(pmu, terms, *name, span_of(NULL), code, problem) ? ENCODED : ENCODE_WRONG;
}
