/* Vendor names from the JSON files of Intel's perfmon and of the kernel's pmu-events. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/modules/event_files/files.h"
#include "base/settings/text_file.h"

static json_t *events[UNIT_COUNT]; /* arrays, by the unit that their file gives them */
static json_t *standard_events;
static bool is_x86, is_intel;
static json_t *socket_files; /* large and seldom needed, so read only when a name is not found */

static const char *text_in(const json_t *event, const char *key)
{
    return json_string_value(json_object_get(event, key));
}

static json_t *load_file(const char *path, struct problem *problem)
{
    char *const text = text_file_read(path, problem);
    if (!text) {
        problem_set(problem, "PERFRT_EVENT_PATH: cannot read %s: %s", path, problem->text);
        return NULL;
    }
    json_error_t error;
    json_t *const root = json_loads(text, 0, &error);
    free(text);
    if (!root)
        problem_set(problem, "PERFRT_EVENT_PATH: %s:%d: %s", path, error.line, error.text);
    return root;
}

static bool add_events(json_t *list, const char *path, struct problem *problem)
{
    json_t *const root = load_file(path, problem);
    if (!root)
        return false;
    json_array_extend(list, json_is_array(root) ? root : json_object_get(root, "Events"));
    json_decref(root);
    return true;
}

static bool add_file(const char *path, enum file_kind kind, enum vendor_unit unit,
                     struct problem *problem)
{
    if (unit != UNIT_SOCKET)
        return add_events(kind == FILE_STANDARD ? standard_events : events[unit], path, problem);
    json_array_append_new(socket_files, json_string_nocheck(path));
    return true;
}

static void add_socket_files(void)
{
    struct problem ignored;
    for (size_t i = 0; i < json_array_size(socket_files); i++)
        add_events(events[UNIT_SOCKET], json_string_value(json_array_get(socket_files, i)),
                   &ignored);
    json_array_clear(socket_files);
}

static void complete_from_standard(json_t *event)
{
    const char *const name = text_in(event, "ArchStdEvent");
    for (size_t i = 0; name && i < json_array_size(standard_events); i++) {
        json_t *const standard = json_array_get(standard_events, i);
        if (span_is(span_of(text_in(standard, "EventName")), name))
            json_object_update_missing(event, standard);
    }
}

static bool open_files(const char *cpu_id, const char *event_path, struct problem *problem)
{
    is_x86 = strncmp(cpu_id, "0x", 2) != 0;
    is_intel = !strncmp(cpu_id, "GenuineIntel", 12);
    standard_events = json_array();
    socket_files = json_array();
    for (uint32_t unit = 0; unit < UNIT_COUNT; unit++)
        events[unit] = json_array();
    if (!files_each(event_path, cpu_id, add_file, problem))
        return false;
    bool any = false;
    for (uint32_t unit = 0; unit < UNIT_COUNT; unit++)
        for (size_t i = 0; i < json_array_size(events[unit]); i++) {
            complete_from_standard(json_array_get(events[unit], i));
            any = true;
        }
    return any || problem_set(problem, "PERFRT_EVENT_PATH has no events for this CPU, %s", cpu_id);
}

static void close_files(void)
{
    json_decref(standard_events);
    json_decref(socket_files);
    for (uint32_t unit = 0; unit < UNIT_COUNT; unit++)
        json_decref(events[unit]);
}

/* A missing field is 0. Of a list, such as the two offcore codes, the first counts: the kernel
 * moves an event to the other if need be. */
static bool number_in(const json_t *event, const char *key, uint64_t *number)
{
    const json_t *const value = json_object_get(event, key);
    struct span list = span_of(json_string_value(value)), first;
    span_next(&list, ',', &first);
    *number = (uint64_t)json_integer_value(value);
    return !first.length || spelling_number(first, number);
}

/* The files give Intel's fixed counters the event 0, and a unit mask that numbers them. */
static uint64_t code_of_fixed_counter(uint64_t config)
{
    static const uint16_t codes[] = {0, 0xc0, 0x3c, 0x300, 0x400, 0x73, 0x19c, 0x2c2};
    const uint64_t number = config >> 8 & 0xff;
    return number < COUNT_OF(codes) ? (config & ~UINT64_C(0xffff)) | codes[number] : config;
}

/* The fields of x86's event select register. Other CPUs' files have an event code alone. */
static bool encode(const json_t *event, struct vendor_code *code)
{
    static const struct {
        const char *key;
        uint32_t shift;
    } fields[] = {{"UMask", 8},        {"EdgeDetect", 18}, {"AnyThread", 21}, {"Invert", 23},
                  {"CounterMask", 24}, {"Equal", 36},      {"UMaskExt", 40}};
    uint64_t value, msr_value;
    *code = (struct vendor_code){0};
    if (!number_in(event, "EventCode", &code->config) || !number_in(event, "MSRValue", &msr_value))
        return false;
    /* AMD's codes have twelve bits, in two places. */
    if (is_x86)
        code->config = (code->config & 0xff) | code->config >> 8 << 32;
    const bool fixed = is_x86 && code->config == 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!number_in(event, fields[i].key, &value))
            return false;
        /* The kernel's files put the extension into UMask's second byte. */
        code->config |= fields[i].shift == 8 ? (value & 0xff) << 8 | value >> 8 << 40
                                             : value << fields[i].shift;
    }
    if (fixed && is_intel)
        code->config = code_of_fixed_counter(code->config);
    code->config1 = msr_value;
    code->known = is_intel ? code->config != 0 : json_object_get(event, "EventCode") != NULL;
    return code->known;
}

static enum vendor_unit unit_of(const json_t *event, enum vendor_unit of_file)
{
    enum { LOAD_LATENCY_MSR = 0x3f6 };
    uint64_t msr;
    if (number_in(event, "MSRIndex", &msr) && msr == LOAD_LATENCY_MSR)
        return UNIT_SAMPLER;
    const char *const name = text_in(event, "Unit");
    if (!name)
        return of_file;
    for (enum vendor_unit unit = UNIT_CPU; unit <= UNIT_CPU_LOWPOWER; unit++)
        if (span_is(span_of(name), vendor_unit_name(unit)))
            return unit;
    return UNIT_SOCKET;
}

static bool find_in(enum vendor_unit of_file, const char *name, struct vendor_codes *codes)
{
    bool found = false;
    for (size_t i = 0; i < json_array_size(events[of_file]); i++) {
        const json_t *const event = json_array_get(events[of_file], i);
        if (!span_is(span_of(text_in(event, "EventName")), name))
            continue;
        const enum vendor_unit unit = unit_of(event, of_file);
        if (unit == UNIT_SOCKET)
            codes->of[unit].known = true;
        found |= codes->of[unit].known || encode(event, &codes->of[unit]);
    }
    return found;
}

static bool find(const char *name, struct vendor_codes *codes)
{
    /* libpfm4 and PAPI write EVENT:MASK for EVENT.MASK. */
    char dotted[SPELLING_SIZE] = "";
    text_append(dotted, sizeof dotted, "%s", name);
    for (char *colon = dotted; (colon = strchr(colon, ':'));)
        *colon = '.';

    bool found = false;
    for (enum vendor_unit unit = UNIT_CPU; unit <= UNIT_CPU_LOWPOWER; unit++)
        found |= find_in(unit, name, codes) || (strchr(name, ':') && find_in(unit, dotted, codes));
    if (found)
        return true;
    add_socket_files();
    return find_in(UNIT_SOCKET, dotted, codes);
}

static void each(vendor_visitor *visit, void *context)
{
    add_socket_files();
    for (uint32_t unit = 0; unit < UNIT_COUNT; unit++)
        for (size_t i = 0; i < json_array_size(events[unit]); i++) {
            const json_t *const event = json_array_get(events[unit], i);
            const char *const name = text_in(event, "EventName");
            const char *description = text_in(event, "BriefDescription");
            if (!description)
                description = text_in(event, "PublicDescription");
            if (name)
                visit(name, description ? description : "", context);
        }
}

EXPORT const struct vendor_module perfrt_module_event_files = {open_files, find, each, close_files};
