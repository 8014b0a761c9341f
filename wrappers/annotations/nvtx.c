/* Each library has its own copy of NVTX 3, which hands its table of functions to the module. */
#include <wchar.h>

#include "base/loading/file_symbols.h"
#include "base/loading/module.h"
#include "base/settings/log.h"
#include "base/system/memory.h"
#include "markers/life_cycle.h"
#include "markers/names.h"
#include "wrappers/annotations/annotation.h"
#include "wrappers/annotations/python.h"
#include "wrappers/annotations/tools.h"
#include "wrappers/modules/nvtx.h"

enum message_type { MESSAGE_TEXT = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };

/* nvtxEventAttributes_t */
struct attributes {
    uint16_t version, size;
    uint32_t category, color_type, color, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

/* The handle of a domain or a registered string is its name. This one is for those past the limit.
 */
static const struct name refused;

static const char *module_path;

static struct span text_of(const struct name *name)
{
    return name ? (struct span){name->text, name->length} : span_of(NULL);
}

static size_t put_utf8(char *to, uint32_t code)
{
    if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        code = 0xfffd;
    const size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i; i--, code >>= 6)
        to[i] = (char)(0x80 | (code & 0x3f));
    to[0] = (char)(length == 1 ? code : (0xf00 >> length) | code);
    return length;
}

static perfrt_region_t region_of_wide(enum record_region_kind kind, struct span domain,
                                      const wchar_t *wide)
{
    KEEP_ERRNO;
    char small[512];
    size_t count = 0, length = 0;
    while (wide && wide[count])
        count++;
    if (!process_ready())
        return 0;
    char *text = 4 * count <= sizeof small ? small : memory_take(4 * count);
    if (!text)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        length += put_utf8(text + length, (uint32_t)wide[i]);
    const perfrt_region_t region = annotation_region(kind, domain, (struct span){text, length});
    if (text != small)
        memory_give(text, 4 * count);
    return region;
}

static perfrt_region_t region_of(enum record_region_kind kind, const struct name *domain,
                                 enum message_type type, const void *message)
{
    if (domain == &refused || (type == MESSAGE_REGISTERED && message == &refused))
        return -ENOSPC;
    if (type == MESSAGE_WIDE)
        return region_of_wide(kind, text_of(domain), message);
    return annotation_region(kind, text_of(domain),
                             type == MESSAGE_REGISTERED
                                 ? text_of(message)
                                 : span_of(type == MESSAGE_TEXT ? message : NULL));
}

static perfrt_region_t region_of_event(enum record_region_kind kind, const struct name *domain,
                                       const struct attributes *event)
{
    return event && event->size >= sizeof *event
               ? region_of(kind, domain, (enum message_type)event->message_type, event->message)
               : region_of(kind, domain, MESSAGE_TEXT, NULL);
}

static const struct name *handle_of(enum message_type type, const void *message)
{
    const struct name *name = names_get(region_of(RECORD_KIND_NVTX, NULL, type, message));
    return name ? name : &refused;
}

static const struct name *create_domain(const char *name)
{
    return handle_of(MESSAGE_TEXT, name);
}

static const struct name *create_domain_wide(const wchar_t *name)
{
    return handle_of(MESSAGE_WIDE, name);
}

static const struct name *register_string(const struct name *domain, const char *text)
{
    (void)domain;
    return handle_of(MESSAGE_TEXT, text);
}

static const struct name *register_wide(const struct name *domain, const wchar_t *text)
{
    (void)domain;
    return handle_of(MESSAGE_WIDE, text);
}

static int push(const struct name *domain, perfrt_region_t region)
{
    return annotation_push(domain, region, unlikely(python_is_here) ? python_before_push() : 0);
}

static int pop_in_domain(const struct name *domain)
{
    struct annotation *own = unlikely(python_is_here) ? python_before_pop(domain) : NULL;
    return own ? annotation_end(own) : annotation_pop(domain);
}

static int push_in_domain(const struct name *domain, const struct attributes *event)
{
    return push(domain, region_of_event(RECORD_KIND_NVTX, domain, event));
}

static int push_event(const struct attributes *event)
{
    return push_in_domain(NULL, event);
}

static int push_text(const char *text)
{
    return push(NULL, region_of(RECORD_KIND_NVTX, NULL, MESSAGE_TEXT, text));
}

static int push_wide(const wchar_t *text)
{
    return push(NULL, region_of(RECORD_KIND_NVTX, NULL, MESSAGE_WIDE, text));
}

static int pop(void)
{
    return pop_in_domain(NULL);
}

static uint64_t start(perfrt_region_t region)
{
    const uint32_t id = range_create(region);
    range_start(id);
    return id;
}

static uint64_t start_in_domain(const struct name *domain, const struct attributes *event)
{
    return start(region_of_event(RECORD_KIND_NVTX_RANGE, domain, event));
}

static uint64_t start_event(const struct attributes *event)
{
    return start_in_domain(NULL, event);
}

static uint64_t start_text(const char *text)
{
    return start(region_of(RECORD_KIND_NVTX_RANGE, NULL, MESSAGE_TEXT, text));
}

static uint64_t start_wide(const wchar_t *text)
{
    return start(region_of(RECORD_KIND_NVTX_RANGE, NULL, MESSAGE_WIDE, text));
}

static void end(uint64_t id)
{
    if (id > UINT32_MAX)
        return;
    range_stop((uint32_t)id);
    range_destroy((uint32_t)id);
}

static void end_in_domain(const struct name *domain, uint64_t id)
{
    (void)domain;
    end(id);
}

/* NvtxExportTableCallbacks */
struct exports {
    size_t size;
    int (*get_table)(int module, void ****slots, unsigned *count);
};

/* NVTX makes the functions that stay unfilled do nothing. */
static int fill_tables(nvtx_exports_getter *get_exports)
{
    enum { EXPORTS_CALLBACKS = 1, CORE = 1, DOMAINS = 5 };
    static const struct {
        uint8_t module, slot;
        void *function;
    } functions[] = {
        {CORE, 4, start_event},         {CORE, 5, start_text},
        {CORE, 6, start_wide},          {CORE, 7, end},
        {CORE, 8, push_event},          {CORE, 9, push_text},
        {CORE, 10, push_wide},          {CORE, 11, pop},
        {DOMAINS, 2, start_in_domain},  {DOMAINS, 3, end_in_domain},
        {DOMAINS, 4, push_in_domain},   {DOMAINS, 5, pop_in_domain},
        {DOMAINS, 10, register_string}, {DOMAINS, 11, register_wide},
        {DOMAINS, 12, create_domain},   {DOMAINS, 13, create_domain_wide},
    };
    const struct exports *exports = get_exports(EXPORTS_CALLBACKS);
    if (!exports || exports->size < sizeof *exports)
        return 0;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void ***slots = NULL;
        unsigned count = 0;
        if (exports->get_table(functions[i].module, &slots, &count) && functions[i].slot < count &&
            slots[functions[i].slot])
            *slots[functions[i].slot] = functions[i].function;
    }
    return 1;
}

bool nvtx_start(void)
{
    struct module module;
    struct problem problem;
    if (!module_open(&module, "nvtx", &problem)) {
        log_warn("NVTX's ranges are not measured: %s", problem.text);
        return false;
    }
    ((struct nvtx_module *)module.entry)->fill_tables = fill_tables;
    module_path = objects_path_of(module.entry);
    return true;
}

/* NVTX would prefer a library to it. */
static bool has_linked_tool(const void *asker)
{
    struct file_symbol tool = {.name = "InitializeInjectionNvtx2_fnptr"};
    tool.address = symbols_find_within(tool.name, asker);
    if (!tool.address)
        file_symbols_find(asker, &tool, 1);
    return tool.address && *(void **)tool.address;
}

const char *nvtx_library_for(const void *asker, const char *users)
{
    if (!(users && *users) && !has_linked_tool(asker)) {
        python_find();
        return module_path;
    }
    const bool was_muted = log_mute(true);
    log_mute(was_muted || process.header->rank > 0);
    log_warn_once("NVTX's ranges are not measured while NVTX has another tool, as in "
                  "NVTX_INJECTION64_PATH; run without that, or without --regions nvtx");
    log_mute(was_muted);
    return users;
}
