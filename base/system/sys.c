#include "base/system/sys.h"

#include "base/system/own_io.h"

long system_call_unchecked(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#else
    KEEP_ERRNO;
    const long result = syscall(number, a, b, c, d, e, f);
    return result == -1 ? -errno : result;
#endif
}

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (!system_call_is_allowed(number, a, b, c, d, e, f))
        return -EPERM;
    const long result = system_call_unchecked(number, a, b, c, d, e, f);
    own_io_note(number, a, result);
    return result;
}

/* The kernel copies the signal set before it finds that the operation is none. */
bool address_is_readable(const void *address)
{
    return address && sys(rt_sigprocmask, -1, address, 0, sizeof(uint64_t)) != -EFAULT;
}
