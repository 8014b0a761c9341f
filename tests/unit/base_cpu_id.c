#include <criterion/criterion.h>

#include "base/machine/machine.h"
#include "tests/unit/backends_events_machine.h"

TestSuite(cpu_id, .init = machine_start, .fini = machine_end);

static void expect_id(const char *expected)
{
    char id[CPU_ID_SIZE];
    cr_assert(cpu_id_read(id));
    cr_assert_str_eq(id, expected);
}

Test(cpu_id, from_cpuinfo)
{
    machine_write("proc/cpuinfo", "processor\t: 0\nvendor_id\t: AuthenticAMD\ncpu family\t: 25\n"
                                  "model\t\t: 17\nmodel name\t: EPYC\nstepping\t: 11");
    expect_id("AuthenticAMD-25-11-B");
}

Test(cpu_id, from_modalias)
{
    machine_write("sys/devices/system/cpu/modalias",
                  "cpu:type:x86,ven0000fam0006mod00CF:feature:,0000,0001");
    expect_id("GenuineIntel-6-CF");
}

Test(cpu_id, from_the_midr_of_an_online_cpu)
{
    machine_write("sys/devices/system/cpu/online", "2-3");
    machine_write("sys/devices/system/cpu/cpu2/regs/identification/midr_el1", "0x00000000410fd0c1");
    expect_id("0x00000000410fd0c1");
}

Test(cpu_id, unknown)
{
    char id[CPU_ID_SIZE];
    cr_assert_not(cpu_id_read(id));
}

Test(cpu_id, the_processor_agrees_with_the_kernel)
{
    char asked[CPU_ID_SIZE];
    machine_use(NULL);
    if (!cpu_id_read(asked))
        cr_skip_test("this processor has no identity that perfrt knows");
    machine_use("/");
    expect_id(asked);
}
