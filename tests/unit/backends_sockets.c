/* The sources of socket-wide events, and their arithmetic. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "backends/sockets/source.h"
#include "base/machine/machine.h"
#include "tests/unit/backends_events_machine.h"

#define SECOND UINT64_C(1000000000)
#define ZONE "sys/class/powercap/intel-rapl:0/"
#define L3 "mon_data/mon_L3_07/"

static struct socket_reader *reader;

static void start(void)
{
    machine_start();
    machine_write("sys/devices/system/cpu/cpu0/topology/physical_package_id", "0");
    machine_write("sys/devices/system/cpu/cpu5/topology/physical_package_id", "3");
}

static void finish(void)
{
    socket_reader_close(reader);
    machine_end();
}

TestSuite(node, .init = start, .fini = finish);

static void open_events(const char *text)
{
    static struct event_list list;
    struct problem problem;
    cr_assert(events_parse(&list, text, &problem), "%s", problem.text);
    reader = socket_reader_open(&list, ALL_SOCKETS, READER_IN_OWN_PROCESS);
    cr_assert_not_null(reader);
}

static void expect_value(uint32_t event, uint32_t socket, double expected)
{
    const struct socket_reading value = socket_reading(reader, event, socket);
    cr_assert_null(value.reason, "%s", value.reason);
    cr_expect_float_eq((double)value.count * value.scale, expected, 1e-9);
}

static void expect_reason(uint32_t event, uint32_t socket, const char *part)
{
    const struct socket_reading value = socket_reading(reader, event, socket);
    cr_assert(value.reason && value.remedy);
    cr_expect_not_null(strstr(value.reason, part), "%s", value.reason);
}

static void set_and_read(const char *path, const char *text)
{
    machine_write(path, text);
    socket_reader_read(reader);
}

static void set_register(const char *device, uint32_t address, uint64_t value)
{
    char path[SYSROOT_PATH_SIZE];
    cr_assert(sysroot_path(path, "/%s", device));
    if (access(path, F_OK) != 0)
        machine_write(device, "");
    const int fd = open(path, O_WRONLY);
    cr_assert_eq(pwrite(fd, &value, sizeof value, address), sizeof value);
    close(fd);
}

Test(node, sockets_are_numbered_without_holes)
{
    cr_expect_eq(sockets_count(), 2);
    cr_expect_eq(sockets_find_cpu(5), 1);
    cr_expect_eq(sockets_find_cpu(1), -1);
}

Test(node, a_register_of_32_bits_wraps_three_times)
{
    static const char device[] = "dev/cpu/5/msr_safe";
    machine_write("proc/cpuinfo", "vendor_id : GenuineIntel\ncpu family : 6\nmodel : 85");
    set_register(device, 0x606, 0xa0e03);
    set_register(device, 0x611, 1);
    set_register(device, 0x619, 1);
    open_events("energy-pkg,energy-ram,energy-cores");
    cr_expect(socket_reader_needs_polling(reader));
    set_register(device, 0x619, 1 + (3 << 16));
    for (uint64_t step = 1; step <= 12; step++) {
        set_register(device, 0x611, 1 + (step << 30));
        socket_reader_read(reader);
    }
    expect_value(0, 1, 3 * 262144);
    expect_value(1, 1, 3);
    expect_reason(2, 1, "missing");
    expect_reason(0, 0, "powercap");
}

Test(node, amd_has_its_own_registers)
{
    /* In a file the two overlap: the unit is bytes 0 to 7, the energy 2 to 5. */
    machine_write("proc/cpuinfo", "vendor_id : AuthenticAMD\ncpu family : 25\nmodel : 1");
    set_register("dev/cpu/0/msr", 0xc0010299, 0xa1003);
    set_register("dev/cpu/0/msr", 0xc001029b, 10);
    open_events("energy-pkg");
    set_register("dev/cpu/0/msr", 0xc001029b, 10 + (5 << 16));
    socket_reader_read(reader);
    expect_value(0, 0, 5);
}

Test(node, dies_are_summed_and_a_step_back_is_no_wrap)
{
    machine_write(ZONE "name", "package-3-die-0");
    machine_write(ZONE "energy_uj", "5000000");
    machine_write(ZONE "max_energy_range_uj", "262143328850");
    machine_write("sys/class/powercap/intel-rapl:1/name", "package-3-die-1");
    machine_write("sys/class/powercap/intel-rapl:1/energy_uj", "0");
    machine_write("sys/class/powercap/intel-rapl-mmio:0/name", "package-3");
    machine_write("sys/class/powercap/intel-rapl-mmio:0/energy_uj", "0");
    open_events("energy-pkg");
    machine_write("sys/class/powercap/intel-rapl-mmio:0/energy_uj", "9000000");
    machine_write("sys/class/powercap/intel-rapl:1/energy_uj", "2000000");
    set_and_read(ZONE "energy_uj", "6000000");
    expect_value(0, 1, 3);
    set_and_read(ZONE "energy_uj", "5999000");
    expect_reason(0, 1, "stepped back");
    set_and_read(ZONE "energy_uj", "7000000");
    expect_reason(0, 1, "stepped back");
}

Test(node, the_chiplets_of_amd_share_one_counter)
{
    machine_write("proc/cpuinfo", "vendor_id : AuthenticAMD\ncpu family : 25\nmodel : 17");
    machine_write(ZONE "name", "package-0-die-0");
    machine_write(ZONE "energy_uj", "0");
    machine_write("sys/class/powercap/intel-rapl:1/name", "package-0-die-1");
    machine_write("sys/class/powercap/intel-rapl:1/energy_uj", "0");
    open_events("energy-pkg");
    machine_write("sys/class/powercap/intel-rapl:1/energy_uj", "2000000");
    set_and_read(ZONE "energy_uj", "2000000");
    expect_value(0, 0, 2);
}

static void expect_joules_of_dram(const char *model, double joules)
{
    char text[80] = "";
    text_append(text, sizeof text, "vendor_id : GenuineIntel\ncpu family : 6\nmodel : %s", model);
    machine_write("proc/cpuinfo", text);
    set_register("dev/cpu/0/msr", 0x606, 0xa0e03);
    set_register("dev/cpu/0/msr", 0x619, 1);
    open_events("energy-ram");
    set_register("dev/cpu/0/msr", 0x619, 1 + (1 << 16));
    socket_reader_read(reader);
    expect_value(0, 0, joules);
}

Test(node, the_dram_unit_is_fixed_on_broadwell_ep)
{
    expect_joules_of_dram("79", 1);
}

Test(node, the_dram_unit_is_the_registers_on_emerald_rapids)
{
    expect_joules_of_dram("207", 4);
}

Test(node, silvermont_has_another_kind_of_unit)
{
    machine_write("proc/cpuinfo", "vendor_id : GenuineIntel\ncpu family : 6\nmodel : 55");
    set_register("dev/cpu/0/msr", 0x606, 0x505);
    set_register("dev/cpu/0/msr", 0x611, 1);
    open_events("energy-pkg");
    expect_reason(0, 0, "neither");
}

Test(node, the_dies_of_cascade_lake_have_their_own_registers_and_sensors)
{
    machine_write("proc/cpuinfo", "vendor_id : GenuineIntel\ncpu family : 6\nmodel : 85");
    machine_write("sys/devices/system/cpu/cpu6/topology/physical_package_id", "3");
    machine_write("sys/devices/system/cpu/cpu5/topology/die_cpus_list", "5");
    machine_write("sys/devices/system/cpu/cpu6/topology/die_cpus_list", "6");
    machine_write("sys/class/hwmon/hwmon0/temp1_label", "Package id 2");
    machine_write("sys/class/hwmon/hwmon0/temp1_crit", "100000");
    machine_write("sys/class/hwmon/hwmon0/temp1_input", "60000");
    set_register("dev/cpu/5/msr", 0x619, 1);
    set_register("dev/cpu/6/msr", 0x619, 1);
    open_events("energy-ram,thermal-headroom");
    set_register("dev/cpu/5/msr", 0x619, 1 + (1 << 16));
    set_register("dev/cpu/6/msr", 0x619, 1 + (2 << 16));
    socket_reader_read(reader);
    expect_value(0, 1, 3);
    expect_value(1, 1, 40);
}

Test(node, resctrl_sums_control_groups_and_may_say_unavailable)
{
    machine_write("sys/devices/system/cpu/cpu0/cache/index3/id", "7");
    machine_write("sys/fs/resctrl/" L3 "llc_occupancy", "1000");
    machine_write("sys/fs/resctrl/" L3 "mbm_total_bytes", "1000");
    machine_write("sys/fs/resctrl/jobs/" L3 "llc_occupancy", "200");
    machine_write("sys/fs/resctrl/jobs/" L3 "mbm_total_bytes", "200");
    machine_write("sys/fs/resctrl/mon_groups/part/" L3 "llc_occupancy", "30");
    open_events("l3-occupancy,l3-total-bytes");
    machine_write("sys/fs/resctrl/jobs/" L3 "mbm_total_bytes", "264");
    set_and_read("sys/fs/resctrl/" L3 "llc_occupancy", "500");
    expect_value(0, 0, 700);
    cr_expect(socket_reading(reader, 0, 0).level);
    expect_value(1, 0, 64);
    expect_reason(1, 1, "resctrl");
    set_and_read("sys/fs/resctrl/" L3 "mbm_total_bytes", "Unavailable");
    expect_reason(1, 0, "Unavailable");
    set_and_read("sys/fs/resctrl/" L3 "mbm_total_bytes", "3");
    expect_reason(1, 0, "stepped back");
}

static struct socket_sample next_sample;

static const struct socket_trouble *give_sample(const struct socket_probe *probe,
                                                struct socket_sample *sample)
{
    (void)probe;
    *sample = next_sample;
    return NULL;
}

static void feed(struct socket_counter *counter, uint64_t second, struct socket_sample sample)
{
    next_sample = sample;
    socket_counter_read(counter, second * SECOND);
}

Test(node, an_event_that_takes_turns_is_scaled_up)
{
    struct socket_counter counter = {.probe.read = give_sample};
    feed(&counter, 1, (struct socket_sample){0, 0, 0});
    feed(&counter, 2, (struct socket_sample){0, 100, 0});
    cr_expect_not_null(counter.trouble);
    feed(&counter, 3, (struct socket_sample){50, 200, 50});
    cr_expect(!counter.trouble && counter.total == 200);
    feed(&counter, 4, (struct socket_sample){50, 210, 50});
    cr_expect(counter.total == 210 && counter.enabled_ns == 210 && counter.running_ns == 50);
}

Test(node, a_follower_learns_of_wraps_and_of_the_pollers_gaps)
{
    const struct socket_probe probe = {.read = give_sample, .modulus = 100, .most_per_second = 50};
    struct socket_counter poller = {.probe = probe}, follower = {.probe = probe};
    feed(&poller, 1, (struct socket_sample){.raw = 90});
    feed(&follower, 2, (struct socket_sample){.raw = 10});
    struct polled_value polled = socket_counter_polled_value(&poller);
    socket_counter_catch_up(&follower, &polled, true);
    for (uint64_t second = 2; second <= 9; second++)
        feed(&poller, second, (struct socket_sample){.raw = (40 * second - 70) % 100});
    polled = socket_counter_polled_value(&poller);
    socket_counter_catch_up(&follower, &polled, false);
    feed(&follower, 10, (struct socket_sample){.raw = 30});
    cr_expect(follower.total == 320 && follower.gaps == 0);

    feed(&poller, 20, (struct socket_sample){.raw = 35});
    polled = socket_counter_polled_value(&poller);
    socket_counter_catch_up(&follower, &polled, false);
    feed(&follower, 21, (struct socket_sample){.raw = 36});
    cr_expect_gt(follower.gaps, 0);
}
