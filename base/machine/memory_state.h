/* How near a process is to running out of memory. For the tools: the runtime does not use it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/machine/machine.h"

/* The tightest limit on a process, and where to read the rest. It outlives the process. */
struct memory_limit {
    uint64_t bytes;
    bool is_cgroup;      /* or else the host's memory */
    bool use_is_partial; /* the limit's cgroup lies outside this container, and may hold more */
    /* Private */
    const struct cgroup_version *version;
    char limited[SYSROOT_PATH_SIZE], own[SYSROOT_PATH_SIZE];
};

struct memory_state {
    /* What anybody holds under the limit, and the kernel cannot simply drop: tmpfs counts, and the
     * page cache does not. */
    uint64_t used_bytes;
    /* Since some time before, so only a difference tells anything. They are those under the limit
     * (cgroup v2), or else in the process's own cgroup; without a cgroup, the host's. */
    uint64_t oom_kills;
    bool has_oom_kills; /* Linux 4.13 and later */
};

/* Reads a dozen files. False if not even the host's memory can be told. */
bool memory_limit_find(int32_t pid, struct memory_limit *limit);

/* Reads two or three. False once the limit's cgroup is gone. */
bool memory_state_read(const struct memory_limit *limit, struct memory_state *state);
