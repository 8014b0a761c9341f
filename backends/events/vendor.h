/* The names that CPU vendors give to events. They come from an ancestor process, the table of
 * LIKWID's names, the JSON files under PERFRT_EVENT_PATH or libpfm4, in that order; the last three
 * are modules, loaded at need. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/events/spelling.h"

enum vendor_unit {
    UNIT_CPU, /* of a machine with one kind of core */
    UNIT_CPU_CORE,
    UNIT_CPU_ATOM,
    UNIT_CPU_LOWPOWER,
    UNIT_SOCKET,
    UNIT_SAMPLER, /* a core event that counts only while it is sampled */
    UNIT_COUNT,
};

/* A name has at most one code for each unit. */
struct vendor_codes {
    struct vendor_code {
        bool known;
        enum event_modes modes;
        uint64_t config, config1;
    } of[UNIT_COUNT];
};

/* The texts last only for the call. A name may come once for each unit. */
typedef void vendor_visitor(const char *name, const char *description, void *context);

/* What a module exports. open() fails if the module has no names for this CPU. */
struct vendor_module {
    bool (*open)(const char *cpu_id, const char *event_path, struct problem *problem);
    bool (*find)(const char *name, struct vendor_codes *codes);
    void (*each)(vendor_visitor *visit, void *context);
    void (*close)(void);
};

enum vendor_source { VENDOR_FILES, VENDOR_LIBPFM, VENDOR_LIKWID, VENDOR_SOURCES };

/* Its PMU's name in sysfs; null for the last two units. */
static inline const char *vendor_unit_name(enum vendor_unit unit)
{
    static const char *const names[UNIT_COUNT] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower"};
    return names[unit];
}

/* Also finds a name in LIKWID's spelling, if that can mean only one event. */
bool vendor_find(struct span name, struct vendor_codes *codes);

/* Asks the modules of the vendors' own names alone, for this very name. Start with zeroed `codes`.
 */
bool vendor_find_exactly(const char *name, struct vendor_codes *codes);

void vendor_each(enum vendor_source source, vendor_visitor *visit, void *context);

/* Why a source that was asked has no names, or null. Valid until vendor_unload(). */
const char *vendor_trouble(enum vendor_source source);

/* From now on, the modules run in another process. Loading a library takes the allocator's and the
 * loader's locks, which a signal handler's caller may hold, and clears dlerror(). */
void vendor_keep_modules_outside(void);

/* The module, loaded here. Null if it has no names, or stays outside. */
const struct vendor_module *vendor_load(enum vendor_source source);

/* A library that stayed loaded would stand in for the application's own copy. */
void vendor_unload(void);

/* ---- vendor_outside.c: the modules, run by another process for each
 * question:
 *
 *     perfrt --vendor-names SOURCE open | each | find NAME
 *
 * It prints a struct vendor_answer; after `each`, also names and descriptions, all terminated. */

#define VENDOR_COMMAND "--vendor-names"

struct vendor_answer {
    uint32_t size; /* of this struct, since the two may come from different builds */
    bool found;
    struct vendor_codes codes;
    struct problem trouble;
};

bool vendor_outside_open(enum vendor_source source, struct problem *problem);
bool vendor_outside_find(enum vendor_source source, const char *name, struct vendor_codes *codes);
void vendor_outside_each(enum vendor_source source, vendor_visitor *visit, void *context);
void vendor_outside_close(enum vendor_source source);

/* ---- likwid.c: LIKWID has its own names for the fixed counters, and else the vendors' with _
 * for . and : */

/* What perf calls the event of a fixed counter; null for any other name. */
const char *likwid_fixed_event(struct span name);

/* Whether the name has the form of LIKWID's, so that its table is worth loading. */
bool likwid_may_name(struct span name);

/* The vendor's names that LIKWID would spell like a given one. */
struct likwid_match {
    char name[SPELLING_SIZE];  /* empty if there is none */
    char rival[SPELLING_SIZE]; /* another one with another code, or empty */
};

/* Goes through every name of the first source that has a match, so ask for the exact name first. */
void likwid_match_name(struct span spelled, struct likwid_match *match);

/* What the module likwid_names exports. */
struct likwid_module {
    struct vendor_module cores;
    void (*each_of_sockets)(vendor_visitor *visit, void *context); /* needs no open() */
};
