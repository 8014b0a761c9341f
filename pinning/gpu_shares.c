#include "pinning/gpus.h"

/* The GPUs in the order of their CPUs, cut into a hand for each rank. */
struct deal {
    struct machine machine;
    const struct gpu_list *gpus;
    uint32_t order[MOST_GPUS];
    uint32_t ranks;
    enum gpu_owner owner; /* unless it is the job, every hand has them all */
    uint64_t larger;      /* with fewer ranks than GPUs, the hands that have one more */
};

struct hand {
    uint32_t first, end; /* in `order` */
};

static const struct cpuset *near_of(const struct deal *deal, uint32_t position)
{
    return &deal->gpus->items[deal->order[position]].device->near;
}

static uint32_t first_cpu_in(const struct topology *topology, const struct cpuset *set)
{
    uint32_t i = 0;
    while (i < topology->cpu_count && !cpuset_has(set, topology->cpus[i].number))
        i++;
    return i;
}

static void sort_by_place(struct deal *deal)
{
    uint32_t places[MOST_GPUS];
    for (uint32_t i = 0; i < deal->gpus->count; i++) {
        uint32_t at = i;
        places[i] = first_cpu_in(deal->machine.topology, &deal->gpus->items[i].device->near);
        for (; at && places[deal->order[at - 1]] > places[i]; at--)
            deal->order[at] = deal->order[at - 1];
        deal->order[at] = i;
    }
}

static struct hand hand_of(const struct deal *deal, uint32_t index)
{
    const uint32_t count = deal->gpus->count, ranks = deal->ranks;
    if (deal->owner != GPUS_OF_JOB || ranks <= 1)
        return (struct hand){0, count};
    if (ranks > count)
        return (struct hand){index * count / ranks, index * count / ranks + 1};
    const uint32_t earlier = (uint32_t)__builtin_popcountll(deal->larger & ~(UINT64_MAX << index));
    const uint32_t first = index * (count / ranks) + earlier;
    return (struct hand){first, first + count / ranks + (deal->larger >> index & 1)};
}

/* How much it is worth that a hand begins at this position. */
static uint32_t border_before(const struct deal *deal, uint32_t position)
{
    const struct topology *topology = deal->machine.topology;
    if (position == deal->gpus->count)
        return 0;
    const uint32_t a = first_cpu_in(topology, near_of(deal, position - 1));
    const uint32_t b = first_cpu_in(topology, near_of(deal, position));
    if (a == b || b == topology->cpu_count)
        return 0;
    const struct topology_cpu *cpus = topology->cpus;
    return cpus[a].domain[DOMAIN_SOCKET] != cpus[b].domain[DOMAIN_SOCKET] ? MOST_GPUS * MOST_GPUS
           : cpus[a].domain[DOMAIN_NUMA] != cpus[b].domain[DOMAIN_NUMA]   ? MOST_GPUS
                                                                          : 1;
}

/* Puts the larger hands where the fewest reach across a socket or a NUMA node. */
static void choose_larger_hands(struct deal *deal)
{
    const uint32_t each = deal->gpus->count / deal->ranks, extra = deal->gpus->count % deal->ranks;
    struct choice {
        uint32_t worth; /* 0 if there is none */
        uint64_t larger;
    } best[MOST_GPUS + 1] = {{1, 0}}; /* for the hands so far, by how many of them are larger */
    for (uint32_t hand = 0; each && hand < deal->ranks; hand++)
        for (uint32_t used = extra + 1; used--;) {
            if (used && best[used - 1].worth > best[used].worth)
                best[used] = (struct choice){best[used - 1].worth,
                                             best[used - 1].larger | UINT64_C(1) << hand};
            if (best[used].worth)
                best[used].worth += border_before(deal, (hand + 1) * each + used);
        }
    deal->larger = best[extra].larger;
}

static bool hand_lies_at(const struct deal *deal, uint32_t index, const struct cpuset *place)
{
    const struct hand hand = hand_of(deal, index);
    for (uint32_t i = hand.first; i < hand.end; i++)
        if (cpuset_equal(near_of(deal, i), place))
            return true;
    return false;
}

/* Moves the CPUs near a GPU from `left` to the result. */
static struct machine take_place(struct machine *left, const struct cpuset *place)
{
    struct machine taken = *left;
    for (size_t i = 0; i < COUNT_OF(place->words); i++) {
        taken.allowed.words[i] &= place->words[i];
        left->allowed.words[i] &= ~place->words[i];
    }
    return taken;
}

static bool add_share(struct machine *mine, const struct machine *place, struct share share)
{
    struct cpu_list part = {0};
    struct problem ignored;
    if (!share_of_machine(place, share, &part, &ignored))
        return false;
    for (uint32_t slot = 0; slot < part.count; slot++)
        cpuset_add(&mine->allowed, part.cpus[slot]);
    return true;
}

/* The CPUs of each place go to the ranks that have a GPU there. False if some rank gets none, or
 * none of its own; every rank finds that alike. */
static bool share_near_cpus(const struct deal *deal, uint32_t rank, struct cpu_list *cpus)
{
    struct machine left = deal->machine, mine = {.topology = left.topology};
    struct cpuset served = {0}; /* ranks */
    struct problem ignored;
    for (uint32_t i = 0; i < deal->gpus->count; i++) {
        const struct cpuset *place = near_of(deal, i);
        const struct machine here = take_place(&left, place);
        struct share share = {0, 0};
        if (!cpuset_count(&here.allowed))
            continue;
        for (uint32_t other = 0; other < deal->ranks; other++)
            if (hand_lies_at(deal, other, place)) {
                cpuset_add(&served, other);
                share.index += other < rank;
                share.count++;
            }
        if (share.count > cpuset_count(&here.allowed))
            return false;
        if (hand_lies_at(deal, rank, place) && !add_share(&mine, &here, share))
            return false;
    }
    return cpuset_count(&served) == deal->ranks &&
           domain_list(&mine, WHOLE_NODE, ORDER_FAST_FIRST, cpus, &ignored);
}

/* Which of the machine's GPUs at its place it is. */
static struct share share_of_place(const struct topology *topology,
                                   const struct topology_device *gpu)
{
    struct share share = {0, 0};
    for (uint32_t i = 0; i < topology->gpu_count; i++)
        if (cpuset_equal(&topology->gpus[i].near, &gpu->near)) {
            share.index += &topology->gpus[i] < gpu;
            share.count++;
        }
    return share;
}

/* Where no two ranks have the same GPU, a place's CPUs can be divided by its GPUs. False if
 * dividing by the ranks gives more. */
static bool share_cpus_by_gpu(const struct deal *deal, const struct gpu_ownership *ownership,
                              struct cpu_list *cpus)
{
    struct machine mine = {.topology = deal->machine.topology};
    struct problem ignored;
    for (uint32_t i = 0; i < deal->gpus->count; i++) {
        const struct topology_device *gpu = deal->gpus->items[i].device;
        const struct share share = share_of_place(mine.topology, gpu);
        struct machine all = deal->machine;
        const struct machine here = take_place(&all, &gpu->near);
        if (share.count > deal->ranks * deal->gpus->count || !add_share(&mine, &here, share))
            return false;
    }
    const struct machine taken = take_place(&mine, &ownership->taken);
    return share_of_machine(cpuset_count(&mine.allowed) ? &mine : &taken, ownership->among, cpus,
                            &ignored);
}

static uint32_t count_near(const struct deal *deal, uint32_t index, const struct cpu_list *cpus)
{
    const struct hand hand = hand_of(deal, index);
    uint32_t count = 0;
    for (uint32_t i = hand.first; i < hand.end; i++)
        for (uint32_t slot = 0; slot < cpus->count; slot++)
            count += cpuset_has(near_of(deal, i), cpus->cpus[slot]);
    return count;
}

/* The ranks' CPUs are fixed. In turn each takes the free hand that is nearest, and those with none
 * near get what is left. `index` comes as the rank, and becomes its hand. */
static bool match_hand(const struct deal *deal, struct span text, struct resolve_context context,
                       uint32_t *index, struct problem *problem)
{
    struct cpuset taken = {0};
    uint32_t waiting = 0;
    for (uint32_t rank = 0; rank < deal->ranks; rank++) {
        struct cpu_list cpus;
        uint32_t best = 0, most = 0;
        context.place.local_rank = (int32_t)rank;
        if (!resolve(text, &context, &cpus, problem))
            return false;
        for (uint32_t hand = 0; hand < deal->ranks; hand++) {
            const uint32_t near = cpuset_has(&taken, hand) ? 0 : count_near(deal, hand, &cpus);
            best = near > most ? hand : best;
            most = near > most ? near : most;
        }
        if (most && rank == *index) {
            *index = best;
            return true;
        }
        if (most)
            cpuset_add(&taken, best);
        waiting += !most && rank < *index;
    }
    for (*index = 0; cpuset_has(&taken, *index) || waiting--;)
        ++*index;
    return true;
}

/* Which block of its size the binding is in a domain; false if it is none. */
static bool find_block(const struct machine *machine, struct domain domain,
                       const struct cpuset *binding, uint32_t *block)
{
    const uint32_t size = cpuset_count(binding);
    uint32_t before = 0, found = 0;
    for (uint32_t i = 0; i < machine->topology->cpu_count && found < size; i++) {
        const struct topology_cpu *cpu = &machine->topology->cpus[i];
        if (!domain_has(machine, domain, cpu))
            continue;
        if (cpuset_has(binding, cpu->number))
            found++;
        else if (found)
            return false;
        else
            before++;
    }
    *block = size ? before / size : 0;
    return size && found == size && before % size == 0;
}

/* A rank cannot see the others' bindings, so it infers their pattern from its own. Hands go from
 * one end of the machine to the other, while launchers often deal ranks to domains in turn. */
static uint32_t hand_of_bound_rank(const struct machine *job, const struct cpuset *binding,
                                   struct share rank)
{
    static const enum domain_kind kinds[] = {DOMAIN_SOCKET, DOMAIN_NUMA};
    const struct share within = share_of_binding(job, binding, rank);
    uint32_t block;
    if (within.count * cpuset_count(&job->allowed) == rank.count * cpuset_count(binding) &&
        find_block(job, WHOLE_NODE, binding, &block))
        return block * within.count + within.index;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const uint32_t domains = domain_count(job->topology, kinds[i]);
        if (domains > 1 && rank.count % domains == 0 &&
            find_block(job, (struct domain){kinds[i], rank.index % domains}, binding, &block) &&
            block == rank.index / domains)
            return rank.index % domains * (rank.count / domains) + block;
    }
    return rank.index;
}

/* They stay in the order that the job gave them. */
static void keep_hand(const struct deal *deal, struct hand hand, struct gpu_list *gpus)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < gpus->count; i++)
        for (uint32_t position = hand.first; position < hand.end; position++)
            if (deal->order[position] == i)
                gpus->items[count++] = gpus->items[i];
    gpus->count = count;
}

bool resolve_near_gpus(struct span text, const struct resolve_context *context,
                       const struct gpu_ownership *ownership, struct gpu_list *gpus,
                       struct cpu_list *cpus, struct problem *problem)
{
    const enum gpu_owner owner = ownership->owner;
    const struct topology *topology = context->topology(problem);
    const bool are_own = owner != GPUS_OF_JOB;
    struct share share;
    if (!topology)
        return false;
    if (!share_of_rank(&context->place, &share, problem) && !are_own)
        return problem_set(problem, "the launcher does not say which of how many ranks on this "
                                    "node this is, so the GPUs cannot be shared out");
    if (share.count > CPUSET_MAX_CPUS)
        return problem_set(problem, "at most %d ranks can share a node's GPUs", CPUSET_MAX_CPUS);

    struct deal deal = {.gpus = gpus, .ranks = share.count, .owner = owner};
    struct cpu_list near = {0};
    uint32_t index = share.index;
    machine_init(&deal.machine, topology, &context->job);
    sort_by_place(&deal);
    choose_larger_hands(&deal);
    if (!resolve(text, context, cpus, problem))
        cpus->count = 0;
    else if (resolve_is_auto(text) && !cpuset_equal(&context->binding, &context->job))
        index = hand_of_bound_rank(&deal.machine, &context->binding, share);
    else if (resolve_is_auto(text) &&
             ((owner == GPUS_OF_RANK_ALONE && share_cpus_by_gpu(&deal, ownership, &near)) ||
              share_near_cpus(&deal, index, &near)))
        *cpus = near;
    else if (!are_own && share.count > 1 && !match_hand(&deal, text, *context, &index, problem))
        return false;
    keep_hand(&deal, hand_of(&deal, index), gpus);
    return true;
}
