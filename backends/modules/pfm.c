/* Vendor names through libpfm4. */
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "backends/events/vendor.h"

/* The library at run time may have more tables than its header had. */
#define PMU_LIMIT (2 * PFM_PMU_MAX)

/* libpfm4's own names for perf's events are left out. */
static bool describe_pmu(pfm_pmu_t pmu, pfm_pmu_info_t *info)
{
    *info = (pfm_pmu_info_t){.size = sizeof *info};
    return pfm_get_pmu_info(pmu, info) == PFM_SUCCESS && info->is_present &&
           (info->type == PFM_PMU_TYPE_CORE || info->type == PFM_PMU_TYPE_UNCORE);
}

/* A hybrid CPU's tables are called MODEL_CORE, such as adl_glc. */
static enum vendor_unit unit_of(const pfm_pmu_info_t *info)
{
    if (info->type != PFM_PMU_TYPE_CORE)
        return UNIT_SOCKET;
    const struct span core = span_of(strrchr(info->name, '_'));
    if (span_is(core, "_glc") || span_is(core, "_rwc") || span_is(core, "_lnc"))
        return UNIT_CPU_CORE;
    if (span_is(core, "_grt") || span_is(core, "_cmt") || span_is(core, "_skt"))
        return UNIT_CPU_ATOM;
    return UNIT_CPU;
}

static bool open_library(const char *cpu_id, const char *event_path, struct problem *problem)
{
    (void)event_path;
    pfm_pmu_info_t info;
    if (pfm_initialize() == PFM_SUCCESS)
        for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PMU_LIMIT; pmu++)
            if (describe_pmu(pmu, &info))
                return true;
    return problem_set(
        problem, "libpfm4 does not know this CPU, %s: set PERFRT_EVENT_PATH to its event files",
        cpu_id);
}

/* The application may be using the same library, so it is never terminated. */
static void close_library(void)
{
}

#if defined(__x86_64__)
/* Clears the mode, interrupt and enable bits, which the kernel sets itself. libpfm4 4.13 also drops
 * the event number of TOPDOWN:*_SLOTS, which makes slots of one of them, and gives a fixed
 * counter's cycles a code that older kernels do not know. */
static uint64_t mend_x86(const char *event, const char *name, uint64_t config)
{
    config &= ~UINT64_C(0x530000);
    if (!strcmp(event, "TOPDOWN") && strcasestr(name, "_SLOTS") && !(config & 0x80ff))
        return config | 0xa4;
    return !strcmp(event, "CPU_CLK_UNHALTED") && config == 0x200 ? 0x3c : config;
}
#endif

static bool encode(const char *name, struct vendor_codes *codes)
{
    struct perf_event_attr attributes = {0};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof request};
    pfm_event_info_t event = {.size = sizeof event};
    pfm_pmu_info_t pmu;
    if (pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS ||
        pfm_get_event_info(request.idx, PFM_OS_NONE, &event) != PFM_SUCCESS ||
        !describe_pmu(event.pmu, &pmu))
        return false;
#if defined(__x86_64__)
    attributes.config = mend_x86(event.name, name, attributes.config);
#endif
    struct vendor_code *const code = &codes->of[unit_of(&pmu)];
    if (!code->known)
        *code = (struct vendor_code){.known = true,
                                     .modes = (attributes.exclude_user ? 0 : MODE_USER) |
                                              (attributes.exclude_kernel ? 0 : MODE_KERNEL),
                                     .config = attributes.config,
                                     .config1 = attributes.config1};
    return true;
}

static bool find(const char *name, struct vendor_codes *codes)
{
    bool found = encode(name, codes);
    /* That found the first kind of core only. */
    pfm_pmu_info_t info;
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PMU_LIMIT; pmu++) {
        char qualified[SPELLING_SIZE + 64] = "";
        if (describe_pmu(pmu, &info) && info.type == PFM_PMU_TYPE_CORE &&
            text_append(qualified, sizeof qualified, "%s::%s", info.name, name))
            found |= encode(qualified, codes);
    }
    return found;
}

/* An event with unit masks is listed once for each. Some masks encode only with others. */
static void visit_event(int index, vendor_visitor *visit, void *context)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    struct vendor_codes ignored = {0};
    if (encode(event.name, &ignored))
        visit(event.name, event.desc, context);
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        char name[SPELLING_SIZE] = "";
        if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK &&
            text_append(name, sizeof name, "%s:%s", event.name, mask.name) &&
            encode(name, &ignored))
            visit(name, mask.desc, context);
    }
}

static void each(vendor_visitor *visit, void *context)
{
    pfm_pmu_info_t info;
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PMU_LIMIT; pmu++)
        if (describe_pmu(pmu, &info) && info.type == PFM_PMU_TYPE_CORE)
            for (int index = info.first_event; index != -1; index = pfm_get_event_next(index))
                visit_event(index, visit, context);
}

EXPORT const struct vendor_module perfrt_module_pfm = {open_library, find, each, close_library};
