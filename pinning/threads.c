#include "pinning/threads.h"

#include <stddef.h>

#include "base/system/memory.h"
#include "base/text/text.h"

/* Prefixes, since Python wheels rename their copies: libgomp-a34b3233.so.1. */
static const struct origin origins[] = {
    {"libgomp", THREAD_OPENMP, true},
    {"libomp.", THREAD_OPENMP, true},
    {"libomp-", THREAD_OPENMP, true},
    {"libomp5", THREAD_OPENMP, true},
    {"libiomp", THREAD_OPENMP, true},
    {"libnvomp", THREAD_OPENMP, true},

    {"libopenblas", THREAD_POOL, true},
    {"libscipy_openblas", THREAD_POOL, true},
    {"libblas.", THREAD_POOL, true},
    {"libblis", THREAD_POOL, true},
    {"libmkl_", THREAD_POOL, true},
    {"libtbb", THREAD_POOL, true},
    {"libfftw3", THREAD_POOL, true},
    {"libarrow", THREAD_POOL, true},

    {"libmpi.", THREAD_MPI, false},
    {"libmpich", THREAD_MPI, false},
    {"libopen-pal", THREAD_MPI, false},
    {"libopen-rte", THREAD_MPI, false},
    {"libpmix", THREAD_MPI, false},
    {"libucs", THREAD_MPI, false},
    {"libfabric", THREAD_MPI, false},
    {"libpsm", THREAD_MPI, false},

    /* The JVM starts collector, compiler and Java threads alike, so none can be told for a worker.
     */
    {"libjvm", THREAD_HELPER, true},
    {"libjli", THREAD_HELPER, false},
    {"libcuda", THREAD_HELPER, false},
    {"libhsa-runtime", THREAD_HELPER, false},
    {"libamdhip", THREAD_HELPER, false},
    {"libze_", THREAD_HELPER, false},
    {"libjemalloc", THREAD_HELPER, false},
    {"libzmq", THREAD_HELPER, false},
};

const struct origin *origin_find(const char *file_name)
{
    static const struct origin application = {"", THREAD_APP, false};
    struct span name = span_of(file_name);
    for (size_t i = 0; i < COUNT_OF(origins); i++)
        if (span_skip(&name, origins[i].prefix))
            return &origins[i];
    return &application;
}

bool skip_mask_parse(struct skip_mask *mask, struct span text, struct problem *problem)
{
    struct span digits = span_trim(text);
    span_skip(&digits, "0x");
    bool valid = digits.length > 0;
    for (size_t i = 0; valid && i < digits.length; i++) {
        uint64_t digit;
        valid = span_to_number((struct span){digits.at + i, 1}, 16, &digit);
    }
    if (!valid)
        return problem_set(problem, "it is not a hexadecimal mask; 0x1 skips the first thread "
                                    "created, and 0x6 the second and third");
    mask->digits = digits;
    return true;
}

bool skip_mask_has(const struct skip_mask *mask, uint32_t bit)
{
    uint64_t digit = 0;
    if (bit / 4 < mask->digits.length)
        span_to_number((struct span){mask->digits.at + mask->digits.length - 1 - bit / 4, 1}, 16,
                       &digit);
    return digit >> bit % 4 & 1;
}

bool slots_open(struct slots *slots, uint32_t count)
{
    *slots = (struct slots){memory_take(count * sizeof *slots->users), count};
    return slots->users != NULL;
}

uint32_t slots_least_used(const struct slots *slots)
{
    uint32_t best = 0;
    for (uint32_t slot = 1; slot < slots->count && slots->users[best]; slot++)
        if (slots->users[slot] < slots->users[best])
            best = slot;
    return best;
}
