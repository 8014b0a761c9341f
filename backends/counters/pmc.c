#include "backends/counters/pmc.h"

#include "backends/events/pmu.h"
#include "base/elf/symbols.h"

/* The start of the kernel's struct rseq. */
struct rseq_area {
    uint32_t cpu_at_start;
    int32_t cpu; /* negative unless the thread is registered */
    uint64_t sequence;
};

/* Of the area from the thread pointer. A thread can register only one, so perfrt uses that of glibc
 * 2.35 or later, and never takes the place of the program's own. */
static const ptrdiff_t *area_offset;
static bool has_one_kind_of_core;

void pmc_configure(void)
{
    const uint32_t *const size = symbols_find("__rseq_size", NULL);
    area_offset = size && *size ? symbols_find("__rseq_offset", NULL) : NULL;
    has_one_kind_of_core = pmu_cores()->count == 1 && !pmu_cores()->hybrid;
}

static __attribute__((unused)) uint64_t *registered_sequence(char *thread_pointer)
{
    struct rseq_area *area = area_offset ? (void *)(thread_pointer + *area_offset) : NULL;
    return area && __atomic_load_n(&area->cpu, __ATOMIC_RELAXED) >= 0 ? &area->sequence : NULL;
}

#if defined(__x86_64__)

/* The permission for rdpmc belongs to the address space, and a forked child inherits it. */
uint64_t *pmc_sequence(uint64_t *spare)
{
    char *thread_pointer;
    __asm__("mov %%fs:0, %0" : "=r"(thread_pointer));
    uint64_t *const sequence = registered_sequence(thread_pointer);
    return sequence || !has_one_kind_of_core ? sequence : spare;
}

/* The kernel resets top-down's slots and metrics as it reads them. */
bool pmc_source(uint32_t index, uint32_t *source)
{
    const uint32_t metrics = 1 << 29, slots = 1 << 30 | 3;
    *source = index - 1;
    return index && !(*source & metrics) && *source != slots;
}

#else

/* On arm64 the permission goes with the thread's events, so it can be lost on any machine. */
uint64_t *pmc_sequence(uint64_t *spare)
{
    (void)spare;
#if defined(__aarch64__)
    return registered_sequence(__builtin_thread_pointer());
#else
    return NULL;
#endif
}

bool pmc_source(uint32_t index, uint32_t *source)
{
    *source = (index - 1) * PMC_ENTRY_BYTES;
    return index >= 1 && index <= PMC_ARM_COUNTERS;
}

#endif
