/* The PERFRT_* variables: the runtime's whole configuration. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text/text.h"

enum setting {
    SETTING_PIN,
    SETTING_SKIP,
    SETTING_PIN_MAIN,
    SETTING_MEM,
    SETTING_GPUS,
    SETTING_GROUP,
    SETTING_EVENTS,
    SETTING_GROUP_PATH,
    SETTING_EVENT_PATH,
    SETTING_REGIONS,
    SETTING_WRAP,
    SETTING_STACKS,
    SETTING_TIMELINE,
    SETTING_PROFILE,
    SETTING_OUT,
    SETTING_SPOOL,
    SETTING_RUN,
    SETTING_TAGS,
    SETTING_LOG,
    SETTING_DISABLE,
    SETTING_SYSROOT,
    SETTING_RUN_ID,          /* set by `perfrt run`: tells apart runs that have the same name */
    SETTING_LINEAGE,         /* set by a run's first process for its descendants */
    SETTING_RESOLVED,        /* the CPU list, as an ancestor has worked it out */
    SETTING_RESOLVED_EVENTS, /* likewise the codes of vendor event names */
    SETTING_RESOLVED_GPUS,   /* the rank whose share the vendor's variable holds */
    SETTING_SANDBOX,         /* the seccomp filters that an ancestor has installed */
    SETTING_LAUNCHER,        /* set by a launcher for the programs that it runs for itself */
    SETTING_HANDOVER,        /* where the account of the program before an exec has ended */
    SETTING_OBSERVER,        /* set by `perfrt run`: where the observer listens */
    SETTING_SERIES,          /* set by `perfrt run --repeat`: a RECORD_TEXT_SERIES */
    SETTING_COUNT,
    SETTING_FIRST_INTERNAL = SETTING_RUN_ID,
};

/* Takes a private, trimmed copy of the settings, since programs overwrite their environment. Paths
 * get their ~ replaced, and the others become plain text.
 * Reads none in secure-execution mode. Call it again after changing the environment. */
void settings_load(void);

/* Puts the settings that had a ~ into the environment as they are here, since a descendant, a
 * container or another host may have another home. */
void settings_pass_on(void);

/* Null, or why a ~ had no meaning. That setting counts as unset. */
const char *settings_fault(void);

/* Null if the variable is unset or blank. */
const char *setting(enum setting which);

/* Such as "PERFRT_PIN". */
const char *setting_name(enum setting which);

/* For a setting that takes one of `words`, a list that ends with a null. Leaves `choice` alone if
 * the variable is unset or, returning false, holds something else. */
bool setting_choice(enum setting which, const char *const words[], uint32_t *choice,
                    struct problem *problem);

/* The same for 1, yes, true or on, and their opposites. */
bool setting_flag(enum setting which, bool *flag, struct problem *problem);

/* Warns of that fault, and of each PERFRT_* variable that is no setting, with the nearest name. */
void settings_warn_of_faults(void);

/* Of places to read from that are missing or empty. Within a run, whoever began it has warned. */
void settings_warn_of_paths(void);

/* Which automatic regions PERFRT_REGIONS asks for. */
struct region_choice {
    bool openmp, mpi, io, kokkos, nvtx;
    bool is_default;
};

/* After a fault, `choice` holds what the rest of the list asks for. */
bool region_choice_read(const char *list, struct region_choice *choice, struct problem *problem);

/* The least CPU time between two of a thread's samples; 0 if PERFRT_PROFILE is off, unset or bad.
 */
bool profile_choice_read(uint64_t *period_ns, struct problem *problem);
