#include "backends/counters/perf.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/settings/log.h"
#include "base/system/file.h"
#include "base/system/fork_local.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"
#include "base/system/unseen_filters.h"

static int open_attributes(struct perf_event_attr *attributes, int leader,
                           struct perf_target target)
{
    if (!unseen_filters_spare_perf())
        return -EPERM;
    attributes->size = PERF_ATTR_SIZE_VER1;
    const int32_t tid = target.tid, cpu = target.cpu;
    attributes->inherit = target.later_threads;
    struct perf_event_attr threads_only = *attributes;
    /* inherit_thread, which older headers lack, is bit 35 of the flags after read_format. */
    ((uint8_t *)&threads_only)[offsetof(struct perf_event_attr, read_format) + 8 + 35 / 8] |=
        (uint8_t)(target.later_threads << 35 % 8);
    long fd = sys(perf_event_open, &threads_only, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
    if (fd == -EINVAL && target.later_threads)
        fd = sys(perf_event_open, attributes, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
    /* Enterprise kernels based on 3.10 may lack the flag. */
    return (int)(fd == -EINVAL ? sys(perf_event_open, attributes, tid, cpu, leader, 0) : fd);
}

int perf_open(const struct event *event, uint32_t pmu, int leader)
{
    return perf_open_on(event, pmu, leader, 0);
}

int perf_open_on(const struct event *event, uint32_t pmu, int leader, int32_t tid)
{
    return perf_open_for(event, pmu, leader, (struct perf_target){.tid = tid, .cpu = -1});
}

int perf_open_for(const struct event *event, uint32_t pmu, int leader, struct perf_target target)
{
    const struct event_code *code = &event->codes[pmu];
    struct perf_event_attr attributes = {
        .type = code->type,
        .config = code->config,
        .config1 = code->config1,
        .config2 = code->config2,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leader < 0,
        .exclude_user = !event->count_user,
        .exclude_kernel = !event->count_kernel,
        .exclude_hv = !event->count_user || !event->count_kernel,
    };
#if defined(__aarch64__)
    /* Asks for user-space reads. Counters of 64 bits (bit 0) are refused by most CPUs with it. */
    if (event->on_core && target.cpu < 0 && !target.later_threads) {
        struct perf_event_attr readable = attributes;
        readable.config1 |= 2;
        const int fd = open_attributes(&readable, leader, target);
        if (fd != -EOPNOTSUPP)
            return fd;
    }
#endif
    const int fd = open_attributes(&attributes, leader, target);
    if (fd != -EOPNOTSUPP || !event->on_core)
        return fd;
    /* Apple's PMU cannot count in a guest, and its driver insists that nobody asks for that. */
    attributes.exclude_guest = true;
    return open_attributes(&attributes, leader, target);
}

int perf_enable(int leader)
{
    return (int)sys(ioctl, leader, PERF_EVENT_IOC_ENABLE, 0);
}

perf_page *perf_map(int fd)
{
    /* Each is a mapping of its own, and by default the kernel allows a process 65,530. */
    const uint32_t most_pages = 16384;
    uint32_t *const pages = &fork_local()->perf_pages;
    perf_page *page = NULL;
    if (__atomic_add_fetch(pages, 1, __ATOMIC_RELAXED) <= most_pages)
        page = sys_address(sys(mmap, 0, memory_page_size(), PROT_READ, MAP_SHARED, fd, 0));
    if (!page)
        __atomic_sub_fetch(pages, 1, __ATOMIC_RELAXED);
    return page;
}

void perf_unmap(perf_page *page)
{
    if (!page)
        return;
    sys(munmap, page, memory_page_size());
    __atomic_sub_fetch(&fork_local()->perf_pages, 1, __ATOMIC_RELAXED);
}

struct watch {
    int32_t tid;
    perf_page *page;
};

static int map_watch(void *context)
{
    struct watch *watch = context;
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    const int fd =
        open_attributes(&attributes, -1, (struct perf_target){.tid = watch->tid, .cpu = -1});
    if (fd < 0)
        return fd;
    watch->page = perf_map(fd);
    file_close(fd);
    return 0;
}

perf_page *perf_map_switch_watch(int32_t tid)
{
    struct watch watch = {.tid = tid};
    with_helpers_table(map_watch, &watch);
    return watch.page;
}

static int try_event(void *event)
{
    const int fd = perf_open(event, 0, -1);
    if (fd >= 0)
        file_close(fd);
    return fd < 0 ? fd : 0;
}

static int probe(uint32_t type, uint64_t config)
{
    struct event event = {.codes = {{.type = type, .config = config}}, .count_user = true};
    return with_private_table(try_event, &event);
}

static uint64_t paranoid_level(void)
{
    char text[16];
    uint64_t level = 0;
    file_read_text("/proc/sys/kernel/perf_event_paranoid", text, sizeof text);
    span_to_number(span_trim(span_of(text)), 10, &level);
    return level;
}

static void give(struct event *event, const char *reason, const char *remedy)
{
    event->source = SOURCE_NONE;
    event->reason = reason;
    event->remedy = remedy;
}

static void explain_refusal(struct event *event, int error)
{
    const uint64_t level = paranoid_level();
    const bool all_refused = probe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY) < 0;
    if (all_refused && error == -EACCES && level > 2)
        give(event, "kernel.perf_event_paranoid is above 2, which refuses every perf event",
             "as root: sysctl kernel.perf_event_paranoid=2");
    else if (all_refused)
        give(event, "perf_event_open is refused, most likely by a seccomp filter",
             "allow perf_event_open in the seccomp profile; for a container: perfrt run "
             "--allow-counters");
    else if (event->count_kernel && level > 1)
        give(event, "it counts in kernel mode, which kernel.perf_event_paranoid=2 refuses",
             "as root: sysctl kernel.perf_event_paranoid=1");
    else
        give(event, "the kernel allows this event to privileged users only",
             "as root: sysctl kernel.perf_event_paranoid=0");
}

void perf_explain(struct event *event, int error)
{
    /* The kernel checks the permission for kernel mode first, but no permission makes a PMU. */
    if (event->on_core && probe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) == -ENOENT)
        give(event, "this machine has no PMU",
             "in a virtual machine, turn on the virtual PMU; otherwise use a newer kernel");
    else if (error == -EACCES || error == -EPERM || error == -ENOSYS)
        explain_refusal(event, error);
    else if (error == -EMFILE || error == -ENFILE)
        give(event, "there was no free file descriptor", "raise the limit with ulimit -n");
    else if (error == -EBUSY)
        give(event, "another program has exclusive use of the PMU", "wait for it to end");
    else if (event->role == ROLE_TOPDOWN)
        give(event, "it is counted only together with slots, and that failed",
             "count fewer events; as root: sysctl kernel.nmi_watchdog=0");
    else if (error == -ENOENT || error == -EINVAL || error == -EOPNOTSUPP || error == -ENODEV)
        give(event, "this CPU or kernel does not offer the event", "choose another event");
    else
        give(event, error_text(error), "try the event with perf stat");
}
