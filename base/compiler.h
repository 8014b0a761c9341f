/* Short names for the GNU extensions that the project uses. */
#pragma once

#include <assert.h>
#include <errno.h>

#define EXPORT __attribute__((visibility("default")))
/* Any other model calls into the loader, which may allocate. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((noinline, cold))
#define PRINTF(format_at, first) __attribute__((format(printf, format_at, first)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ROUND_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))

/* For qsort: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* If `begin` is true, runs the statement that follows, and then `end`. Do not jump out of it. */
#define BETWEEN(begin, end) BETWEEN_AT(__LINE__, begin, end)
#define BETWEEN_AT(line, begin, end) BETWEEN_AS(line, begin, end)
#define BETWEEN_AS(line, begin, end)                                                               \
    for (int open##line = (begin); open##line; open##line = ((end), 0))

/* Keeps the compiler from moving memory accesses across; costs no instruction. */
#define compiler_barrier() __asm__ volatile("" ::: "memory")

/* For a hook that names more arguments than its caller may have passed. A tail call would write to
 * the last one's place on the stack, where that caller has a variable. */
#define WITHOUT_TAIL_CALL(call)                                                                    \
    ({                                                                                             \
        const long call_result = (call);                                                           \
        compiler_barrier();                                                                        \
        call_result;                                                                               \
    })

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

/* errno is put back when the enclosing block ends. */
#define KEEP_ERRNO const int kept_errno __attribute__((cleanup(restore_errno), unused)) = errno

/* What must hold wherever it is stated. Only the sanitizer builds check it, since the shipped
 * runtime never stops a program. */

#ifdef PERFRT_CHECKS_INVARIANTS
#define INVARIANT(condition) assert(condition)
#else
#define INVARIANT(condition) ((void)sizeof(!(condition)))
#endif

/* Hides where a value comes from, so that the compiler does not compute it in a longer way. */
#define KEEP_IN_REGISTER(value) __asm__("" : "+r"(value))

/* For a large array without initialiser, of which most processes touch little. Kept apart from it,
 * the small variables share few pages, each of which costs a fault at the start. Compilers know
 * that a section of this name holds only zeros, and on these machines linkers put it right after
 * .bss. */
#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(PERFRT_CHECKS_INVARIANTS)
#define SELDOM_TOUCHED __attribute__((section(".sbss.seldom_touched")))
#else
#define SELDOM_TOUCHED
#endif
