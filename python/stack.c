#include "python/stack.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compiler.h"

/* For what runs between two wrappers, and for handling the error. */
enum { MAX_RESERVE = 256 << 10 };

struct range {
    uintptr_t low;
    size_t size;
};

/* The far end of the thread's stack. Until that is looked up, every address is in it. */
static THREAD_LOCAL struct range reserve = {0, SIZE_MAX};

static bool holds(struct range range, uintptr_t address)
{
    return address - range.low < range.size;
}

/* For this one glibc would open a file, and musl tell only what is in use. It begins with the
 * program's path. */
static struct range first_stack(void)
{
    const uintptr_t top = getauxval(AT_EXECFN);
    struct rlimit limit;
    if (!top || syscall(SYS_gettid) != getpid() || getrlimit(RLIMIT_STACK, &limit))
        return (struct range){0, 0};
    const size_t size = limit.rlim_cur < top ? (size_t)limit.rlim_cur : top;
    return (struct range){top - size, size};
}

static struct range thread_stack(void)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (!pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (struct range){(uintptr_t)low, size};
}

/* Also before each refusal, as the program may have raised its limit. */
static COLD bool is_in_fresh_reserve(uintptr_t here)
{
    KEEP_ERRNO;
    struct range stack = first_stack();
    if (!holds(stack, here))
        stack = thread_stack();
    reserve =
        (struct range){stack.low, stack.size / 4 < MAX_RESERVE ? stack.size / 4 : MAX_RESERVE};
    return holds(reserve, here);
}

bool stack_is_nearly_full(void)
{
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return unlikely(holds(reserve, here)) && is_in_fresh_reserve(here);
}
