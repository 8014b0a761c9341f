/* The checks that open events, the way the runtime does. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backends/counters/perf.h"
#include "backends/counters/pmc.h"
#include "base/machine/machine.h"
#include "base/settings/log.h"
#include "base/system/clock.h"
#include "base/system/file.h"
#include "tools/lib/perf_set.h"
#include "tools/perfrt/doctor/doctor.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

enum { MOST_COUNTERS = 32, PAGES_PER_CPU = 16, TRIAL_NS = 2000000 };

struct trial {
    struct event event; /* holds the reason and remedy after an error */
    int error;
    bool ran, counted, readable;
};

/* Counts a moment's work with a group of `size` copies of the event. */
static int try_on_pmu(struct trial *trial, uint32_t pmu, uint32_t size)
{
    int fds[MOST_COUNTERS], error = 0;
    uint32_t opened = 0;
    while (opened < size && !error) {
        const int fd = perf_open(&trial->event, pmu, opened ? fds[0] : -1);
        if (fd < 0)
            error = fd;
        else
            fds[opened++] = fd;
    }
    if (opened == size) {
        perf_page *page = perf_map(fds[0]);
        uint64_t words[GROUP_VALUES + MOST_COUNTERS] = {0};
        error = perf_enable(fds[0]);
        const uint64_t end = clock_ns(CLOCK_MONOTONIC) + TRIAL_NS;
        for (uint32_t i = 0; i < TRIAL_NS && clock_ns(CLOCK_MONOTONIC) < end; i++)
            continue;
        trial->readable |= page && page->cap_user_rdpmc && page->index;
        if (read(fds[0], words, sizeof words) < 0)
            error = -errno;
        trial->ran |= words[GROUP_RUNNING_NS] > 0;
        trial->counted |= words[GROUP_VALUES] > 0;
        perf_unmap(page);
    }
    while (opened)
        file_close(fds[--opened]);
    return error;
}

static struct trial try_event(const struct event *event, uint32_t size)
{
    struct trial trial = {.event = *event};
    for (uint32_t pmu = 0; pmu < event->code_count && !trial.error; pmu++)
        trial.error = try_on_pmu(&trial, pmu, size);
    if (trial.error)
        perf_explain(&trial.event, trial.error);
    return trial;
}

static struct trial try_named(const char *name, uint32_t size)
{
    static struct event_list list;
    list.count = 0;
    events_parse(&list, name, &(struct problem){0});
    return list.events->source == SOURCE_NONE
               ? (struct trial){.event = *list.events, .error = -ENOENT}
               : try_event(list.events, size);
}

static bool lacks_perf_events(void)
{
    const bool lacks = try_event(&least_event, 1).error;
    if (lacks)
        diagnose(VERDICT_MOOT, "needs perf events");
    return lacks;
}

static enum verdict refused(const struct trial *trial)
{
    prescribe("%s", trial->event.remedy);
    return diagnose(VERDICT_NO, "%s", trial->event.reason);
}

enum verdict check_usage(void)
{
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) == 0 && clock_ns(CLOCK_THREAD_CPUTIME_ID))
        return diagnose(VERDICT_OK, "CPU time, context switches and page faults");
    prescribe("allow getrusage and clock_gettime in the sandbox");
    return diagnose(VERDICT_NO, "the kernel does not tell a thread's CPU time or usage");
}

enum verdict check_perf_events(void)
{
    char text[16];
    const bool has_level =
        file_read_text("/proc/sys/kernel/perf_event_paranoid", text, sizeof text) > 0;
    const long level = has_level ? strtol(text, NULL, 10) : 0;
    const bool filtered = prctl(PR_GET_SECCOMP) != 0;
    const struct trial trial = try_event(&least_event, 1);

    if (!trial.error && has_level)
        return diagnose(VERDICT_OK, "kernel.perf_event_paranoid is %ld%s", level,
                        level > 2 ? ", but this process is exempt" : "");
    if (!trial.error)
        return diagnose(VERDICT_OK, "perf_event_open works");
    if (trial.error == -ENOSYS && !has_level && !filtered) {
        prescribe("use a kernel that was built with CONFIG_PERF_EVENTS");
        return diagnose(VERDICT_NO, "this kernel has no perf_event_open");
    }

    refused(&trial);
    if (trial.error == -EMFILE || trial.error == -ENFILE)
        return VERDICT_NO;
    if (trial.error == -EACCES && level > 2) {
        prescribe("; or run with CAP_SYS_ADMIN (at Debian's level 3, CAP_PERFMON is "
                  "not enough)");
    } else if (filtered) {
        prescribe("; for systemd: SystemCallFilter=perf_event_open");
        diagnose(VERDICT_NO, "; this process has one");
        if (level > 2)
            prescribe("; then as root: sysctl kernel.perf_event_paranoid=2");
    } else {
        diagnosis = (struct diagnosis){0};
        prescribe("look for a denial by SELinux or another security module in the "
                  "audit log");
        diagnose(VERDICT_NO, "perf_event_open fails (%s), with no seccomp filter",
                 error_text(trial.error));
    }
    return VERDICT_NO;
}

/* Intel has a counter of its own for instructions; Arm's cores have none. */
static uint32_t count_free_counters(void)
{
#if defined(__x86_64__)
    const char *const event = "branch-misses";
#else
    const char *const event = "instructions";
#endif
    uint32_t count = 0;
    while (count < MOST_COUNTERS && try_named(event, count + 1).ran)
        count++;
    return count;
}

enum verdict check_hardware_counters(void)
{
    if (lacks_perf_events())
        return VERDICT_MOOT;
    const struct trial trial = try_named("cycles", 1);
    if (trial.error) {
        if (trial.error != -ENOENT || !in_virtual_machine())
            return refused(&trial);
        prescribe("turn on the virtual PMU (QEMU: -cpu host,pmu=on; VMware: "
                  "vpmc.enable=TRUE); in a cloud, choose an instance type that has one");
        return diagnose(VERDICT_NO, "this virtual machine has no PMU");
    }
    if (!trial.ran) {
        prescribe("stop the system-wide profiler or monitoring agent that holds them");
        return diagnose(VERDICT_NO, "an event opens, but never gets a counter");
    }
    if (!trial.counted) {
        prescribe("in a virtual machine, have the host pass the PMU through");
        return diagnose(VERDICT_NO, "the cycle counter runs, but stays at 0");
    }
    diagnose(VERDICT_OK, "cycles were counted");
    const uint32_t counters = count_free_counters();
    if (counters)
        diagnose(VERDICT_OK, "; %u general events fit at once, and more take turns", counters);
    return VERDICT_OK;
}

static bool find_read_switch_off(void)
{
    static const char *const pmus[] = {"cpu", "cpu_core", "cpu_atom"};
    char value[16];
    for (size_t i = 0; i < COUNT_OF(pmus); i++)
        if (sysroot_read(value, sizeof value, PMU_DIRECTORY "/%s/rdpmc", pmus[i]) &&
            !strcmp(value, "0")) {
            prescribe("as root: echo 1 >" PMU_DIRECTORY "/%s/rdpmc", pmus[i]);
            return true;
        }
    if (!sysroot_read(value, sizeof value, "/proc/sys/kernel/perf_user_access") ||
        strcmp(value, "0") != 0)
        return false;
    prescribe("as root: sysctl kernel.perf_user_access=1");
    return true;
}

enum verdict check_user_reads(void)
{
    if (find_read_switch_off())
        return diagnose(VERDICT_NO,
                        "switched off, so each marker reads the counters by a system call");
    const struct trial trial = try_named("cycles", 1);
    if (!trial.counted)
        return diagnose(VERDICT_MOOT, "needs hardware counters");
    pmc_configure();
    if (trial.readable && !pmc_sequence(&(uint64_t){0})) {
        prescribe("use glibc 2.35 or later, and leave its rseq on");
        return diagnose(VERDICT_NO,
                        "unsafe here without restartable sequences, so each marker reads the "
                        "counters by a system call");
    }
    if (trial.readable)
        return diagnose(VERDICT_OK, "markers read the counters without a system call");
    prescribe("see Locked memory below; on arm64, use Linux 5.17 or later");
    return diagnose(VERDICT_NO, "not offered, so each marker reads the counters by a system call");
}

enum verdict check_kernel_mode(void)
{
    if (lacks_perf_events())
        return VERDICT_MOOT;
    const struct trial trial = try_named("cpu-migrations", 1);
    if (!trial.error)
        return diagnose(VERDICT_OK, "events with :k, and cpu-migrations");
    diagnose(VERDICT_NO, "no event with :k, and no cpu-migrations: ");
    return refused(&trial);
}

enum verdict check_cpu_wide(void)
{
    if (lacks_perf_events())
        return VERDICT_MOOT;
    const int error =
        perf_try(&least_event, 0, -1, (struct perf_target){.tid = -1, .cpu = sched_getcpu()});
    if (!error)
        return diagnose(VERDICT_OK, "allowed, as uncore and energy events need");
    prescribe("as root: sysctl kernel.perf_event_paranoid=0; or run with CAP_PERFMON");
    return diagnose(VERDICT_NO, "refused (%s), and with them uncore and energy events",
                    error_text(error));
}

/* The allowance is shared by all of a user's processes, so only trying tells what is left. */
enum verdict check_locked_memory(void)
{
    if (lacks_perf_events())
        return VERDICT_MOOT;
    const size_t wanted = PAGES_PER_CPU * (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    perf_page **pages = calloc(wanted, sizeof(perf_page *));
    size_t mapped = 0;
    while (pages && mapped < wanted && (pages[mapped] = perf_map_switch_watch(0)))
        mapped++;
    for (size_t i = 0; i < mapped; i++)
        perf_unmap(pages[i]);
    free((void *)pages);

    if (mapped == wanted)
        return diagnose(VERDICT_OK, "room for at least %zu counter pages, %d a CPU", wanted,
                        PAGES_PER_CPU);
    prescribe("raise ulimit -l; or as root: sysctl kernel.perf_event_mlock_kb=4096");
    return diagnose(VERDICT_LIMITED,
                    "only %zu of %zu counter pages could be mapped; a thread without its pages "
                    "makes system calls in each marker",
                    mapped, wanted);
}
