/* What the parts of `perfrt freq` share. */
#pragma once

#include "base/system/cpuset.h"
#include "base/text/text.h"
#include "tools/lib/quantity.h"

/* ---- policy.c */

/* For sysroot_path(), with a CPU. */
#define POLICY_DIRECTORY "/sys/devices/system/cpu/cpu%u/cpufreq"

/* Frequencies are kHz. 0 or an empty text is unknown, or in a change "leave it". */
struct freq_settings {
    char governor[32];
    uint64_t min, max;
    uint64_t speed; /* of the userspace governor */
};

struct freq_policy {
    uint32_t cpu; /* through whose directory it is reached */
    struct cpuset cpus;
    char driver[32];
    char governors[256], steps[1024]; /* those on offer, separated by blanks */
    uint64_t lowest, highest, base, current;
    struct freq_settings settings;
};

struct freq_policies {
    struct freq_policy *each;
    uint32_t count;
    struct cpuset covered;
};

/* Those that govern any of `cpus`. */
void freq_read_policies(const struct cpuset *cpus, struct freq_policies *policies);

void freq_read_settings(uint32_t cpu, struct freq_settings *settings);

/* Tries every part of the change; the problem is the first. */
bool freq_write_settings(uint32_t cpu, const struct freq_settings *change, struct problem *problem);

/* Such as "2.4 GHz"; "-" for 0. */
struct quantity freq_text(uint64_t khz);

/* ---- request.c */

struct frequency {
    enum { FREQUENCY_UNSET, FREQUENCY_KHZ, FREQUENCY_MIN, FREQUENCY_MAX, FREQUENCY_BASE } kind;
    uint64_t khz;
};

struct freq_request {
    const char *governor; /* may be null */
    struct frequency min, max;
};

bool frequency_parse(const char *option, const char *text, struct frequency *frequency,
                     struct problem *problem);

/* Refuses what the policy does not offer. `undo` takes back exactly what `change` does. */
bool freq_plan(const struct freq_request *request, const struct freq_policy *policy,
               struct freq_settings *change, struct freq_settings *undo, struct problem *problem);

/* ---- change_and_restore.c */

/* Touches no CPU outside `cpus`. Ends as the command did, or with 125. */
int freq_run_changed(const struct freq_request *request, const struct cpuset *cpus,
                     struct freq_policies *policies, char *const command[]);

/* ---- print.c */

void freq_print_table(const struct freq_policies *policies);
void freq_print_json(const struct freq_policies *policies);
