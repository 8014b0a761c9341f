#include "preload/children.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/system/fork_local.h"
#include "base/system/lock.h"
#include "base/system/sys.h"
#include "markers/life_cycle.h"
#include "preload/assignment.h"
#include "preload/entries.h"
#include "preload/next.h"

/* Null in a vfork child, which finds its parent's. */
static struct assignment *own_assignment(void)
{
    return process.pid == process_id() ? current_assignment : NULL;
}

static int32_t widen(void)
{
    const struct assignment *assignment = current_assignment;
    struct cpuset cpus;
    if (!assignments.pinning || affinity_get(0, &cpus) < 0 || cpuset_count(&cpus) != 1 ||
        cpuset_equal(&cpus, &assignments.whole_list))
        return -1;
    uint32_t cpu = 0;
    while (!cpuset_has(&cpus, cpu))
        cpu++;

    /* A thread that was never seen has its creator's CPU. A vfork child may have set its own. */
    if (assignment ? assignment->overridden || assignment->given != (int32_t)cpu
                   : assignments.main && assignments.main->overridden)
        return -1;
    struct assignment *own = own_assignment();
    if (own)
        own->widenings++;
    affinity_set(0, &assignments.whole_list);
    return (int32_t)cpu;
}

/* Takes no lock: other fork handlers hold theirs, for which the holder of ours may be waiting. */
static void narrow(int32_t cpu)
{
    if (cpu < 0)
        return;
    struct assignment *assignment = own_assignment();
    struct cpuset cpus;
    /* system() can take hours. Meanwhile the thread may have been moved, or its CPU taken. */
    if (affinity_get(0, &cpus) > 0 && cpuset_equal(&cpus, &assignments.whole_list) &&
        (!assignment || (!assignment->overridden && claim_stands(&assignment->claim)))) {
        cpus = (struct cpuset){0};
        cpuset_add(&cpus, (uint32_t)cpu);
        affinity_set(0, &cpus);
        if (assignment && !claim_stands(&assignment->claim))
            affinity_set(0, &assignments.whole_list);
    }
    if (assignment)
        assignment->widenings++;
}

int32_t children_widen(enum offspring offspring)
{
    if (offspring == OFFSPRING_PROCESS)
        claims_lend();
    return widen();
}

void children_narrow(int32_t cpu)
{
    narrow(cpu);
    if (cpu < 0 || !current_assignment || !assignment_may_return(current_assignment) ||
        !process_is_running())
        return;
    KEEP_ERRNO;
    LOCKED;
    assignments_notice_moves();
}

static THREAD_LOCAL struct {
    bool under_way;
    int32_t pinned_cpu;
} forking;

void children_widen_for_fork(void)
{
    forking.pinned_cpu = children_widen(OFFSPRING_PROCESS);
    forking.under_way = true;
}

void children_narrow_after_fork(void)
{
    forking.under_way = false;
    narrow(forking.pinned_cpu);
}

void children_watch_forks(void)
{
    fork_add_handlers(children_widen_for_fork, children_narrow_after_fork, NULL);
}

void children_begin_forked(void)
{
    if (!forking.under_way)
        widen();
    forking.under_way = false;
}

typedef int spawner SPAWN_PARAMETERS;

/* The child is told when it was made, which it could find out only slowly and roughly. */
static int spawn(spawner *original, pid_t *pid, const char *path,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const argv[], char *const envp[])
{
    struct entries entries = entries_of(envp);
    if (entries.count > MOST_ENTRIES_ON_STACK || !handover_is_expected(envp) ||
        !process_is_running())
        return original(pid, path, actions, attributes, argv, envp);
    struct handover_entry entry;
    handover_write((struct handover){.flags = HANDOVER_ALL_KNOWN | HANDOVER_TO_CHILD,
                                     .at_ns = clock_ns(CLOCK_MONOTONIC)},
                   path, &entry);
    entries.longer = __builtin_alloca(entries.size);
    const int error =
        original(pid, path, actions, attributes, argv, entries_with(entries, entry.text, NULL));
    return error == E2BIG ? original(pid, path, actions, attributes, argv, envp) : error;
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return ON_WHOLE_LIST(OFFSPRING_PROCESS,
                         spawn(next()->posix_spawn, pid, path, actions, attributes, argv, envp));
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return ON_WHOLE_LIST(OFFSPRING_PROCESS,
                         spawn(next()->posix_spawnp, pid, file, actions, attributes, argv, envp));
}

EXPORT int system(const char *command)
{
    return ON_WHOLE_LIST(OFFSPRING_PROCESS, next()->system(command));
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    return ON_WHOLE_LIST(OFFSPRING_PROCESS, next()->popen(command, mode));
}

EXPORT int wordexp(const char *words, wordexp_t *result, int flags)
{
    return ON_WHOLE_LIST(OFFSPRING_PROCESS, next()->wordexp(words, result, flags));
}
