#include "backends/events/pmu.h"

#include <string.h>

#include "base/machine/machine.h"
#include "base/settings/settings.h"
#include "base/system/file.h"
#include "base/text/ascii.h"

#define DEVICES "/sys/bus/event_source/devices"

static void each_in(const char *pmu, const char *folder, pmu_visitor *visit, void *context)
{
    char path[SYSROOT_PATH_SIZE];
    if (sysroot_path(path, DEVICES "/%s/%s", pmu, folder))
        directory_each(path, visit, context);
}

void pmu_each(pmu_visitor *visit, void *context)
{
    each_in(".", "", visit, context);
}

void pmu_each_term(const struct pmu *pmu, pmu_visitor *visit, void *context)
{
    each_in(pmu->name, "format", visit, context);
}

/* Files with a suffix, such as .scale, describe the alias beside them. */
static bool is_alias(struct span name)
{
    return !memchr(name.at, '.', name.length);
}

struct alias_walk {
    pmu_visitor *visit;
    void *context;
};

static void visit_alias(const char *name, void *context)
{
    const struct alias_walk *walk = context;
    if (is_alias(span_of(name)))
        walk->visit(name, walk->context);
}

void pmu_each_alias(const struct pmu *pmu, pmu_visitor *visit, void *context)
{
    each_in(pmu->name, "events", visit_alias, &(struct alias_walk){visit, context});
}

static void adopt_letter_case(const char *name, void *typed)
{
    if (span_is(span_of(typed), name))
        memcpy(typed, name, strlen(name));
}

/* Reads PMU/FOLDER/NAME followed by `suffix`, and leaves the kernel's spelling in `name`. */
static bool read_entry(const char *pmu, const char *folder, struct span typed, const char *suffix,
                       char name[PMU_NAME_SIZE], char text[PMU_TERMS_SIZE])
{
    if (!typed.length || typed.length >= PMU_NAME_SIZE || typed.at[0] == '.' ||
        memchr(typed.at, '/', typed.length))
        return false;
    memcpy(name, typed.at, typed.length);
    name[typed.length] = '\0';
    if (sysroot_read(text, PMU_TERMS_SIZE, DEVICES "/%s/%s/%s%s", pmu, folder, name, suffix))
        return true;
    each_in(pmu, folder, adopt_letter_case, name);
    return memcmp(name, typed.at, typed.length) != 0 &&
           sysroot_read(text, PMU_TERMS_SIZE, DEVICES "/%s/%s/%s%s", pmu, folder, name, suffix);
}

static bool is_core(const char *name)
{
    struct span rest = span_of(name);
    return span_is(rest, "cpu") || span_is(rest, "cpu_core") || span_is(rest, "cpu_atom") ||
           span_is(rest, "cpu_lowpower") || span_skip(&rest, "armv8_") ||
           span_skip(&rest, "armv9_") || span_skip(&rest, "apple_");
}

bool pmu_find(struct span name, struct pmu *pmu)
{
    char text[PMU_TERMS_SIZE];
    uint64_t type;
    if (!read_entry(".", ".", name, "/type", pmu->name, text) ||
        !span_to_number(span_of(text), 10, &type))
        return false;
    pmu->type = (uint32_t)type;
    pmu->core = is_core(pmu->name);
    return true;
}

struct core_names {
    char names[2 * EVENT_MAX_PMUS][PMU_NAME_SIZE];
    uint32_t count;
};

static void collect_core(const char *name, void *context)
{
    struct core_names *found = context;
    if (!is_core(name) || found->count == COUNT_OF(found->names) || strlen(name) >= PMU_NAME_SIZE)
        return;
    uint32_t at = found->count++;
    for (; at && strcmp(found->names[at - 1], name) > 0; at--)
        memcpy(found->names[at], found->names[at - 1], PMU_NAME_SIZE);
    memcpy(found->names[at], name, strlen(name) + 1);
}

static bool has_no_cpu(const char *name)
{
    char cpus[8];
    return sysroot_read(cpus, sizeof cpus, DEVICES "/%s/cpus", name) && !cpus[0];
}

const struct pmu_cores *pmu_cores(void)
{
    static struct pmu_cores cores;
    static const char *read_under = "";
    if (read_under == setting(SETTING_SYSROOT))
        return &cores;
    read_under = setting(SETTING_SYSROOT);

    struct core_names found = {0};
    pmu_each(collect_core, &found);
    cores = (struct pmu_cores){.hybrid = found.count > 1};
    for (uint32_t i = 0; i < found.count && cores.count < EVENT_MAX_PMUS; i++)
        if (!(cores.hybrid && has_no_cpu(found.names[i])) &&
            pmu_find(span_of(found.names[i]), &cores.pmus[cores.count]))
            cores.count++;
    return &cores;
}

bool pmu_read_cpumask(const struct pmu *pmu, char *cpus, size_t size)
{
    return !pmu->core && sysroot_read(cpus, size, DEVICES "/%s/cpumask", pmu->name);
}

/* strtod() would follow the application's locale. Gives 0 for what is no positive number. */
static double parse_scale(const char *text)
{
    long double value = 0, power = 1;
    int32_t exponent = 0;
    for (bool fraction = false; ascii_is_digit(*text) || *text == '.'; text++) {
        if (*text == '.') {
            fraction = true;
        } else {
            value = value * 10 + (*text - '0');
            exponent -= fraction;
        }
    }
    struct span rest = span_of(text);
    if (span_skip(&rest, "e")) {
        const bool negative = !span_skip(&rest, "+") && span_skip(&rest, "-");
        uint64_t written;
        if (!span_to_number(rest, 10, &written) || written > 200)
            return 0;
        exponent += negative ? -(int32_t)written : (int32_t)written;
    } else if (rest.length) {
        return 0;
    }
    for (int32_t i = 0; i < exponent || i < -exponent; i++)
        power *= 10;
    return (double)(exponent < 0 ? value / power : value * power);
}

bool pmu_find_alias(const struct pmu *pmu, struct span name, struct pmu_alias *alias)
{
    if (!is_alias(name) || !read_entry(pmu->name, "events", name, "", alias->name, alias->terms))
        return false;
    char text[64];
    const bool scaled =
        sysroot_read(text, sizeof text, DEVICES "/%s/events/%s.scale", pmu->name, alias->name);
    alias->scale = scaled ? parse_scale(text) : 1;
    alias->gauge =
        sysroot_read(text, sizeof text, DEVICES "/%s/events/%s.snapshot", pmu->name, alias->name) &&
        text[0] != '0';
    sysroot_read(alias->unit, sizeof alias->unit, DEVICES "/%s/events/%s.unit", pmu->name,
                 alias->name);
    return true;
}

struct implemented {
    const struct pmu *pmu;
    uint32_t type;
    uint64_t codes; /* bit n for code n */
};

static void note_code(const char *name, void *context)
{
    struct implemented *implemented = context;
    char text[32];
    uint64_t code;
    sysroot_read(text, sizeof text, DEVICES "/%s/events/%s", implemented->pmu->name, name);
    struct span terms = span_of(text);
    if (span_skip(&terms, "event=0x") && span_to_number(terms, 16, &code) && code < 64)
        implemented->codes |= UINT64_C(1) << code;
}

bool pmu_lacks_code(const struct pmu *pmu, uint64_t config)
{
    /* Kernels old and new name each of these codes that the core implements, except CHAIN. */
    enum { FIRST = 0x01, CHAIN = 0x1e, LAST = 0x2d };
    static struct implemented implemented;
    if (strncmp(pmu->name, "armv", 4) != 0 || config < FIRST || config > LAST || config == CHAIN)
        return false;
    if (implemented.type != pmu->type) {
        implemented = (struct implemented){.pmu = pmu, .type = pmu->type};
        pmu_each_alias(pmu, note_code, &implemented);
        implemented.pmu = NULL;
    }
    return implemented.codes && !(implemented.codes >> config & 1);
}

static uint64_t *field_named(struct span name, struct event_code *code)
{
    if (span_is(name, "config"))
        return &code->config;
    if (span_is(name, "config1"))
        return &code->config1;
    return span_is(name, "config2") ? &code->config2 : NULL;
}

/* Such as "0-7,32-35"; 0 if malformed. */
static uint64_t parse_bits(struct span ranges)
{
    uint64_t mask = 0, low, high;
    for (struct span range, first; span_next(&ranges, ',', &range);) {
        span_next(&range, '-', &first);
        if (!span_to_number(first, 10, &low) ||
            !span_to_number(range.at ? range : first, 10, &high) || low > high || high > 63)
            return 0;
        mask |= UINT64_MAX >> (63 - high) & UINT64_MAX << low;
    }
    return mask;
}

enum pmu_term_result pmu_set_term(const struct pmu *pmu, struct span key, uint64_t value,
                                  struct event_code *code)
{
    uint64_t *field = field_named(key, code), mask = UINT64_MAX;
    if (!field) {
        char name[PMU_NAME_SIZE], format[PMU_TERMS_SIZE];
        if (!read_entry(pmu->name, "format", key, "", name, format))
            return TERM_UNKNOWN;
        struct span ranges = span_of(format), field_name;
        span_next(&ranges, ':', &field_name);
        field = field_named(field_name, code);
        mask = parse_bits(ranges);
        if (!field || !mask)
            return value ? TERM_UNSUPPORTED : TERM_SET;
    }
    uint64_t bits = 0;
    for (uint64_t left = mask; left; left &= left - 1, value >>= 1)
        bits |= value & 1 ? left & -left : 0;
    if (value)
        return TERM_TOO_LARGE;
    *field = (*field & ~mask) | bits;
    return TERM_SET;
}
