#include "backends/counters/counters.h"

#include "backends/counters/usage.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"

static counters_sharer *share;

void counters_share_with(counters_sharer *sharer)
{
    share = sharer;
}

const char *counter_loss_text(enum counter_loss loss)
{
    static const char *const texts[LOSS_KINDS] = {
        [LOSS_NONE] = "",
        [LOSS_DESCRIPTOR_LIMIT] = "counters may take a quarter of the file descriptor limit, and "
                                  "none was free; raise it with ulimit -n",
        [LOSS_REFUSED] = "the kernel refused this thread's counters, as it does after a program "
                         "has installed a seccomp filter or given up privileges",
        [LOSS_CLOSED] = "the program closed the file descriptor of this thread's counters, or its "
                        "seccomp filter forbids reading it",
    };
    return texts[loss];
}

static void add_set_columns(struct record_columns *columns, const struct counter_set *set)
{
    for (uint32_t i = 0; i < set->size + 2; i++)
        columns_add(columns, (int32_t)(set->column + i));
}

void counters_lose(struct counters *counters, const struct counter_set *set, enum counter_loss loss)
{
    add_set_columns(&counters->missing, set);
    if (counters->loss == LOSS_NONE)
        counters->loss = loss;
}

static void close_group(struct counter_group *group)
{
    for (uint32_t i = 0; i < group->set->size; i++) {
        perf_unmap(group->counters[i].page);
        group->counters[i].page = NULL;
        descriptor_close(&group->counters[i].descriptor);
    }
    descriptor_close(&group->leader);
}

/* A group that is being opened, in the order of its members. */
struct opening {
    struct counter_group *group;
    const struct event *events;
    uint32_t pmu, member;
    const struct counters *counters;
};

static int open_member(void *context)
{
    const struct opening *opening = context;
    const struct counter_group *group = opening->group;
    return perf_open_on(&opening->events[group->set->members[opening->member]], opening->pmu,
                        opening->member ? group->leader.fd : -1, opening->counters->tid);
}

/* Returns the descriptor. */
static int open_by_descriptor(void *context)
{
    struct opening *opening = context;
    struct counter_group *group = opening->group;
    struct descriptor *kept =
        opening->member ? &group->counters[opening->member].descriptor : &group->leader;
    const int error = descriptor_open(kept, open_member, opening);
    opening->member += !error;
    return error ? error : kept->fd;
}

/* A member that has a page needs no descriptor. */
static int open_by_pages(void *context)
{
    struct opening *opening = context;
    struct counter_group *group = opening->group;
    const uint32_t kept = opening->member - 1;
    int fds[EVENTS_MAX] = {kept ? group->counters[kept].descriptor.fd : group->leader.fd};
    const bool has_leader = descriptor_is_ours(&group->leader);
    if (has_leader && !kept && opening->events[group->set->members[0]].on_core)
        group->counters[0].page = perf_map(group->leader.fd);
    for (int fd;
         has_leader && opening->member < group->set->size && (fd = open_member(opening)) >= 0;) {
        if (!(group->counters[opening->member].page = perf_map(fd))) {
            file_close(fd);
            break;
        }
        fds[opening->member++ - kept] = fd;
    }
    if (share && (has_leader || kept))
        share(opening->counters,
              (uint32_t)(group->counters - opening->counters->groups->counters) + kept, fds,
              opening->member - kept);
    for (uint32_t i = 1; i < opening->member - kept; i++)
        file_close(fds[i]);
    return 0;
}

static void open_group(struct counters *counters, struct counter_group *group, uint32_t pmu)
{
    const struct counter_set *set = group->set;
    struct opening opening = {group, counters->plan->list.events, pmu, 0, counters};
    int error = 0;
    while (error >= 0 && opening.member < set->size)
        error = with_helpers_table_after(open_by_descriptor, open_by_pages, &opening);
    if (error >= 0)
        return;
    close_group(group);
    counters_lose(counters, set,
                  error == -EMFILE || error == -ENFILE ? LOSS_DESCRIPTOR_LIMIT
                  : error == -EBADF                    ? LOSS_CLOSED
                                                       : LOSS_REFUSED);
}

size_t counters_storage_size(const struct plan *plan)
{
    return plan->slots * sizeof(uint64_t) + plan->groups * sizeof(struct counter_group) +
           plan->counters * sizeof(struct counter);
}

bool counters_open(struct counters *counters, const struct plan *plan, int32_t tid)
{
    *counters = (struct counters){.plan = plan, .tid = tid};
    if (!plan->slots)
        return true;
    counters->start = memory_take(counters_storage_size(plan));
    if (!counters->start)
        return false;
    helper_process_count_switches(&counters->own[SLOT_SWITCHES]);
    counters->groups = (struct counter_group *)(counters->start + plan->slots);

    struct counter_group *group = counters->groups;
    struct counter *counter = (struct counter *)(group + plan->groups);
    for (const struct counter_set *set = plan->sets; set < plan->sets + plan->set_count; set++)
        for (uint32_t pmu = 0; pmu < set->pmus; pmu++, group++, counter += set->size) {
            *group = (struct counter_group){
                .leader = {-1, 0},
                .slot = set_group_slot(set, pmu),
                .bytes = (GROUP_VALUES + set->size) * (uint32_t)sizeof(uint64_t),
                .set = set,
                .counters = counter,
            };
            open_group(counters, group, pmu);
        }

    for (group = counters->groups; group < counters->groups + plan->groups; group++)
        if (group->leader.id &&
            (!descriptor_is_ours(&group->leader) || perf_enable(group->leader.fd) < 0))
            counters_lose(counters, group->set, LOSS_CLOSED);
    return true;
}

void counters_enable(struct counters *counters)
{
    for (uint32_t i = 0; counters->start && i < counters->plan->groups; i++) {
        const struct counter_group *group = &counters->groups[i];
        if (!descriptor_is_ours(&group->leader))
            continue;
        /* Members start on time only if the leader is enabled after them. */
        sys(ioctl, group->leader.fd, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP);
        sys(ioctl, group->leader.fd, PERF_EVENT_IOC_DISABLE, 0);
        perf_enable(group->leader.fd);
    }
}

void counters_disable(struct counters *counters)
{
    for (uint32_t i = 0; counters->start && i < counters->plan->groups; i++)
        if (descriptor_is_ours(&counters->groups[i].leader))
            sys(ioctl, counters->groups[i].leader.fd, PERF_EVENT_IOC_DISABLE, 0);
}

void counters_close(struct counters *counters)
{
    if (!counters->start)
        return;
    helper_process_count_switches(NULL);
    for (uint32_t i = 0; i < counters->plan->groups; i++)
        close_group(&counters->groups[i]);
    memory_give(counters->start, counters_storage_size(counters->plan));
    counters->start = NULL;
}

void counters_add(const struct counters *counters, uint64_t *columns,
                  struct record_columns *missing)
{
    const struct plan *plan = counters->plan;
    if (!plan->slots)
        return;
    uint64_t *const now = __builtin_alloca(plan->slots * sizeof *now);
    for (uint32_t slot = 0; slot < plan->slots; slot++)
        now[slot] = counters->start[slot];

    for (uint32_t i = 0; i < plan->groups; i++)
        if (!counter_group_read(&counters->groups[i], now))
            add_set_columns(missing, counters->groups[i].set);

    plan_add_difference(plan, columns, counters->start, now);
    for (size_t i = 0; i < COUNT_OF(missing->bits); i++)
        missing->bits[i] |= counters->missing.bits[i];
}

void counters_leave_out_own(const struct counters *counters, uint64_t slots[USAGE_SLOTS])
{
    for (uint32_t slot = 0; slot < USAGE_SLOTS; slot++)
        slots[slot] -= counters->own[slot];
}

void counters_pause(struct counters *counters)
{
    if (counters->plan->counts_faults)
        usage_read_counts(counters->paused_at);
}

void counters_resume(struct counters *counters)
{
    uint64_t now[USAGE_SLOTS];
    if (counters->plan->counts_faults && usage_read_counts(now)) {
        counters->own[SLOT_MINOR_FAULTS] +=
            now[SLOT_MINOR_FAULTS] - counters->paused_at[SLOT_MINOR_FAULTS];
        counters->own[SLOT_MAJOR_FAULTS] +=
            now[SLOT_MAJOR_FAULTS] - counters->paused_at[SLOT_MAJOR_FAULTS];
    }
}
