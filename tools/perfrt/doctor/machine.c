/* The checks that read how the machine is set up. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backends/events/pmu.h"
#include "backends/sockets/reader.h"
#include "base/machine/machine.h"
#include "base/system/clock.h"
#include "tools/perfrt/doctor/doctor.h"

bool in_virtual_machine(void)
{
    static char text[16384];
    sysroot_read(text, sizeof text, "/proc/cpuinfo");
    if (strstr(text, " hypervisor"))
        return true;
    /* Only x86 has that flag. */
    sysroot_read(text, sizeof text, "/sys/class/dmi/id/sys_vendor");
    return !strcmp(text, "QEMU");
}

enum verdict check_watchdog(void)
{
    char value[16];
    if (!sysroot_read(value, sizeof value, "/proc/sys/kernel/nmi_watchdog") || !strcmp(value, "0"))
        return diagnose(VERDICT_OK, "takes no counter");
    prescribe("as root: sysctl kernel.nmi_watchdog=0");
    return diagnose(VERDICT_LIMITED,
                    "holds a counter, so groups that need all of them give estimates");
}

/* The PMUs that see memory traffic. */
static const struct uncore_driver {
    const char *cpu_pattern, *pmu_pattern, *module;
} uncore_drivers[] = {
    {"GenuineIntel-*", "uncore_imc*", "intel-uncore"}, {"AuthenticAMD-*", "amd_df", "amd-uncore"},
    {"AuthenticAMD-*", "amd_umc_*", "amd-uncore"},     {"0x*", "arm_cmn_*", "arm-cmn"},
    {"0x*", "nvidia_scf_pmu_*", "nvidia_cspmu"},
};

static void count_uncore_pmu(const char *name, void *context)
{
    uint32_t *counts = context;
    for (size_t i = 0; i < COUNT_OF(uncore_drivers); i++)
        counts[i] += fnmatch(uncore_drivers[i].pmu_pattern, name, 0) == 0;
}

enum verdict check_uncore(void)
{
    uint32_t counts[COUNT_OF(uncore_drivers)] = {0};
    char id[CPU_ID_SIZE];
    pmu_each(count_uncore_pmu, counts);
    for (size_t i = 0; i < COUNT_OF(uncore_drivers); i++)
        if (counts[i])
            diagnose(VERDICT_OK, "%s%u %s",
                     diagnosis.finding[0] ? ", " : "memory PMUs: ", counts[i],
                     uncore_drivers[i].pmu_pattern);
    if (diagnosis.finding[0])
        return VERDICT_OK;

    if (in_virtual_machine()) {
        prescribe("measure memory traffic on the host, or on a bare-metal instance");
        return diagnose(VERDICT_NO, "a virtual machine has no memory PMU");
    }
    const bool identified = cpu_id_read(id);
    const char *module = NULL;
    for (size_t i = 0; identified && !module && i < COUNT_OF(uncore_drivers); i++)
        if (fnmatch(uncore_drivers[i].cpu_pattern, id, 0) == 0)
            module = uncore_drivers[i].module;
    if (module)
        prescribe("as root: modprobe %s; if that adds none, use a newer kernel", module);
    else
        prescribe("load the vendor's uncore driver, if there is one");
    return diagnose(VERDICT_NO, "the kernel shows no memory PMU");
}

enum verdict check_descriptors(void)
{
    /* The runtime takes a quarter of the limit at most, and a thread needs one for each group. */
    const uint64_t share = 4, groups_per_cpu = 4;
    const uint64_t needed = share * groups_per_cpu * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    diagnose(VERDICT_OK, "a limit of %llu leaves a process %llu groups of counters",
             (unsigned long long)limit.rlim_cur, (unsigned long long)(limit.rlim_cur / share));
    if (limit.rlim_cur >= needed)
        return VERDICT_OK;
    if (limit.rlim_max < needed)
        prescribe("as root, raise nofile in /etc/security/limits.conf; then ");
    prescribe("ulimit -n %llu", (unsigned long long)needed);
    return diagnose(VERDICT_LIMITED, "; each thread needs one or more");
}

enum verdict check_clock(void)
{
    char source[64];
    if (!sysroot_read(source, sizeof source,
                      "/sys/devices/system/clocksource/clocksource0/current_clocksource"))
        snprintf(source, sizeof source, "unknown");
    ticks_start();
    diagnose(VERDICT_OK, "markers %s; the kernel's clock source is %s",
             ticks_come_from_cpu ? "read the CPU's own timer" : "call clock_gettime", source);

    const bool slow =
        !strcmp(source, "hpet") || !strcmp(source, "acpi_pm") || strstr(source, "jiffies");
    if (!slow)
        return VERDICT_OK;
    prescribe("see with `dmesg | grep -i tsc` why the kernel does not use the TSC; if "
              "it is sound, boot with clocksource=tsc tsc=reliable");
    return diagnose(VERDICT_LIMITED, ", which is slow or coarse");
}

enum verdict check_energy(void)
{
    static struct event_list list;
    struct problem problem;
    events_parse(&list, "energy-pkg", &problem);
    struct socket_reader *reader = socket_reader_open(&list, ALL_SOCKETS, READER_IN_OWN_PROCESS);
    if (!reader)
        return diagnose(VERDICT_MOOT, "there is no memory to try it");
    const uint32_t sockets = sockets_count();
    const bool wraps = socket_reader_needs_polling(reader);
    struct socket_reading value = {0};
    uint32_t socket = 0;
    while (socket < sockets && !(value = socket_reading(reader, 0, socket)).reason)
        socket++;
    socket_reader_close(reader);
    if (value.reason) {
        prescribe("%s", in_virtual_machine()
                            ? "measure energy on the host, or on a bare-metal instance"
                            : value.remedy);
        return diagnose(VERDICT_NO, "on socket %u, %s", socket, value.reason);
    }
    return diagnose(VERDICT_OK, "energy-pkg on %u socket%s%s", sockets, sockets == 1 ? "" : "s",
                    wraps ? "; it wraps, and perfrt run polls it" : "");
}
