#include "base/system/helper_process.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/compiler.h"
#include "base/system/checkers.h"
#include "base/system/fork_local.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/sys.h"

struct job {
    helper_work *work;
    void *context;
    int result;
};

static uintptr_t reserved_for;
static THREAD_LOCAL const char *parent_name;
static THREAD_LOCAL uint64_t *switch_tally;

static int do_job(void *argument)
{
    struct job *job = argument;
    job->result = job->work(job->context);
    return 0;
}

/* Not the C library's clone(): old ones spoil the thread's id, which the child shares. The child
 * never returns, so the caller's frame stays as it is. */
static long start_child(long flags, struct job *job)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = 0, r8 __asm__("r8") = 0;
    long result = SYS_clone;
    __asm__ volatile("syscall\n"
                     "test %%eax, %%eax\n"
                     "jnz 1f\n"
                     "sub $128, %%rsp\n"
                     "and $-16, %%rsp\n"
                     "mov %[job], %%rdi\n"
                     "call *%[function]\n"
                     "xor %%edi, %%edi\n"
                     "mov %[exit], %%eax\n"
                     "syscall\n"
                     "1:"
                     : "+&a"(result)
                     : "D"(flags), "S"(0L), "d"(0L), "r"(r10),
                       "r"(r8), [job] "r"(job), [function] "r"(do_job), [exit] "i"(SYS_exit_group)
                     : "rcx", "r11", "memory", "cc");
    return result;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = SYS_clone, x0 __asm__("x0") = flags, x1 __asm__("x1") = 0;
    register long x2 __asm__("x2") = 0, x3 __asm__("x3") = 0, x4 __asm__("x4") = 0;
    __asm__ volatile("svc 0\n"
                     "cbnz x0, 1f\n"
                     "mov x0, %[job]\n"
                     "blr %[function]\n"
                     "mov x8, %[exit]\n"
                     "svc 0\n"
                     "1:"
                     : "+&r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3),
                       "r"(x4), [job] "r"(job), [function] "r"(do_job), [exit] "i"(SYS_exit_group)
                     : "memory");
    return x0;
#else
    KEEP_ERRNO;
    const size_t size = 256 << 10;
    char *const stack = memory_take(size);
    const int child = stack ? clone(do_job, stack + size, (int)flags, job) : -1;
    memory_give(stack, size);
    return child < 0 ? -EAGAIN : child;
#endif
}

/* After unshare(CLONE_NEWPID), our child would be the new namespace's first, and take it along. */
static bool children_get_other_namespace(void)
{
    static const char link[] = "/proc/thread-self/ns/pid_for_children";
    struct stat theirs = {0}, ours = {0};
    if (sys(newfstatat, AT_FDCWD, link, &theirs, 0) < 0)
        return sys(newfstatat, AT_FDCWD, link, &theirs, AT_SYMLINK_NOFOLLOW) == 0;
    return sys(newfstatat, AT_FDCWD, "/proc/thread-self/ns/pid", &ours, 0) == 0 &&
           ours.st_ino != theirs.st_ino;
}

bool helper_process_may_start(void)
{
    return sys_is_allowed(exit_group, 0) && sys_is_allowed(wait4, 1, 0, __WCLONE, 1) &&
           !children_get_other_namespace();
}

static void add_time(struct timeval *sum, struct timeval time, long sign)
{
    const long total =
        (sum->tv_sec + sign * time.tv_sec) * 1000000 + sum->tv_usec + sign * time.tv_usec;
    *sum = (struct timeval){total > 0 ? total / 1000000 : 0, total > 0 ? total % 1000000 : 0};
}

static void add_usage(struct rusage *sum, const struct rusage *usage, long sign)
{
    add_time(&sum->ru_utime, usage->ru_utime, sign);
    add_time(&sum->ru_stime, usage->ru_stime, sign);
    sum->ru_minflt += sign * usage->ru_minflt;
    sum->ru_majflt += sign * usage->ru_majflt;
    sum->ru_inblock += sign * usage->ru_inblock;
    sum->ru_oublock += sign * usage->ru_oublock;
    sum->ru_nvcsw += sign * usage->ru_nvcsw;
    sum->ru_nivcsw += sign * usage->ru_nivcsw;
}

/* A real child has faults, and about as much memory as its parent had. */
void helper_processes_leave_out(struct rusage *children)
{
    const struct fork_local *const local = fork_local();
    add_usage(children, &local->helpers.usage, -1);
    if (children->ru_minflt == local->helpers.children_before.ru_minflt)
        *children = local->helpers.children_before;
}

static uint64_t microseconds_of(const struct rusage *usage)
{
    return (uint64_t)((usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000 +
                      usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

/* A vfork child may have no fault, and one that is reaped beside a helper seems to have no time. */
uint64_t helper_processes_mark_of_children(uint64_t *of_helpers)
{
    struct rusage all = {0};
    sys(getrusage, RUSAGE_CHILDREN, &all);
    const uint64_t helpers =
        (uint64_t)fork_local()->helpers.usage.ru_minflt + fork_local()->helpers.microseconds;
    if (of_helpers)
        *of_helpers = helpers;
    return (uint64_t)all.ru_minflt + microseconds_of(&all) - helpers;
}

bool helper_process_await(long child)
{
    struct fork_local *const local = fork_local();
    struct rusage usage = {0};
    uint64_t before = 0;
    if (!parent_name && sys(getrusage, RUSAGE_CHILDREN, &usage) == 0) {
        before = microseconds_of(&usage);
        helper_processes_leave_out(&usage);
        local->helpers.children_before = usage;
    }
    if (sys_unchecked(wait4, child, 0, __WCLONE, &usage) != child)
        return false;
    if (parent_name)
        return true;
    add_usage(&local->helpers.usage, &usage, 1);
    /* The sum and the child's own figure are not rounded alike. */
    if (sys(getrusage, RUSAGE_CHILDREN, &usage) == 0)
        local->helpers.microseconds += microseconds_of(&usage) - before;
    return true;
}

void helper_processes_reserve_for_caller(bool reserves)
{
    __atomic_store_n(&reserved_for, reserves ? (uintptr_t)pthread_self() : 0, __ATOMIC_SEQ_CST);
}

static uint64_t own_switches(void)
{
    struct rusage usage = {0};
    if (switch_tally && !parent_name)
        sys(getrusage, RUSAGE_THREAD, &usage);
    return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

int helper_process_run(helper_work *work, void *context, bool shares_descriptors)
{
    INVARIANT(lock_is_mine());
    /* A debugger knows how to let a vfork child go. With CLONE_UNTRACED a breakpoint would kill the
     * child, and without CLONE_VFORK lldb would take all breakpoints out of the program. */
    const long flags = CLONE_VM | CLONE_VFORK | (shares_descriptors ? CLONE_FILES : 0);
    const uintptr_t only = __atomic_load_n(&reserved_for, __ATOMIC_SEQ_CST);
    /* Valgrind ends a program that asks for a kind of child that it does not know. */
    if (valgrind_runs("core"))
        return -ENOSYS;
    if (only && only != (uintptr_t)pthread_self())
        return -ECANCELED;
    /* The child must not run the program's signal handlers. */
    if (!lock_blocks_signals() || !sys_is_allowed(clone, flags) || !helper_process_may_start())
        return -EPERM;

    const uint64_t switches = own_switches();
    const char *const outer_name = parent_name;
    char name[16] = "";
    if (!outer_name) {
        sys(readlinkat, AT_FDCWD, "/proc/self", name, sizeof name - 1);
        parent_name = name;
    }
    struct job job = {work, context, -EINTR};
    const long child = start_child(flags, &job);
    parent_name = outer_name;
    if (child > 0)
        helper_process_await(child);
    if (switch_tally)
        *switch_tally += own_switches() - switches;
    return child > 0 ? job.result : child == -EINVAL ? -ENOSYS : (int)child;
}

const char *helper_process_parent(void)
{
    return parent_name;
}

void helper_process_count_switches(uint64_t *tally)
{
    switch_tally = tally;
}
