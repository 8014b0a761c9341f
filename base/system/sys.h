/* System calls without libc: they leave errno alone, are no cancellation points, pass through no
 * other preloaded library, and import no symbol that an old libc lacks. One that the program's
 * seccomp filter would not let through is not made, and gives -EPERM. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/system/sandbox.h"

/* sys(close, fd) returns the result, or a negative errno. A call without arguments takes a 0. */
#define sys(name, ...) SYS_PADDED(system_call, SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(function, number, a, b, c, d, e, f, ...)                                        \
    function(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Whether sys() would make the call. A step that must be undone asks this of the undoing first. */
#define sys_is_allowed(name, ...)                                                                  \
    SYS_PADDED(system_call_is_allowed, SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* For that undoing, and for the program's own calls. */
#define sys_unchecked(name, ...)                                                                   \
    SYS_PADDED(system_call_unchecked, SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

long system_call(long number, long a, long b, long c, long d, long e, long f);
long system_call_unchecked(long number, long a, long b, long c, long d, long e, long f);

ALWAYS_INLINE bool system_call_is_allowed(long number, long a, long b, long c, long d, long e,
                                          long f)
{
    return likely(sandbox_is_absent()) || sandbox_allows(number, (const long[]){a, b, c, d, e, f});
}

/* For calls of three arguments where each instruction counts. Only while sandbox_is_absent(). */
#define sys3(name, a, b, c) system_call3(SYS_##name, (long)(a), (long)(b), (long)(c))

ALWAYS_INLINE long system_call3(long number, long a, long b, long c)
{
#if defined(__x86_64__) && !defined(__clang_analyzer__)
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__) && !defined(__clang_analyzer__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
#else
    return system_call(number, a, b, c, 0, 0, 0);
#endif
}

/* For calls that return an address: null on failure. */
static inline void *sys_address(long result)
{
    return result < 0 && result > -4096 ? NULL : (void *)result;
}

/* These two are negative if a filter forbids asking. */
static inline int32_t process_id(void)
{
    return (int32_t)sys(getpid, 0);
}

static inline int32_t thread_id(void)
{
    return (int32_t)sys(gettid, 0);
}

/* False if the kernel says that reading a word there would fault. */
bool address_is_readable(const void *address);

/* The kernel's signal sets are one word. */
#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))
