#include "base/system/fork_local.h"

#include <string.h>
#include <sys/mman.h>

#include "base/elf/symbols.h"
#include "base/system/sys.h"

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

void *fork_local_pages(size_t size)
{
    void *pages =
        sys_address(sys(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (pages)
        sys(madvise, pages, size, MADV_WIPEONFORK);
    return pages;
}

struct fork_local *fork_local(void)
{
    static struct fork_local *current;
    static SELDOM_TOUCHED struct fork_local without_memory;
    struct fork_local *known = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    if (likely(known))
        return known;

    struct fork_local *pages = fork_local_pages(sizeof *pages);
    if (pages) /* a page that is first read, and then written, faults twice */
        pages->lock.depth = 0;
    struct fork_local *fresh = pages ? pages : &without_memory;
    if (__atomic_compare_exchange_n(&current, &known, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return fresh;
    if (pages)
        sys(munmap, pages, sizeof *pages);
    return known;
}

void fork_local_wipe(void)
{
    memset(fork_local(), 0, sizeof(struct fork_local));
}

extern int glibc_register_atfork(fork_handler *, fork_handler *, fork_handler *,
                                 void *) __asm__("__register_atfork") __attribute__((weak));

void fork_add_handlers(fork_handler *before, fork_handler *in_parent, fork_handler *in_child)
{
    int (*at_fork)(fork_handler *, fork_handler *, fork_handler *) = NULL;
    if (glibc_register_atfork)
        glibc_register_atfork(before, in_parent, in_child, NULL);
    else if ((at_fork = symbols_find("pthread_atfork", NULL)))
        at_fork(before, in_parent, in_child);
}
