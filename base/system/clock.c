#include "base/system/clock.h"

#include <sys/auxv.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/elf/symbols.h"
#include "base/system/file.h"
#include "base/system/sys.h"
#include "base/text/text.h"

bool ticks_come_from_cpu;

static struct moment {
    uint64_t ticks, ns;
} origin;

typedef int clock_reader(clockid_t clock, struct timespec *now);
static clock_reader *read_in_vdso;

static void read_in_libc(struct timespec *now)
{
    KEEP_ERRNO;
    clock_gettime(CLOCK_MONOTONIC, now);
}

/* The vDSO makes the system call for CPU clocks, and for all with some clock sources. */
bool clock_is_allowed(void)
{
    return sandbox_is_absent() || sandbox_allows(SYS_clock_gettime, NULL);
}

/* Libc comes last: a program may run under a library that fakes the time. */
uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    if (!clock_is_allowed())
        return 0;
    if (read_in_vdso)
        read_in_vdso(clock, &now);
    else if (clock == CLOCK_MONOTONIC)
        read_in_libc(&now);
    else
        sys(clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Markers refine the tick rate now and then, and must not enter the kernel for it. */
static void find_vdso(void)
{
#if defined(__x86_64__) || defined(__aarch64__)
    const void *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
    void *found = vdso ? symbols_find_within("__vdso_clock_gettime", vdso) : NULL;
    if (vdso && !found)
        found = symbols_find_within("__kernel_clock_gettime", vdso);
    read_in_vdso = (clock_reader *)found;
#endif
}

static bool cpu_counter_is_steady(void)
{
#if defined(__x86_64__)
    /* The kernel drops the TSC from this list when it drifts between CPUs or stops. */
    char list[256];
    if (file_read_text("/sys/devices/system/clocksource/clocksource0/available_clocksource", list,
                       sizeof list) > 0) {
        struct span rest = span_of(list), source;
        while (span_next(&rest, ' ', &source))
            if (span_is(source, "tsc"))
                return true;
        return false;
    }
    const uint32_t invariant_tsc = 1 << 8;
    uint32_t a, b, c, d;
    return __get_cpuid(0x80000007, &a, &b, &c, &d) && (d & invariant_tsc);
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

/* The tightest of a few tries, since any one of them may be interrupted. */
static struct moment moment_now(void)
{
    struct moment best = {0};
    uint64_t tightest = UINT64_MAX;
    for (uint32_t attempt = 0; attempt < 3; attempt++) {
        const uint64_t before = cpu_ticks();
        const uint64_t ns = clock_ns(CLOCK_MONOTONIC_RAW);
        const uint64_t took = cpu_ticks() - before;
        if (took < tightest) {
            tightest = took;
            best = (struct moment){before + took / 2, ns};
        }
    }
    return best;
}

void ticks_start(void)
{
    find_vdso();
    ticks_come_from_cpu = cpu_counter_is_steady();
    if (ticks_come_from_cpu)
        origin = moment_now();
}

double ticks_per_second(void)
{
    static double rate = 1e9;
    static uint64_t measured_over;
    double result;
    if (ticks_come_from_cpu &&
        cpu_ticks() - origin.ticks > 2 * __atomic_load_n(&measured_over, __ATOMIC_ACQUIRE)) {
        const struct moment now = moment_now();
        if (now.ns > origin.ns && now.ticks > origin.ticks) {
            result = (double)(now.ticks - origin.ticks) * 1e9 / (double)(now.ns - origin.ns);
            __atomic_store(&rate, &result, __ATOMIC_RELAXED);
            /* Pairs with the load above: whoever skips the measurement sees its result. */
            __atomic_store_n(&measured_over, now.ticks - origin.ticks, __ATOMIC_RELEASE);
        }
    }
    __atomic_load(&rate, &result, __ATOMIC_RELAXED);
    return result;
}
