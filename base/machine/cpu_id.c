
#include <stdint.h>

#include "base/machine/machine.h"
#include "base/settings/settings.h"
#include "base/text/text.h"

#if defined(__x86_64__)
#include <cpuid.h>

static bool ask_processor(char id[CPU_ID_SIZE])
{
    uint32_t signature, unused, vendor[3];
    __cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
    __cpuid(1, signature, unused, unused, unused);
    uint32_t family = signature >> 8 & 0xf, model = signature >> 4 & 0xf;
    if (family >= 6)
        model |= signature >> 12 & 0xf0;
    if (family == 0xf)
        family += signature >> 20 & 0xff;
    return text_append(id, CPU_ID_SIZE, "%.12s-%u-%X-%X", (const char *)vendor, family, model,
                       signature & 0xf);
}
#endif

static struct span cpuinfo_value(const char *text, const char *key)
{
    for (struct span rest = span_of(text), line, name; span_next(&rest, '\n', &line);)
        if (span_next(&line, ':', &name) && line.at && span_is(name, key))
            return span_trim(line);
    return span_of(NULL);
}

static bool read_cpuinfo(char id[CPU_ID_SIZE])
{
    char text[512];
    uint64_t family, model, stepping;
    sysroot_read(text, sizeof text, "/proc/cpuinfo");
    const struct span vendor = cpuinfo_value(text, "vendor_id");
    if (!vendor.length || !span_to_number(cpuinfo_value(text, "cpu family"), 10, &family) ||
        !span_to_number(cpuinfo_value(text, "model"), 10, &model))
        return false;
    text_append(id, CPU_ID_SIZE, "%.*s-%u-%X", SPAN_ARGS(vendor), (uint32_t)family,
                (uint32_t)model);
    if (span_to_number(cpuinfo_value(text, "stepping"), 10, &stepping))
        text_append(id, CPU_ID_SIZE, "-%X", (uint32_t)stepping);
    return true;
}

static bool take_field(struct span *text, const char *prefix, uint64_t *value)
{
    if (!span_skip(text, prefix) || text->length < 4 ||
        !span_to_number((struct span){text->at, 4}, 16, value))
        return false;
    *text = (struct span){text->at + 4, text->length - 4};
    return true;
}

/* "cpu:type:x86,ven0000fam0006mod00CF:feature:...", with the kernel's numbers for vendors. */
static bool read_modalias(char id[CPU_ID_SIZE])
{
    static const char *const vendors[] = {
        [0] = "GenuineIntel", [2] = "AuthenticAMD", [9] = "HygonGenuine"};
    char text[64];
    uint64_t vendor, family, model;
    sysroot_read(text, sizeof text, "/sys/devices/system/cpu/modalias");
    struct span rest = span_of(text);
    return take_field(&rest, "cpu:type:x86,ven", &vendor) && take_field(&rest, "fam", &family) &&
           take_field(&rest, "mod", &model) && vendor < COUNT_OF(vendors) && vendors[vendor] &&
           text_append(id, CPU_ID_SIZE, "%s-%u-%X", vendors[vendor], (uint32_t)family,
                       (uint32_t)model);
}

/* Only a CPU that is online has the file. */
static bool read_midr(char id[CPU_ID_SIZE])
{
    uint64_t first = 0;
    sysroot_number(&first, CPU_DIRECTORY "/online");
    return sysroot_read(id, CPU_ID_SIZE, CPU_DIRECTORY "/cpu%u/regs/identification/midr_el1",
                        (uint32_t)first) &&
           id[0];
}

bool cpu_id_read(char id[CPU_ID_SIZE])
{
    id[0] = '\0';
#if defined(__x86_64__)
    if (!setting(SETTING_SYSROOT))
        return ask_processor(id);
#endif
    return read_midr(id) || read_cpuinfo(id) || read_modalias(id);
}
