/* The checks of `perfrt doctor`. To add one, write a function and list it in doctor.c. */
#pragma once

#include "base/text/text.h"

enum verdict {
    VERDICT_OK,
    VERDICT_LIMITED, /* works, but slower or less exactly than it could */
    VERDICT_NO,
    VERDICT_MOOT, /* an earlier check failed, so this one cannot be tried */
};

/* What a check has to say beside its verdict. */
struct diagnosis {
    char finding[1024];
    char remedy[512];
};

/* Appends to the finding and returns `verdict`, for `return diagnose(...)`. */
PRINTF(3, 4)
enum verdict diagnose(struct diagnosis *diagnosis, enum verdict verdict, const char *format, ...);
#define prescribe(diagnosis, ...)                                                                  \
    text_append((diagnosis)->remedy, sizeof(diagnosis)->remedy, __VA_ARGS__)

/* counters.c opens events. */
enum verdict check_usage(struct diagnosis *diagnosis);
enum verdict check_perf_events(struct diagnosis *diagnosis);
enum verdict check_hardware_counters(struct diagnosis *diagnosis);
enum verdict check_user_reads(struct diagnosis *diagnosis);
enum verdict check_kernel_mode(struct diagnosis *diagnosis);
enum verdict check_cpu_wide(struct diagnosis *diagnosis);
enum verdict check_locked_memory(struct diagnosis *diagnosis);

/* machine.c reads how the machine is set up. */
bool in_virtual_machine(void);
enum verdict check_watchdog(struct diagnosis *diagnosis);
enum verdict check_uncore(struct diagnosis *diagnosis);
enum verdict check_energy(struct diagnosis *diagnosis);
enum verdict check_descriptors(struct diagnosis *diagnosis);
enum verdict check_clock(struct diagnosis *diagnosis);

/* installation.c looks at perfrt itself. */
enum verdict check_groups(struct diagnosis *diagnosis);
enum verdict check_installation(struct diagnosis *diagnosis);
