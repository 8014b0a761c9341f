#include "backends/counters/descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/system/file.h"
#include "base/system/lock.h"
#include "base/system/memory.h"

/* Numbers below FD_SETSIZE are the precious ones; going higher only makes the table larger. */
enum { HIGHEST_FLOOR = 1024, MOST_KEPT = 16384, MOST_ATTEMPTS = 16 };

/* A forked child inherits this, to close them. */
static struct {
    struct descriptor *entries;
    uint32_t used, open;
} registry;

static struct descriptor *free_entry(void)
{
    if (!registry.entries)
        registry.entries = memory_keep(MOST_KEPT * sizeof *registry.entries);
    for (uint32_t i = 0; registry.open < registry.used && i < registry.used; i++)
        if (!registry.entries[i].id)
            return &registry.entries[i];
    return registry.entries && registry.used < MOST_KEPT ? &registry.entries[registry.used++]
                                                         : NULL;
}

/* 0 for anything but a perf event. */
static uint64_t event_id(int fd)
{
    uint64_t id = 0;
    return sys(ioctl, fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

bool descriptor_is_ours(const struct descriptor *kept)
{
    return kept->id && event_id(kept->fd) == kept->id;
}

bool descriptor_read(const struct descriptor *kept, void *bytes, uint32_t size)
{
    return descriptor_is_ours(kept) && sys(read, kept->fd, bytes, size) == (long)size;
}

/* Gives -EBADF if the program has closed `low` meanwhile. Each use of it follows a check. */
static int move_high(struct descriptor *kept, int low, uint64_t floor)
{
    const uint64_t id = event_id(low);
    const int high = id ? (int)sys(fcntl, low, F_DUPFD_CLOEXEC, floor) : -EBADF;
    if (id && event_id(low) == id) {
        file_close(low);
    } else if (high >= 0 && event_id(high) != id) {
        file_close(high);
        return -EBADF;
    }
    if (high >= 0)
        *kept = (struct descriptor){high, id};
    return high < 0 ? high : 0;
}

int descriptor_open(struct descriptor *kept, helper_work *open_event, void *context)
{
    /* A descriptor that could not be told from the program's would have to stay open. */
    if (!sys_is_allowed(ioctl, 3, PERF_EVENT_IOC_ID, kept) || !sys_is_allowed(close, 3))
        return -EPERM;
    LOCKED;
    struct rlimit limit = {0};
    sys(prlimit64, 0, RLIMIT_NOFILE, 0, &limit);
    const uint64_t share = limit.rlim_cur / 4, floor = limit.rlim_cur - share;
    if (registry.open >= share)
        return -EMFILE;
    struct descriptor *entry = free_entry();
    if (!entry)
        return -ENOMEM;

    int result = -EBADF;
    for (uint32_t attempt = 0; attempt < MOST_ATTEMPTS && result == -EBADF; attempt++)
        if ((result = open_event(context)) >= 0)
            result = move_high(kept, result, floor < HIGHEST_FLOOR ? floor : HIGHEST_FLOOR);
    *entry = result ? (struct descriptor){-1, 0} : *kept;
    registry.open += !result;
    return result;
}

void descriptor_close(struct descriptor *kept)
{
    if (!kept->id)
        return;
    if (descriptor_is_ours(kept))
        file_close(kept->fd);
    LOCKED;
    for (uint32_t i = 0; i < registry.used; i++)
        if (registry.entries[i].id == kept->id) {
            registry.entries[i].id = 0;
            registry.open--;
            break;
        }
    *kept = (struct descriptor){-1, 0};
}

void descriptors_close_inherited(void)
{
    for (uint32_t i = 0; i < registry.used; i++)
        if (registry.entries[i].id && descriptor_is_ours(&registry.entries[i]))
            file_close(registry.entries[i].fd);
    registry.used = registry.open = 0;
}
