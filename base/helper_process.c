#include "base/helper_process.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/environment.h"
#include "base/invariant.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/sys.h"
#include "base/unseen_filters.h"

struct job {
    helper_work *work;
    void *context;
    int result;
};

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

/* After unshare(CLONE_NEWPID) the link dangles, and the namespace would end with our child. */
static bool next_child_is_init(void)
{
    static const char link[] = "/proc/thread-self/ns/pid_for_children";
    struct stat status;
    const long followed = sys(faccessat, AT_FDCWD, link, F_OK);
    return followed == -ENOENT &&
           sys(newfstatat, AT_FDCWD, link, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool helper_process_may_start(void)
{
    return sys_is_allowed(exit_group, 0) && sys_is_allowed(wait4, 1, 1, __WCLONE) &&
           !next_child_is_init();
}

/* It ends a program that asks for a kind of child that it does not know. */
static bool is_under_valgrind(void)
{
    static int32_t known = -1;
    if (known < 0) {
        const char *preloads = environment_get("LD_PRELOAD");
        known = preloads && strstr(preloads, "/vgpreload_core-");
    }
    return known;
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
    const long flags = CLONE_VM | CLONE_VFORK | (shares_descriptors ? CLONE_FILES : 0);
    if (is_under_valgrind())
        return -ENOSYS;
    /* The child must not run the program's signal handlers. */
    if (!lock_blocks_signals() || !sys_is_allowed(clone, flags) ||
        !unseen_filters_spare(CALL_CLONE) || !helper_process_may_start())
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
    int status;
    if (child > 0)
        sys_unchecked(wait4, child, &status, __WCLONE);
    parent_name = outer_name;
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
