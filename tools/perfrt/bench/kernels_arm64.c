/* Kernels for arm64, where every core has NEON. */
#include "tools/perfrt/bench/kernels.h"

#if defined(__aarch64__)

// clang-format off
#define CLOBBERS "cc", "memory", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9",       \
    "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22",     \
    "v23", "v31"

/* Four pipes with a latency of four need sixteen chains, and A64FX's two with nine eighteen. */
#define EACH_OF_24(code)                                                                           \
    ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23\n" code "\n.endr\n"
#define EACH_OF_8(code) ".irp i,0,1,2,3,4,5,6,7\n" code "\n.endr\n"

/* Loads or stores 128 bytes, and advances the pointer. */
#define PAIRS(op, pointer, a, b, c, d, e, f, g, h)                                                 \
    op " q" #a ", q" #b ", [" pointer "]\n" op " q" #c ", q" #d ", [" pointer ", 32]\n"            \
    op " q" #e ", q" #f ", [" pointer ", 64]\n" op " q" #g ", q" #h ", [" pointer ", 96]\n"        \
    "add " pointer ", " pointer ", 128\n"
#define LOW(op, pointer) PAIRS(op, pointer, 0, 1, 2, 3, 4, 5, 6, 7)
#define HIGH(op, pointer) PAIRS(op, pointer, 16, 17, 18, 19, 20, 21, 22, 23)
#define LOW_WITH_HIGH(op, last)                                                                    \
    op(0, 16, last) op(1, 17, last) op(2, 18, last) op(3, 19, last)                                \
    op(4, 20, last) op(5, 21, last) op(6, 22, last) op(7, 23, last)
#define ADD(low, high, unused) "add v" #low ".2d, v" #low ".2d, v" #high ".2d\n"
#define MULTIPLY_ADD(low, high, factor) "fmla v" #low ".2d, v" #high ".2d, v" #factor ".2d\n"

#define SWEEPS(rewind, body)                                                                       \
    "1:\n" rewind "\n.p2align 6\n2:\n" body body                                                   \
    "cmp %[p], %[end]\n b.lo 2b\n subs %[passes], %[passes], 1\n b.ne 1b\n"

static void load(uint64_t *sums, const void *from, size_t bytes, uint64_t passes)
{
    const char *p;
    __asm__ volatile(
        EACH_OF_8("ldr q\\i, [%[sums], \\i*16]")
        SWEEPS("mov %[p], %[from]", HIGH("ldp", "%[p]") LOW_WITH_HIGH(ADD, 0))
        EACH_OF_8("str q\\i, [%[sums], \\i*16]")
        : [p] "=&r"(p), [passes] "+&r"(passes)
        : [sums] "r"(sums), [from] "r"(from), [end] "r"((const char *)from + bytes)
        : CLOBBERS);
}

static void copy(void *to, const void *from, size_t bytes, uint64_t passes)
{
    const char *p, *q;
    __asm__ volatile(
        SWEEPS("mov %[p], %[from]\n mov %[q], %[to]", LOW("ldp", "%[p]") LOW("stp", "%[q]"))
        : [p] "=&r"(p), [q] "=&r"(q), [passes] "+&r"(passes)
        : [to] "r"(to), [from] "r"(from), [end] "r"((const char *)from + bytes)
        : CLOBBERS);
}

static void triad(double *a, const double *b, const double *c, const double *factor, size_t bytes,
                  uint64_t passes)
{
    const char *p, *q, *s;
    __asm__ volatile(
        "ld1r {v31.2d}, [%[factor]]\n"
        SWEEPS("mov %[p], %[b]\n mov %[q], %[c]\n mov %[s], %[a]",
               HIGH("ldp", "%[p]") LOW("ldp", "%[q]") LOW_WITH_HIGH(MULTIPLY_ADD, 31)
               LOW("stp", "%[s]"))
        : [p] "=&r"(p), [q] "=&r"(q), [s] "=&r"(s), [passes] "+&r"(passes)
        : [a] "r"(a), [b] "r"(b), [c] "r"(c), [factor] "r"(factor),
          [end] "r"((const char *)b + bytes)
        : CLOBBERS);
}

#define PEAK(name, type, lanes)                                                                    \
    static void name(type sums[], const type *factor, uint64_t rounds)                             \
    {                                                                                              \
        __asm__ volatile(                                                                          \
            "ld1r {v31." lanes "}, [%[factor]]\n" EACH_OF_24("movi v\\i\\().16b, 0")               \
            ".p2align 6\n1:\n" EACH_OF_24("fmla v\\i\\()." lanes ", v31." lanes ", v31." lanes)    \
            "subs %[rounds], %[rounds], 1\n b.ne 1b\n" EACH_OF_24("str q\\i, [%[sums], \\i*16]")   \
            : [rounds] "+&r"(rounds)                                                               \
            : [sums] "r"(sums), [factor] "r"(factor)                                               \
            : CLOBBERS);                                                                           \
    }

PEAK(peak_dp, double, "2d")
PEAK(peak_sp, float, "4s")

static void *chase(void *at, uint64_t rounds)
{
    __asm__ volatile("1:\n.rept %c[steps]\n ldr %[at], [%[at]]\n.endr\n"
                     "subs %[rounds], %[rounds], 1\n b.ne 1b"
                     : [at] "+r"(at), [rounds] "+r"(rounds)
                     : [steps] "i"(KERNEL_CHASE_STEPS)
                     : "cc", "memory");
    return at;
}
// clang-format on

const struct kernel_set kernel_sets[] = {
    {"neon", NULL, 24 * 16, 0, load, copy, triad, peak_dp, peak_sp, chase},
    {0},
};

#endif
