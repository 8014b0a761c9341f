/* Shares of GPUs, on a machine whose GPUs are not numbered in the order of its sockets. */
#include <criterion/criterion.h>

#include "pinning/gpus.h"

enum { CORES = 16, GPUS = 8 };

static struct topology_cpu table[CORES];
static struct topology_device devices[GPUS];
static struct topology topology = {.cpus = table,
                                   .cpu_count = CORES,
                                   .core_count = CORES,
                                   .domain_count = {1, 2, 2, 2, 2},
                                   .gpus = devices,
                                   .gpu_count = GPUS};
static struct resolve_context context;
static struct gpu_ownership ownership = {.among = {0, 1}};

static const struct topology *get_table(struct problem *unused)
{
    (void)unused;
    return &topology;
}

static void make_machine(void)
{
    context.topology = get_table;
    for (uint32_t core = 0; core < CORES; core++) {
        const uint16_t socket = core / (CORES / 2);
        table[core] = (struct topology_cpu){
            .number = core, .core = core, .domain = {0, socket, socket, socket, socket}};
        cpuset_add(&context.job, core);
        for (uint32_t gpu = !socket; gpu < GPUS; gpu += 2)
            cpuset_add(&devices[gpu].near, core);
    }
    context.binding = context.job;
}

TestSuite(pinning_gpus, .init = make_machine);

struct usage {
    uint32_t gpus[GPUS], cpus[CORES], far;
};

static void add_rank(struct usage *usage, int32_t rank, int32_t ranks, uint32_t visible)
{
    struct gpu_list gpus = {0};
    struct cpu_list cpus;
    struct problem problem;
    struct cpuset near = {0};
    for (uint32_t i = 0; i < GPUS; i++)
        if (visible >> i & 1)
            gpus.items[gpus.count++] = (struct gpu_entry){.device = &devices[i], .number = i};
    context.place = (struct rank_place){rank, ranks, rank, ranks};
    cr_assert(resolve_near_gpus(span_of("auto"), &context, &ownership, &gpus, &cpus, &problem) &&
              gpus.count && cpus.count);
    for (uint32_t i = 0; i < gpus.count; i++) {
        usage->gpus[gpus.items[i].number]++;
        cpuset_unite(&near, &gpus.items[i].device->near);
    }
    for (uint32_t i = 0; i < cpus.count; i++) {
        usage->cpus[cpus.cpus[i]]++;
        usage->far += !cpuset_has(&near, cpus.cpus[i]);
    }
}

static bool is_fair(const struct usage *usage, uint32_t ranks, uint32_t visible)
{
    const uint32_t count = (uint32_t)__builtin_popcount(visible);
    const uint32_t least = ranks > count ? ranks / count : 1, most = (ranks + count - 1) / count;
    bool fair = true;
    for (uint32_t i = 0; i < GPUS; i++)
        fair &=
            visible >> i & 1 ? usage->gpus[i] >= least && usage->gpus[i] <= most : !usage->gpus[i];
    for (uint32_t i = 0; i < CORES; i++)
        fair &= usage->cpus[i] <= 1;
    return fair;
}

Test(pinning_gpus, any_ranks_on_any_gpus)
{
    for (uint32_t visible = 1; visible < 1 << GPUS; visible += 7)
        for (int32_t ranks = 1; ranks <= CORES; ranks++) {
            struct usage usage = {0};
            for (int32_t rank = 0; rank < ranks; rank++)
                add_rank(&usage, rank, ranks, visible);
            cr_assert(is_fair(&usage, (uint32_t)ranks, visible) &&
                          (ranks > CORES / 2 || !usage.far),
                      "%d ranks on %x", ranks, visible);
        }
}

Test(pinning_gpus, ranks_with_a_gpu_of_their_own_use_every_cpu)
{
    struct usage usage = {0};
    ownership.owner = GPUS_OF_RANK_ALONE;
    for (int32_t rank = 0; rank < GPUS; rank++)
        add_rank(&usage, rank, GPUS, 1u << rank);
    cr_expect_eq(usage.far, 0);
    for (uint32_t i = 0; i < CORES; i++)
        cr_expect_eq(usage.cpus[i], 1);
}

Test(pinning_gpus, uneven_shares_stay_within_a_socket)
{
    /* Two GPUs at the first socket and three at the second, then the reverse. */
    for (uint32_t visible = 0x1f; visible <= 0x3e; visible *= 2)
        for (int32_t ranks = 2; ranks <= 4; ranks++)
            for (int32_t rank = 0; rank < ranks; rank++) {
                struct usage usage = {0};
                uint32_t at_socket[2] = {0};
                add_rank(&usage, rank, ranks, visible);
                for (uint32_t i = 0; i < GPUS; i++)
                    at_socket[i % 2] += usage.gpus[i];
                cr_expect(!at_socket[0] || !at_socket[1], "%d of %d on %x", rank, ranks, visible);
            }
}

/* Each digit is the first core of a rank's binding. */
static uint32_t far_cpus_if_bound(const char *firsts, uint32_t size)
{
    struct usage usage = {0};
    const int32_t ranks = (int32_t)span_of(firsts).length;
    for (int32_t rank = 0; rank < ranks; rank++) {
        uint64_t first;
        cr_assert(span_to_number((struct span){firsts + rank, 1}, 16, &first));
        context.binding = (struct cpuset){{((UINT64_C(1) << size) - 1) << first}};
        add_rank(&usage, rank, ranks, 0xff);
    }
    cr_expect(is_fair(&usage, (uint32_t)ranks, 0xff), "%s", firsts);
    return usage.far;
}

Test(pinning_gpus, ranks_that_a_launcher_has_bound)
{
    cr_expect_eq(far_cpus_if_bound("0808", 8), 0);
    cr_expect_eq(far_cpus_if_bound("0088", 8), 0);
    cr_expect_eq(far_cpus_if_bound("c084", 4), 0);
    cr_expect_eq(far_cpus_if_bound("08192a3b", 1), 0);
    cr_expect_eq(far_cpus_if_bound("012389ab", 1), 0);
    cr_expect_eq(far_cpus_if_bound("01234567", 1), 4);
}
