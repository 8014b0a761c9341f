/* The perf descriptors that stay open. They lie above the numbers that programs expect, take at
 * most a quarter of the limit, and are used only after a check that they are still ours. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>

#include "base/system/helper_process.h"
#include "base/system/sys.h"

struct descriptor {
    int32_t fd;
    uint64_t id; /* the kernel's for the event; 0 for no descriptor */
};

/* Has `open_event` return a descriptor or a negative errno, and keeps that. Only this passes
 * through a low number of the program's: the kernel has no way to open at a high one. */
int descriptor_open(struct descriptor *kept, helper_work *open_event, void *context);
void descriptor_close(struct descriptor *kept);

/* In a forked child, where they would control the parent's counters. */
void descriptors_close_inherited(void);

/* The application may have closed the number, and reused it. */
bool descriptor_is_ours(const struct descriptor *kept);

/* Whether all `size` bytes came. */
bool descriptor_read(const struct descriptor *kept, void *bytes, uint32_t size);

/* The same without a call, so the caller must count the bytes as perfrt's own. It gives up where a
 * seccomp filter would have to be asked. */
ALWAYS_INLINE bool descriptor_try_read(const struct descriptor *kept, void *bytes, uint32_t size)
{
    uint64_t id = 0;
    return likely(sandbox_is_absent()) && sys3(ioctl, kept->fd, PERF_EVENT_IOC_ID, &id) == 0 &&
           id == kept->id && sys3(read, kept->fd, bytes, size) == (long)size;
}
