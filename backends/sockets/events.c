/* perfrt's names for socket-wide events, and the ways to measure each. */
#include "backends/sockets/source.h"

/* clang-format off */
#define WAYS(...) (const struct socket_way[]){__VA_ARGS__, {0}}
#define PMU(name, ...) {socket_find_perf, name, .scale = 1, .parts = {__VA_ARGS__}}
#define MSR_PMU(alias, on) {socket_find_perf, "msr", .scale = 1, .parts = {{alias, 1}}, .cpus = (on)}

/* The data fabric's codes differ between generations, and are known for EPYC only. */
#define FABRIC(ids, count, first, ...) \
    {socket_find_perf, "amd_df", .scale = 1, .models = (ids), .channels = (count), \
     .first_channel = (first), .parts = {__VA_ARGS__}}
#define ROME_AND_MILAN "AuthenticAMD-23-31- AuthenticAMD-25-0- AuthenticAMD-25-1-"
#define GENOA "AuthenticAMD-25-10- AuthenticAMD-25-11- AuthenticAMD-25-A0-"

/* PICK chooses among a controller's reads and writes. Weights are bytes a count. */
#define READS(read, write) read
#define WRITES(read, write) write
#define BOTH(read, write) read, write
#define LINES(terms) {terms, 64}
#define BYTES(terms, weight) {terms, weight}
#define MEMORY(PICK) \
    PMU("uncore_imc", PICK(LINES("cas_count_read"), LINES("cas_count_write"))), \
    PMU("uncore_imc", PICK(LINES("cas_count_read_sch0"), LINES("cas_count_write_sch0")), \
                      PICK(LINES("cas_count_read_sch1"), LINES("cas_count_write_sch1"))), \
    PMU("uncore_imc", PICK(LINES("data_reads"), LINES("data_writes"))), \
    PMU("uncore_imc_free_running", PICK(LINES("data_read"), LINES("data_write"))), \
    PMU("uncore_imc_free_running", PICK(LINES("read"), LINES("write"))), \
    PMU("amd_umc", PICK(LINES("event=0x0a,rdwrmask=1"), LINES("event=0x0a,rdwrmask=2"))), \
    FABRIC(GENOA, 12, 0x1f, PICK(LINES("umask=0xffe"), LINES("umask=0xfff"))), \
    PMU("nvidia_scf_pmu", PICK(BYTES("cmem_rd_data", 32), BYTES("cmem_wr_total_bytes", 1)))

/* Nine flits carry 64 bytes. */
#define UPI(terms) WAYS({socket_find_perf, "uncore_upi", .scale = 64.0 / 9, .parts = {{terms, 1}}})

#define POWER(pmu, alias) {socket_find_perf, pmu, .parts = {{alias, 1}}}
#define ENERGY(zone, ...) \
    WAYS(__VA_ARGS__, {socket_find_powercap, .where = (zone)}, {socket_find_msr, .where = (zone)})
#define RESCTRL(file) WAYS({socket_find_resctrl, .where = (file)})

static const struct socket_trouble
    no_memory_pmu = {"the kernel shows no such counter for this socket's memory controllers",
                     "`perfrt doctor` names the module to load; a virtual machine has none, and "
                     "Zen 2 and 3 only mem-bytes"},
    no_links = {"the kernel shows no UPI counters for this socket",
                "on Intel with several sockets, as root: modprobe intel-uncore"},
    no_energy = {"neither the power PMU, powercap nor an MSR device shows this energy counter",
                 "as root: modprobe -a rapl intel_rapl_msr; many CPUs have only energy-pkg, and a "
                 "virtual machine has none"},
    no_state = {"the kernel shows no counter for this idle state",
                "on Intel, as root: modprobe intel-cstate; not every CPU has every state"},
    no_msr_event = {"the kernel's msr PMU does not have this counter",
                    "measure on an x86 host, not in a virtual machine"},
    no_sensor = {"the kernel shows no package temperature with a limit",
                 "on Intel, as root: modprobe coretemp"},
    no_resctrl = {"resctrl does not monitor this socket's L3",
                  "as root: mount -t resctrl resctrl /sys/fs/resctrl"};

const struct socket_event socket_events[] = {
    {"mem-bytes", "B", "Bytes read from and written to DRAM",
     WAYS(MEMORY(BOTH), FABRIC(ROME_AND_MILAN, 8, 0x07, LINES("umask=0x38"))), &no_memory_pmu},
    {"mem-read-bytes", "B", "Bytes read from DRAM", WAYS(MEMORY(READS)), &no_memory_pmu},
    {"mem-write-bytes", "B", "Bytes written to DRAM", WAYS(MEMORY(WRITES)), &no_memory_pmu},
    {"upi-tx-bytes", "B", "Data sent to other sockets", UPI("event=0x02,umask=0x0f"), &no_links},
    {"upi-rx-bytes", "B", "Data received from other sockets", UPI("event=0x03,umask=0x0f"), &no_links},
    {"energy-pkg", "J", "Energy of the package", ENERGY("package", POWER("power", "energy-pkg")), &no_energy},
    {"energy-ram", "J", "Energy of its DRAM", ENERGY("dram", POWER("power", "energy-ram")), &no_energy},
    {"energy-cores", "J", "Energy of its cores",
     ENERGY("core", POWER("power", "energy-cores"), POWER("power_core", "energy-core")), &no_energy},
    {"core-c1-ticks", NULL, "Ticks in C1, summed over cores",
     WAYS(PMU("cstate_core", {"c1-residency", 1})), &no_state},
    {"core-c6-ticks", NULL, "Ticks in C6, summed over cores",
     WAYS(PMU("cstate_core", {"c6-residency", 1})), &no_state},
    {"core-ticks", NULL, "Time-stamp ticks, summed over cores",
     WAYS(MSR_PMU("tsc", CPUS_ONE_A_CORE)), &no_msr_event},
    {"pkg-c2-ticks", NULL, "Ticks of the package in C2",
     WAYS(PMU("cstate_pkg", {"c2-residency", 1})), &no_state},
    {"pkg-c6-ticks", NULL, "Ticks of the package in C6",
     WAYS(PMU("cstate_pkg", {"c6-residency", 1})), &no_state},
    {"pkg-ticks", NULL, "Time-stamp ticks", WAYS(MSR_PMU("tsc", CPUS_ONE)), &no_msr_event},
    {"busy-cycles", NULL, "Actual cycles outside idle (APERF), summed over CPUs",
     WAYS(MSR_PMU("aperf", CPUS_ALL)), &no_msr_event},
    {"busy-ticks", NULL, "Nominal cycles outside idle (MPERF), summed over CPUs",
     WAYS(MSR_PMU("mperf", CPUS_ALL)), &no_msr_event},
    {"smi-count", NULL, "System management interrupts", WAYS(MSR_PMU("smi", CPUS_ONE)), &no_msr_event},
    {"thermal-headroom", "K", "How far the package is below its critical temperature; a level",
     WAYS({socket_find_coretemp, .scale = 1e-3}), &no_sensor},
    {"l3-occupancy", "B", "Bytes of L3 in use; a level", RESCTRL("llc_occupancy"), &no_resctrl},
    {"l3-total-bytes", "B", "Traffic between L3 and all memory", RESCTRL("mbm_total_bytes"), &no_resctrl},
    {"l3-local-bytes", "B", "Traffic between L3 and local memory", RESCTRL("mbm_local_bytes"), &no_resctrl},
    {0},
};
/* clang-format on */

const struct socket_event *socket_event_named(struct span name)
{
    for (const struct socket_event *event = socket_events; event->name; event++)
        if (span_is(name, event->name))
            return event;
    return NULL;
}
