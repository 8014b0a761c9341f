/* `perfrt doctor`: says what can be measured here, why not the rest, and what to do about it. */
#include "tools/perfrt/doctor/doctor.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings/settings.h"
#include "tools/lib/options.h"

static const struct check {
    const char *name;
    enum verdict (*run)(void);
} checks[] = {
    {"Thread usage", check_usage},
    {"Perf events", check_perf_events},
    {"Hardware counters", check_hardware_counters},
    {"User-space reads", check_user_reads},
    {"NMI watchdog", check_watchdog},
    {"Kernel-mode counts", check_kernel_mode},
    {"CPU-wide counts", check_cpu_wide},
    {"Uncore", check_uncore},
    {"Energy", check_energy},
    {"Descriptors", check_descriptors},
    {"Locked memory", check_locked_memory},
    {"Clock", check_clock},
    {"CPU groups", check_groups},
    {"Installation", check_installation},
};

static const char *const verdict_words[] = {
    [VERDICT_OK] = "ok", [VERDICT_LIMITED] = "limited", [VERDICT_NO] = "no", [VERDICT_MOOT] = "-"};

enum { NAME_WIDTH = 20, VERDICT_WIDTH = 9 };

struct diagnosis diagnosis;

enum verdict diagnose(enum verdict verdict, const char *format, ...)
{
    const size_t used = strlen(diagnosis.finding);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(diagnosis.finding + used, sizeof diagnosis.finding - used, format, arguments);
    va_end(arguments);
    return verdict;
}

static void run_check(const struct check *check)
{
    diagnosis = (struct diagnosis){0};
    const enum verdict verdict = check->run();
    print("%-*s%-*s%s\n", NAME_WIDTH, check->name, VERDICT_WIDTH, verdict_words[verdict],
          diagnosis.finding);
    if (diagnosis.remedy[0])
        print("%*s%-*s%s\n", NAME_WIDTH, "", VERDICT_WIDTH, "remedy:", diagnosis.remedy);
    /* A seccomp filter may kill the process in the next check. */
    fflush(stdout);
}

static int run(char **operands)
{
    (void)operands;
    settings_warn_of_faults();
    if (setting(SETTING_SYSROOT))
        print("The machine's description comes from %s; events are still tried on this one.\n\n",
              setting(SETTING_SYSROOT));
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        run_check(&checks[i]);
    return EXIT_SUCCESS;
}

const struct command doctor_command = {
    .name = "perfrt doctor",
    .usage = "[OPTION...]\n\n"
             "Tries what perfrt needs, and says what can be measured here, why not the rest, and\n"
             "what to do about it. It changes nothing. Run it as the user, and in the job or\n"
             "container, that will run the program.\n",
    .run = run,
    .if_too_many = "`perfrt doctor` takes no arguments",
};
