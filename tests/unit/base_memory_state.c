/* Memory limits on described machines. */
#include "base/machine/memory_state.h"

#include <criterion/criterion.h>
#include <stdio.h>

#include "tests/unit/backends_events_machine.h"

#define V1_MOUNT(root) "40 36 0:36 " root " /cg rw,relatime shared:9 - cgroup cgroup rw,memory\n"
#define V2_MOUNT(root, point) "46 36 0:42 " root " " point " rw - cgroup2 cgroup2 rw,nsdelegate\n"
#define NO_V1_LIMIT "9223372036854771712"

static struct memory_limit limit;
static struct memory_state state;

static void start(void)
{
    machine_start();
    machine_write("proc/meminfo", "MemTotal:  1000 kB\nMemFree:  100 kB\nMemAvailable:  700 kB");
    machine_write("proc/vmstat", "pgfault 9\noom_kill 50");
}

TestSuite(memory_state, .init = start, .fini = machine_end);

static void write_in(const char *directory, const char *file, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", directory, file);
    machine_write(path, text);
}

/* It holds 7 times `unit`, beside much page cache. */
static void add_v2(const char *directory, const char *most, int unit, const char *events)
{
    char text[512];
    snprintf(text, sizeof text,
             "anon 1\nfile 90000\nkernel_stack %d\npagetables %d\nsec_pagetables 5\nsock %d\n"
             "shmem 1\ninactive_anon %d\nactive_anon %d\ninactive_file 50000\nactive_file 40000\n"
             "unevictable %d\nslab_reclaimable 7000\nslab_unreclaimable %d",
             unit, unit, unit, unit, unit, unit, unit);
    write_in(directory, "cgroup.procs", "");
    write_in(directory, "memory.max", most);
    write_in(directory, "memory.stat", text);
    write_in(directory, "memory.events", events);
}

/* It holds 3 times `unit`. */
static void add_v1(const char *directory, const char *most, const char *in_force, int unit)
{
    char text[512];
    snprintf(text, sizeof text,
             "inactive_anon 1\nactive_anon 1\nhierarchical_memory_limit %s\ntotal_cache 90000\n"
             "total_inactive_anon %d\ntotal_active_anon %d\ntotal_unevictable %d",
             in_force, unit, unit, unit);
    write_in(directory, "cgroup.procs", "");
    write_in(directory, "memory.limit_in_bytes", most);
    write_in(directory, "memory.stat", text);
    write_in(directory, "memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 2");
}

static void expect(const char *cgroup, const char *mounts, bool is_cgroup, uint64_t bytes,
                   uint64_t used, uint64_t kills)
{
    machine_write("proc/7/cgroup", cgroup);
    machine_write("proc/self/mountinfo", mounts);
    cr_assert(memory_limit_find(7, &limit) && memory_state_read(&limit, &state));
    cr_expect_eq(limit.is_cgroup, is_cgroup, "%s", cgroup);
    cr_expect_eq(limit.bytes, bytes, "%s", cgroup);
    cr_expect_eq(state.used_bytes, used, "%s", cgroup);
    cr_expect(state.has_oom_kills && state.oom_kills == kills, "%s", cgroup);
}

Test(memory_state, without_a_tighter_cgroup_it_is_the_hosts)
{
    expect("", "", false, 1024000, 307200, 50);
    add_v2("cg/a", "max", 1, "oom 4\noom_kill 3");
    add_v2("cg/b", "2048000", 1, "oom_kill 1");
    expect("0::/a", V2_MOUNT("/", "/cg"), false, 1024000, 307200, 3);
    expect("0::/b", V2_MOUNT("/", "/cg"), false, 1024000, 307200, 1);
    expect("0::/../b", V2_MOUNT("/", "/cg/a"), false, 1024000, 307200, 50);
}

Test(memory_state, a_jobs_limit_lies_on_an_ancestor)
{
    add_v2("c g/job", "500000", 100, "oom_kill 4\noom_group_kill 9");
    add_v2("c g/job/step", "500000", 10, "oom_kill 1");
    add_v2("c g/job/step/task", "max", 1, "oom_kill 0");
    machine_write("c g/job/step/task/plain/cgroup.procs", "");
    expect("0::/job/step/task/plain", V2_MOUNT("/", "/c\\040g"), true, 500000, 700, 4);
    add_v2("c g/job/step", "400000", 10, "oom_kill 1");
    expect("0::/job/step/task", V2_MOUNT("/job/step/task", "/hidden") V2_MOUNT("/", "/c\\040g"),
           true, 400000, 70, 1);
}

Test(memory_state, a_container_has_its_cgroup_at_the_top)
{
    add_v2("cg", "300000", 10, "oom_kill 0");
    expect("0::/", V2_MOUNT("/", "/cg"), true, 300000, 70, 0);
    expect("0::/pod/ab", V2_MOUNT("/pod/ab", "/cg"), true, 300000, 70, 0);
    expect("0::/pod/abc", V2_MOUNT("/pod/ab", "/cg"), false, 1024000, 307200, 50);
}

Test(memory_state, version_1_comes_first_where_both_are_mounted)
{
    add_v1("cg", NO_V1_LIMIT, NO_V1_LIMIT, 1000);
    add_v1("cg/job", "500000", "500000", 100);
    add_v1("cg/job/task", NO_V1_LIMIT, "500000", 10);
    expect("5:cpu:/\n4:hugetlb,memory:/job/task\n0::/", V2_MOUNT("/", "/unified") V1_MOUNT("/"),
           true, 500000, 300, 2);
    cr_expect_not(limit.use_is_partial);
}

Test(memory_state, version_1_tells_of_a_limit_outside_the_container)
{
    add_v1("cg", NO_V1_LIMIT, "500000", 10);
    expect("4:memory:/job/box", V1_MOUNT("/job/box"), true, 500000, 30, 2);
    cr_expect(limit.use_is_partial);
}

Test(memory_state, a_cgroup_that_is_gone_gives_no_reading)
{
    add_v2("cg", "300000", 10, "oom_kill 0");
    expect("0::/", V2_MOUNT("/", "/cg"), true, 300000, 70, 0);
    machine_use("/nonexistent");
    cr_expect_not(memory_state_read(&limit, &state));
    cr_expect_not(state.has_oom_kills);
    cr_expect_not(memory_limit_find(7, &limit));
}
