#include "backends/events/vendor.h"

#include <inttypes.h>
#include <string.h>

#include "backends/events/events.h"
#include "base/loading/module.h"
#include "base/machine/machine.h"
#include "base/settings/settings.h"
#include "base/system/environment.h"

static struct source {
    struct module module;
    bool tried, open_outside;
    struct problem trouble;
} sources[VENDOR_SOURCES];

/* What this process has looked up, as PERFRT_RESOLVED_EVENTS holds it:
 * "CPU_ID;NAME UNIT MODES CONFIG CONFIG1;...", with hexadecimal numbers. */
enum { RESOLVED_SIZE = 16384 };
static SELDOM_TOUCHED char resolved[RESOLVED_SIZE];

static bool modules_stay_outside;

void vendor_keep_modules_outside(void)
{
    modules_stay_outside = true;
}

const struct vendor_module *vendor_load(enum vendor_source which)
{
    static const char *const names[] = {
        [VENDOR_FILES] = "event_files", [VENDOR_LIBPFM] = "pfm", [VENDOR_LIKWID] = "likwid_names"};
    struct source *const source = &sources[which];
    const char *const path = setting(SETTING_EVENT_PATH);
    if (source->tried || (which == VENDOR_FILES && !path))
        return source->module.entry;
    source->tried = true;
    if (which == VENDOR_LIBPFM && setting(SETTING_SYSROOT) &&
        !environment_get("LIBPFM_FORCE_PMU")) {
        problem_set(&source->trouble, "libpfm4 cannot see the machine under PERFRT_SYSROOT");
        return NULL;
    }
    char id[CPU_ID_SIZE];
    if (modules_stay_outside) {
        source->open_outside = vendor_outside_open(which, &source->trouble);
    } else if (module_open(&source->module, names[which], &source->trouble)) {
        const struct vendor_module *const module = source->module.entry;
        if (!module->open(cpu_id_read(id) ? id : "unknown", path, &source->trouble)) {
            module->close();
            module_close(&source->module);
        }
    }
    return source->module.entry;
}

void vendor_unload(void)
{
    for (struct source *source = sources; source < sources + VENDOR_SOURCES; source++) {
        const struct vendor_module *const module = source->module.entry;
        if (module) {
            module->close();
            module_close(&source->module);
        }
        if (source->open_outside)
            vendor_outside_close((enum vendor_source)(source - sources));
        if (source->tried)
            source->tried = source->open_outside = false;
    }
}

const char *vendor_trouble(enum vendor_source which)
{
    const struct source *const source = &sources[which];
    return source->tried && !source->module.entry && !source->open_outside ? source->trouble.text
                                                                           : NULL;
}

void vendor_each(enum vendor_source source, vendor_visitor *visit, void *context)
{
    const struct vendor_module *const module = vendor_load(source);
    if (module)
        module->each(visit, context);
    else if (sources[source].open_outside)
        vendor_outside_each(source, visit, context);
}

static bool recall(const char *table, const char *name, struct vendor_codes *codes)
{
    bool found = false;
    for (struct span rest = span_of(table), entry, key; span_next(&rest, ';', &entry);) {
        uint64_t unit, modes, config, config1;
        if (span_next(&entry, ' ', &key) && span_is(key, name) &&
            span_next_number(&entry, ' ', 16, &unit) && span_next_number(&entry, ' ', 16, &modes) &&
            span_next_number(&entry, ' ', 16, &config) &&
            span_next_number(&entry, ' ', 16, &config1) && unit < UNIT_COUNT &&
            modes <= MODES_BOTH) {
            codes->of[unit] = (struct vendor_code){true, (enum event_modes)modes, config, config1};
            found = true;
        }
    }
    return found;
}

static bool inherit(const char *name, struct vendor_codes *codes)
{
    const char *const table = setting(SETTING_RESOLVED_EVENTS);
    char id[CPU_ID_SIZE];
    return table && cpu_id_read(id) && span_is((struct span){table, strcspn(table, ";")}, id) &&
           recall(table, name, codes);
}

static bool ask_module(enum vendor_source source, const char *name, struct vendor_codes *codes)
{
    const struct vendor_module *const module = vendor_load(source);
    return module ? module->find(name, codes)
                  : sources[source].open_outside && vendor_outside_find(source, name, codes);
}

bool vendor_find_exactly(const char *name, struct vendor_codes *codes)
{
    return ask_module(VENDOR_FILES, name, codes) || ask_module(VENDOR_LIBPFM, name, codes);
}

static bool ask_modules(const char *name, struct vendor_codes *codes)
{
    struct likwid_match match;
    if ((likwid_may_name(span_of(name)) && ask_module(VENDOR_LIKWID, name, codes)) ||
        vendor_find_exactly(name, codes))
        return true;
    likwid_match_name(span_of(name), &match);
    return match.name[0] && !match.rival[0] && vendor_find_exactly(match.name, codes);
}

static void remember(const char *name, const struct vendor_codes *codes)
{
    if (!resolved[0] && !cpu_id_read(resolved))
        return;
    const size_t length = strlen(resolved);
    for (uint32_t unit = 0; unit < UNIT_COUNT; unit++) {
        const struct vendor_code *code = &codes->of[unit];
        if (code->known &&
            !text_append(resolved, RESOLVED_SIZE, ";%s %x %x %" PRIx64 " %" PRIx64, name, unit,
                         (uint32_t)code->modes, code->config, code->config1)) {
            resolved[length] = '\0';
            return;
        }
    }
}

bool vendor_find(struct span name, struct vendor_codes *codes)
{
    char terminated[SPELLING_SIZE] = "";
    *codes = (struct vendor_codes){0};
    if (!text_append(terminated, sizeof terminated, "%.*s", (int)name.length, name.at) ||
        strpbrk(terminated, "; "))
        return false;
    if (recall(resolved, terminated, codes))
        return true;
    if (!inherit(terminated, codes) && !ask_modules(terminated, codes))
        return false;
    remember(terminated, codes);
    return true;
}

void events_pass_on(void)
{
    const char *const inherited = setting(SETTING_RESOLVED_EVENTS);
    if (resolved[0] && !(inherited && !strcmp(inherited, resolved)))
        environment_set(setting_name(SETTING_RESOLVED_EVENTS), resolved);
}
