#include "pinning/claims.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/system/memory.h"
#include "base/system/sys.h"

enum { MOST_OFFERED = 6 };

/* A holder is its PID namespace in the upper half, this bit, and its PID. */
#define LENT (UINT64_C(1) << 31)

static struct entry {
    _Atomic uint64_t holder;
    _Atomic int32_t offered[MOST_OFFERED];
} * _Atomic table; /* by CPU */

static uint64_t table_name;
static bool table_is_wanted;
static struct cpuset whole_list;
static uint32_t cpu_count;

/* Both are set at this process's first claim. */
static _Atomic uint64_t self;
static struct hold {
    _Atomic uint32_t tenure, threads, offered;
} * _Atomic holds;

void claims_configure(uint64_t name, const struct cpuset *list)
{
    uint32_t left = cpuset_count(list);
    table_name = name;
    table_is_wanted = left > 1;
    whole_list = *list;
    for (cpu_count = 0; left; cpu_count++)
        left -= cpuset_has(list, cpu_count);
}

void claims_forget(void)
{
    holds = NULL;
    self = 0;
}

static bool is_self(uint64_t holder)
{
    return holder && (holder & ~LENT) == self;
}

static void release(uint32_t cpu)
{
    uint64_t holder = table[cpu].holder;
    while (is_self(holder) && !atomic_compare_exchange_weak(&table[cpu].holder, &holder, 0)) {
    }
}

void claims_release_all(void)
{
    for (uint32_t cpu = 0; holds && cpu < cpu_count; cpu++)
        if (holds[cpu].threads)
            release(cpu);
}

static bool prepare(void)
{
    if (holds)
        return true;
    struct stat namespace = {0};
    sys(newfstatat, AT_FDCWD, "/proc/self/ns/pid", &namespace, 0);
    const int32_t pid = process_id();
    if (pid <= 0)
        return false;
    self = (uint64_t) namespace.st_ino << 32 | (uint32_t)pid;
    holds = memory_take(cpu_count * sizeof *holds);
    return holds != NULL;
}

static int32_t pid_of(uint64_t holder)
{
    return (int32_t)(holder & (LENT - 1));
}

/* In doubt the holder keeps its CPU, which costs this process only its pinning. */
static bool may_take_from(uint64_t holder)
{
    if (!holder || is_self(holder))
        return true;
    return holder >> 32 == self >> 32 && (holder & LENT || sys(kill, pid_of(holder), 0) == -ESRCH);
}

/* Unless it has ended, or somebody has moved it. */
static void move_aside(int32_t pid, int32_t tid, uint32_t cpu)
{
    struct cpuset cpus;
    if (sys(tgkill, pid, tid, 0) == 0 && affinity_get(tid, &cpus) > 0 && cpuset_count(&cpus) == 1 &&
        cpuset_has(&cpus, cpu))
        affinity_set(tid, &whole_list);
}

static void begin_tenure(uint32_t cpu, uint64_t previous)
{
    holds[cpu].tenure++;
    holds[cpu].threads = holds[cpu].offered = 0;
    for (size_t i = 0; i < MOST_OFFERED; i++) {
        const int32_t tid = atomic_exchange(&table[cpu].offered[i], 0);
        if (tid && previous & LENT && !is_self(previous))
            move_aside(pid_of(previous), tid, cpu);
    }
}

bool claim_take(struct claim *claim, uint32_t cpu)
{
    if (table_is_wanted)
        table = segment_share(table_name, cpu_count * sizeof(struct entry));
    table_is_wanted = false;
    if (!table || (claim->cpu == cpu && claim_stands(claim)))
        return true;
    claim_drop(claim);
    if (!prepare())
        return false;
    uint64_t holder = table[cpu].holder;
    do {
        if (!may_take_from(holder))
            return false;
    } while (!atomic_compare_exchange_weak(&table[cpu].holder, &holder, self));
    if (!is_self(holder) || !holds[cpu].threads)
        begin_tenure(cpu, holder);
    holds[cpu].threads++;
    *claim = (struct claim){holds[cpu].tenure, cpu, 0};
    return true;
}

static bool replace_offered(uint32_t cpu, int32_t old, int32_t new)
{
    for (size_t i = 0; i < MOST_OFFERED; i++)
        if (atomic_compare_exchange_strong(&table[cpu].offered[i], &(int32_t){old}, new))
            return true;
    return false;
}

void claim_drop(struct claim *claim)
{
    if (table && claim_stands(claim)) {
        if (claim->offered_tid && replace_offered(claim->cpu, claim->offered_tid, 0))
            holds[claim->cpu].offered--;
        if (--holds[claim->cpu].threads == 0)
            release(claim->cpu);
    }
    *claim = (struct claim){0};
}

void claim_offer(struct claim *claim, int32_t tid)
{
    if (!table || claim->offered_tid || !claim_stands(claim) ||
        !replace_offered(claim->cpu, 0, tid))
        return;
    claim->offered_tid = tid;
    holds[claim->cpu].offered++;
}

void claims_lend(void)
{
    for (uint32_t cpu = 0; holds && cpu < cpu_count; cpu++)
        if (holds[cpu].threads && holds[cpu].offered == holds[cpu].threads)
            atomic_compare_exchange_strong(&table[cpu].holder, &(uint64_t){self}, self | LENT);
}

bool claim_stands(const struct claim *claim)
{
    return !table || (claim->tenure && holds && claim->tenure == holds[claim->cpu].tenure &&
                      is_self(table[claim->cpu].holder));
}

bool claims_cpu_is_open(uint32_t cpu)
{
    const uint64_t holder = table ? table[cpu].holder : 0;
    return !holder || is_self(holder);
}
