/* Kernels for x86-64. Each macro takes the registers' prefix and their width in bytes. */
#include "tools/perfrt/bench/kernels.h"

#if defined(__x86_64__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are strings to be joined
// clang-format off
#define CLOBBERS "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",   \
    "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

#define EACH_OF_8(code) ".irp i,0,1,2,3,4,5,6,7\n" code "\n.endr\n"
/* Two pipes with a latency of five need ten chains. */
#define EACH_OF_14(code) ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13\n" code "\n.endr\n"

/* Pointers advance, since an indexed address costs Intel's cores a micro-operation. */
#define SWEEPS(rewind, body, advance)                                                              \
    "1:\n" rewind "\n.p2align 6\n2:\n" EACH_OF_8(body) advance "\n"                                \
    "cmp %[end], %[p]\n jb 2b\n dec %[passes]\n jnz 1b\n"

/* Every other vector is only loaded: two additions a cycle would leave no port for the loop. */
#define LOAD(name, r, width, move, add, finish)                                                    \
    static void name(uint64_t *sums, const void *from, size_t bytes, uint64_t passes)              \
    {                                                                                              \
        const char *p;                                                                             \
        __asm__ volatile(                                                                          \
            EACH_OF_8(move " \\i*" width "(%[sums]), %%" r "\\i")                                  \
            SWEEPS("mov %[from], %[p]",                                                            \
                   ".if \\i & 1\n" move " \\i*" width "(%[p]), %%" r "8\n.else\n" add "\n.endif",   \
                   "add $8*" width ", %[p]")                                                       \
            EACH_OF_8(move " %%" r "\\i, \\i*" width "(%[sums])") finish                           \
            : [p] "=&r"(p), [passes] "+&r"(passes)                                                 \
            : [sums] "r"(sums), [from] "r"(from), [end] "r"((const char *)from + bytes)            \
            : CLOBBERS);                                                                           \
    }

#define COPY(name, r, width, move, finish)                                                         \
    static void name(void *to, const void *from, size_t bytes, uint64_t passes)                    \
    {                                                                                              \
        const char *p, *q;                                                                         \
        __asm__ volatile(                                                                          \
            SWEEPS("mov %[from], %[p]\n mov %[to], %[q]",                                          \
                   move " \\i*" width "(%[p]), %%" r "\\i\n"                                       \
                   move " %%" r "\\i, \\i*" width "(%[q])",                                        \
                   "add $8*" width ", %[p]\n add $8*" width ", %[q]") finish                       \
            : [p] "=&r"(p), [q] "=&r"(q), [passes] "+&r"(passes)                                   \
            : [to] "r"(to), [from] "r"(from), [end] "r"((const char *)from + bytes)                \
            : CLOBBERS);                                                                           \
    }

#define TRIAD(name, r, width, move, spread, multiply_add, finish)                                  \
    static void name(double *a, const double *b, const double *c, const double *factor,            \
                     size_t bytes, uint64_t passes)                                                \
    {                                                                                              \
        const char *p, *q, *s;                                                                     \
        __asm__ volatile(                                                                          \
            spread "\n"                                                                            \
            SWEEPS("mov %[b], %[p]\n mov %[c], %[q]\n mov %[a], %[s]",                             \
                   move " \\i*" width "(%[p]), %%" r "\\i\n" multiply_add "\n"                     \
                   move " %%" r "\\i, \\i*" width "(%[s])",                                        \
                   "add $8*" width ", %[p]\n add $8*" width ", %[q]\n add $8*" width ", %[s]")     \
            finish                                                                                 \
            : [p] "=&r"(p), [q] "=&r"(q), [s] "=&r"(s), [passes] "+&r"(passes)                     \
            : [a] "r"(a), [b] "r"(b), [c] "r"(c), [factor] "r"(factor),                            \
              [end] "r"((const char *)b + bytes)                                                   \
            : CLOBBERS);                                                                           \
    }

#define PEAK(name, type, r, width, move, spread, zero, multiply_add, finish)                       \
    static void name(type sums[], const type *factor, uint64_t rounds)                             \
    {                                                                                              \
        __asm__ volatile(                                                                          \
            spread "\n" EACH_OF_14(zero)                                                           \
            ".p2align 6\n1:\n" EACH_OF_14(multiply_add) "dec %[rounds]\n jnz 1b\n"                 \
            EACH_OF_14(move " %%" r "\\i, \\i*" width "(%[sums])") finish                          \
            : [rounds] "+&r"(rounds)                                                               \
            : [sums] "r"(sums), [factor] "r"(factor)                                               \
            : CLOBBERS);                                                                           \
    }

#define FUSED_PEAK(name, type, r, width, letter)                                                   \
    PEAK(name, type, r, width, "vmovups", "vbroadcasts" letter " (%[factor]), %%" r "15",          \
         "vpxor %%xmm\\i, %%xmm\\i, %%xmm\\i",                                                     \
         "vfmadd231p" letter " %%" r "15, %%" r "15, %%" r "\\i", "vzeroupper")

#define AVX_KERNELS(set, r, width)                                                                 \
    LOAD(set##_load, r, width, "vmovups",                                                          \
         "vpaddq \\i*" width "(%[p]), %%" r "\\i, %%" r "\\i", "vzeroupper")                       \
    COPY(set##_copy, r, width, "vmovups", "vzeroupper")                                            \
    TRIAD(set##_triad, r, width, "vmovupd", "vbroadcastsd (%[factor]), %%" r "15",                 \
          "vfmadd213pd \\i*" width "(%[q]), %%" r "15, %%" r "\\i", "vzeroupper")                  \
    FUSED_PEAK(set##_peak_dp, double, r, width, "d")                                               \
    FUSED_PEAK(set##_peak_sp, float, r, width, "s")

AVX_KERNELS(avx512, "zmm", "64")
AVX_KERNELS(avx2, "ymm", "32")

#define SSE_SPREAD(letter)                                                                         \
    "movs" letter " (%[factor]), %%xmm15\n shufp" letter " $0, %%xmm15, %%xmm15"
#define SSE_PEAK(name, type, letter)                                                               \
    PEAK(name, type, "xmm", "16", "movups", SSE_SPREAD(letter), "pxor %%xmm\\i, %%xmm\\i",         \
         "movaps %%xmm15, %%xmm14\n mulp" letter " %%xmm15, %%xmm14\n"                             \
         "addp" letter " %%xmm14, %%xmm\\i", "")

LOAD(sse2_load, "xmm", "16", "movups", "paddq \\i*16(%[p]), %%xmm\\i", "")
COPY(sse2_copy, "xmm", "16", "movups", "")
TRIAD(sse2_triad, "xmm", "16", "movupd", SSE_SPREAD("d"),
      "mulpd %%xmm15, %%xmm\\i\n addpd \\i*16(%[q]), %%xmm\\i", "")
SSE_PEAK(sse2_peak_dp, double, "d")
SSE_PEAK(sse2_peak_sp, float, "s")

static void *chase(void *at, uint64_t rounds)
{
    __asm__ volatile("1:\n.rept %c[steps]\n mov (%[at]), %[at]\n.endr\n dec %[rounds]\n jnz 1b"
                     : [at] "+r"(at), [rounds] "+r"(rounds)
                     : [steps] "i"(KERNEL_CHASE_STEPS)
                     : "cc", "memory");
    return at;
}
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512f");
}

static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

#define KERNELS(set) set##_load, set##_copy, set##_triad, set##_peak_dp, set##_peak_sp, chase

const struct kernel_set kernel_sets[] = {
    {"avx512", has_avx512, 14 * 64, 64, KERNELS(avx512)},
    {"avx2", has_avx2, 14 * 32, 32, KERNELS(avx2)},
    {"sse2", NULL, 14 * 16, 16, KERNELS(sse2)},
    {0},
};

#endif
