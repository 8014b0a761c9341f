#include "tools/perfrt/bench/bench.h"

#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    PAGE = 4096,
    /* Between the arrays' offsets in a page. The stored one comes first, so that no load looks to
     * the core like a recent store. */
    STAGGER = 320,
    PEAK_ROUNDS = 1 << 16, /* few enough that a float holds the sum exactly */
    CHASE_ROUNDS = 64,
};

static const double triad_factor = 3;

static uint32_t array_count(enum kernel kernel)
{
    return kernel == KERNEL_TRIAD ? 3 : kernel == KERNEL_COPY ? 2 : 1;
}

uint64_t work_fit(const struct bench *bench, enum kernel kernel, uint64_t bytes)
{
    const uint64_t unit =
        kernel == KERNEL_LATENCY ? bench->stride : array_count(kernel) * KERNEL_BLOCK;
    return bytes / unit * unit;
}

double work_in_pass(const struct bench *bench, const struct figure *figure)
{
    if (kernel_is_peak(figure->kernel)) {
        const size_t sums = bench->set->sums_bytes /
                            (figure->kernel == KERNEL_PEAK_DP ? sizeof(double) : sizeof(float));
        return 2.0 * PEAK_ROUNDS * (double)sums;
    }
    return figure->kernel == KERNEL_LATENCY ? CHASE_ROUNDS * KERNEL_CHASE_STEPS
                                            : (double)figure->bytes;
}

/* A permutation of 0 to count - 1 that needs no table. Each step permutes the numbers below the
 * next power of two, and one that lands beyond `count` goes round again. */
static uint64_t shuffled(uint64_t index, uint64_t count)
{
    const int bits = 64 - __builtin_clzll((count - 1) | 1);
    const uint64_t mask = UINT64_MAX >> (64 - bits);
    do {
        for (int round = 0; round < 3; round++) {
            index = (index * UINT64_C(0x9e3779b97f4a7c15) + UINT64_C(0x632be59bd9b4e019)) & mask;
            index ^= index >> (bits + 1) / 2;
        }
    } while (index >= count);
    return index;
}

static void **link_at(const struct work *work, uint64_t step)
{
    const uint64_t index = step % work->links;
    const uint64_t place = work->bench->random_order ? shuffled(index, work->links) : index;
    return (void **)((char *)work->arrays[0] + place * work->bench->stride);
}

static void build_chain(struct work *work)
{
    work->links = work->array_bytes / work->bench->stride;
    void **link = link_at(work, 0);
    work->at = link;
    for (uint64_t step = 1; step <= work->links; step++) {
        void **next = link_at(work, step);
        *link = next;
        link = next;
    }
}

static void fill_arrays(struct work *work)
{
    const size_t count = work->array_bytes / sizeof(double);
    for (uint32_t array = 0; array < array_count(work->kernel); array++)
        for (size_t i = 0; i < count; i++)
            work->arrays[array][i] = (double)(int64_t)(i + array + 1);
    for (size_t i = 0; work->kernel == KERNEL_LOAD && i < count; i++) {
        uint64_t word;
        memcpy(&word, &work->arrays[0][i], sizeof word);
        work->sum += (i * sizeof word & work->bench->set->unsummed_bytes) ? 0 : word;
    }
}

int work_start(struct work *work, const struct bench *bench, const struct figure *figure)
{
    *work = (struct work){.bench = bench, .kernel = figure->kernel};
    if (kernel_is_peak(work->kernel))
        return 0;

    const uint32_t arrays = array_count(work->kernel);
    work->array_bytes = figure->bytes / arrays;
    const size_t spacing = ROUND_UP(work->array_bytes, PAGE) + STAGGER;
    work->mapping_bytes = ROUND_UP(arrays * spacing, HUGE_PAGE) + HUGE_PAGE;
    void *mapping =
        mmap(NULL, work->mapping_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return errno;
    work->mapping = mapping;
    /* Small pages miss in the TLB, and fill a cache's sets unevenly. */
    madvise(mapping, work->mapping_bytes, MADV_HUGEPAGE);
    for (uint32_t array = 0; array < arrays; array++)
        work->arrays[array] = (double *)(ROUND_UP((uintptr_t)mapping, HUGE_PAGE) + array * spacing);
    (work->kernel == KERNEL_LATENCY ? build_chain : fill_arrays)(work);
    return 0;
}

void work_warm(const struct work *work)
{
    uint64_t sums[KERNEL_SUMS_BYTES / sizeof(uint64_t)] = {0};
    const size_t bytes = work->array_bytes / KERNEL_BLOCK * KERNEL_BLOCK;
    for (uint32_t array = 0; bytes && array < array_count(work->kernel); array++)
        work->bench->set->load(sums, work->arrays[array], bytes, 1);
}

static void run_load(struct work *work, uint64_t passes)
{
    uint64_t sums[KERNEL_SUMS_BYTES / sizeof(uint64_t)] = {0}, total = 0;
    work->bench->set->load(sums, work->arrays[0], work->array_bytes, passes);
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        total += sums[i];
    work->wrong |= total != work->sum * passes;
}

static void run_peak(struct work *work, uint64_t passes)
{
    const struct kernel_set *set = work->bench->set;
    const double expected = 1.5 * 1.5 * PEAK_ROUNDS;
    double doubles[KERNEL_SUMS_BYTES / sizeof(double)] = {0};
    float floats[KERNEL_SUMS_BYTES / sizeof(float)] = {0};

    if (work->kernel == KERNEL_PEAK_DP) {
        while (passes--)
            set->peak_dp(doubles, &(double){1.5}, PEAK_ROUNDS);
        for (size_t i = 0; i < set->sums_bytes / sizeof(double); i++)
            work->wrong |= doubles[i] != expected;
    } else {
        while (passes--)
            set->peak_sp(floats, &(float){1.5F}, PEAK_ROUNDS);
        for (size_t i = 0; i < set->sums_bytes / sizeof(float); i++)
            work->wrong |= floats[i] != expected;
    }
}

void work_run(struct work *work, uint64_t passes)
{
    const struct kernel_set *set = work->bench->set;
    double *const *arrays = work->arrays;

    switch (work->kernel) {
    case KERNEL_LOAD:
        run_load(work, passes);
        break;
    case KERNEL_COPY:
        set->copy(arrays[0], arrays[1], work->array_bytes, passes);
        break;
    case KERNEL_TRIAD:
        set->triad(arrays[0], arrays[1], arrays[2], &triad_factor, work->array_bytes, passes);
        break;
    case KERNEL_LATENCY:
        work->at = set->chase(work->at, passes * CHASE_ROUNDS);
        work->steps += passes * CHASE_ROUNDS * KERNEL_CHASE_STEPS;
        work->wrong |= work->at != link_at(work, work->steps);
        break;
    default:
        run_peak(work, passes);
    }
}

bool work_finish(struct work *work)
{
    double *const *arrays = work->arrays;

    if (!work->mapping)
        return !work->wrong;
    if (work->kernel == KERNEL_COPY)
        work->wrong |= memcmp(arrays[0], arrays[1], work->array_bytes) != 0;
    if (work->kernel == KERNEL_TRIAD)
        for (size_t i = 0; i < work->array_bytes / sizeof(double); i++)
            work->wrong |= arrays[0][i] != arrays[1][i] * triad_factor + arrays[2][i];
    munmap(work->mapping, work->mapping_bytes);
    return !work->wrong;
}
