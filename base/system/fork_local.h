/* State that a forked child must not inherit. The kernel hands the child zeroed pages, so no lock
 * is held there and nothing is half updated, however the fork was made.
 *
 * Fork handlers alone would miss _Fork() and a raw clone(), and checking the PID would cost each
 * marker a system call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>

#include "base/system/float_state.h"
#include "base/system/own_io.h"

enum { MEMORY_CLASSES = 10 };

struct fork_local {
    struct {
        uint32_t word;
        uint32_t depth;
        uintptr_t owner;
        uint32_t blockers; /* threads that hold or await it, and have their signals to unblock */
        bool blocks_signals, is_only_thread;
        uint64_t signal_mask;
        struct float_state float_state;
    } lock;
    struct arena {
        char *next;
        size_t left;
    } wiped_arena, kept_arena;
    void *free_blocks[MEMORY_CLASSES];
    uint32_t perf_pages; /* the kernel leaves them out of the child */
    struct {
        struct rusage usage, children_before; /* theirs, and that of the program's own children */
        uint64_t microseconds;
    } helpers;
    /* By descriptor, so that threads which read their counters do not contend. */
    struct {
        _Alignas(64) struct own_io sums;
    } own_io[OWN_IO_SHARES];
    bool process_started;
};

struct fork_local *fork_local(void);

/* Zeroed pages that are zeroed again in a forked child, or null. */
void *fork_local_pages(size_t size);

/* For a fork handler: kernels before 4.14 do not wipe. */
void fork_local_wipe(void);

/* pthread_atfork(), which in glibc is a stub whose import stops the program under musl. */
typedef void fork_handler(void);
void fork_add_handlers(fork_handler *before, fork_handler *in_parent, fork_handler *in_child);
