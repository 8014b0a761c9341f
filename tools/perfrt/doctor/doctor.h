/* The checks of `perfrt doctor`. To add one, write a function and list it in doctor.c. */
#pragma once

#include "base/text/text.h"

enum verdict {
    VERDICT_OK,
    VERDICT_LIMITED, /* works, but slower or less exactly than it could */
    VERDICT_NO,
    VERDICT_MOOT, /* an earlier check failed, so this one cannot be tried */
};

/* What the running check has to say beside its verdict. */
extern struct diagnosis {
    char finding[1024];
    char remedy[512];
} diagnosis;

/* Appends to the finding and returns `verdict`, for `return diagnose(...)`. */
PRINTF(2, 3) enum verdict diagnose(enum verdict verdict, const char *format, ...);
#define prescribe(...) text_append(diagnosis.remedy, sizeof diagnosis.remedy, __VA_ARGS__)

/* counters.c opens events. */
enum verdict check_usage(void);
enum verdict check_perf_events(void);
enum verdict check_hardware_counters(void);
enum verdict check_user_reads(void);
enum verdict check_kernel_mode(void);
enum verdict check_cpu_wide(void);
enum verdict check_locked_memory(void);

/* machine.c reads how the machine is set up. */
bool in_virtual_machine(void);
enum verdict check_watchdog(void);
enum verdict check_uncore(void);
enum verdict check_energy(void);
enum verdict check_descriptors(void);
enum verdict check_clock(void);

/* installation.c looks at perfrt itself. */
enum verdict check_groups(void);
enum verdict check_installation(void);
