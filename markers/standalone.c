/* The marker library by itself: it pins nothing, and starts at the first marker. Of the C library
 * it replaces only _Fork(), and prctl() and syscall() to learn of a seccomp filter before that
 * kills; all weakly.
 *
 * If it defined OpenMP or MPI functions, a link with --as-needed could drop the real library. */
#include "base/elf/symbols.h"
#include "base/system/sys.h"
#include "markers/feature.h"
#include "markers/instance.h"
#include "markers/program_calls.h"

const bool runtime_is_preload = false;
const struct feature *const features[] = {COMMON_FEATURES, NULL};

/* Elsewhere base/system/sys.h uses syscall(), so it cannot be replaced. */
#if defined(__x86_64__) || defined(__aarch64__)

static long call_kernel(long number, long a, long b, long c, long d, long e, long f)
{
    const long result = system_call_unchecked(number, a, b, c, d, e, f);
    if (result >= 0 || result <= -4096)
        return result;
    errno = (int)-result;
    return -1;
}

static system_caller *next_syscall;
static int (*next_prctl)(int option, ...);

/* A program that is linked statically has no others. */
static __attribute__((constructor(101))) void find_next(void)
{
    KEEP_ERRNO;
    system_caller *const found = symbols_find("syscall", &next_syscall);
    __atomic_store_n(&next_prctl, symbols_find("prctl", &next_syscall), __ATOMIC_RELAXED);
    /* Pairs with the load in next_caller(). */
    __atomic_store_n(&next_syscall, found ? found : call_kernel, __ATOMIC_RELEASE);
}

static system_caller *next_caller(void)
{
    if (unlikely(!__atomic_load_n(&next_syscall, __ATOMIC_ACQUIRE)))
        find_next();
    return next_syscall;
}

/* On both processors, variadic arguments travel like named ones. */
EXPORT __attribute__((weak)) long any_system_call(long number, long a, long b, long c, long d,
                                                  long e, long f) __asm__("syscall");
EXPORT __attribute__((weak)) int any_prctl(int option, long a, long b, long c,
                                           long d) __asm__("prctl");

long any_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (unlikely(program_call_matters(number, a)) && !other_instance())
        return WITHOUT_TAIL_CALL(program_call(next_caller(), number, a, b, c, d, e));
    return WITHOUT_TAIL_CALL(next_caller()(number, a, b, c, d, e, f));
}

int any_prctl(int option, long a, long b, long c, long d)
{
    system_caller *const caller = next_caller();
    if (program_call_matters(SYS_prctl, option) && !other_instance())
        return (int)program_call(caller, SYS_prctl, option, a, b, c, d);
    return next_prctl ? next_prctl(option, a, b, c, d)
                      : (int)caller(SYS_prctl, option, a, b, c, d, 0);
}

#endif
