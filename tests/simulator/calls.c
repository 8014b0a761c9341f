/* An event is a file in the current directory, so the real kernel keeps track of its descriptors
 * and mappings, whichever task shares or copies them. The file's content is the perf page. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tests/simulator/task.h"

enum { CALL_NS = 200, PAGE = 4096, BELOW_RED_ZONE = 256 };

static struct event_file {
    int fd, watch;
    struct stat status;
} files[MOST_EVENTS];
static int closings = -1;

static void answer(struct task *task, long value)
{
    task->is_answered = true;
    task->answer = value;
    task->registers.orig_rax = (uint64_t)-1;
}

static struct event *event_behind(const struct task *task, uint64_t fd)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", task->tid, (int)fd);
    if ((int)fd < 0 || stat(path, &status) != 0)
        return NULL;
    EACH_EVENT(event)
    if (files[event - events].status.st_ino == status.st_ino &&
        files[event - events].status.st_dev == status.st_dev)
        return event;
    return NULL;
}

static void release(struct event *event)
{
    const struct event_file *file = &files[event - events];
    pmu_release(event);
    inotify_rm_watch(closings, file->watch);
    munmap(event->page, PAGE);
    close(file->fd);
}

/* The notice comes when the last descriptor and the last mapping have gone. */
static void release_closed_events(void)
{
    struct inotify_event notice;
    while (closings >= 0 && read(closings, &notice, sizeof notice) > 0)
        EACH_EVENT(event)
    if (notice.mask & IN_CLOSE_WRITE && files[event - events].watch == notice.wd)
        release(event);
}

/* Turns the call into an open() of a new file. */
static void open_event(struct task *task)
{
    struct user_regs_struct *registers = &task->registers;
    struct perf_event_attr attributes = {0};
    task_read(task, registers->rdi, &attributes, PERF_ATTR_SIZE_VER1);
    struct task *target = (int)registers->rsi ? task_find((pid_t)registers->rsi) : task;
    struct event *leader = event_behind(task, registers->r10);
    const int error = !target || (int)registers->rdx != -1 ? -EACCES
                      : !leader && (int)registers->r10 != -1
                          ? -EBADF
                          : pmu_open(&attributes, &target->core, leader, &task->opening);
    if (error) {
        answer(task, error);
        return;
    }

    struct event *event = task->opening;
    struct event_file *file = &files[event - events];
    char path[64];
    if (closings < 0)
        closings = inotify_init1(IN_NONBLOCK);
    file->fd = open("simulated-event", O_RDWR | O_CREAT | O_EXCL, 0600);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file->fd);
    file->watch = inotify_add_watch(closings, path, IN_CLOSE_WRITE);
    check(file->watch >= 0 && unlink("simulated-event") == 0 && ftruncate(file->fd, PAGE) == 0 &&
              fstat(file->fd, &file->status) == 0,
          "an event's file");
    event->page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
    check(event->page != MAP_FAILED, "an event's page");
    event->owner = task->tid;

    registers->orig_rax = SYS_open;
    registers->rdi = registers->rsp - BELOW_RED_ZONE;
    registers->rsi = O_RDWR | (registers->r8 & PERF_FLAG_FD_CLOEXEC ? O_CLOEXEC : 0);
    task_write(task, registers->rdi, path, sizeof path);
}

static long control_event(const struct task *task, struct event *event)
{
    const uint32_t command = (uint32_t)task->call.rsi;
    if (command == PERF_EVENT_IOC_ID)
        task_write(task, task->call.rdx, &event->id, sizeof event->id);
    else if (command == PERF_EVENT_IOC_ENABLE || command == PERF_EVENT_IOC_DISABLE)
        pmu_enable(event, command == PERF_EVENT_IOC_ENABLE, task->call.rdx & PERF_IOC_FLAG_GROUP);
    else
        return -ENOTTY;
    return 0;
}

static long read_event(const struct task *task, struct event *event)
{
    uint64_t words[3 + MOST_EVENTS];
    const size_t size = pmu_read(event->leader, words) * sizeof *words;
    if (size > task->call.rdx)
        return -ENOSPC;
    task_write(task, task->call.rsi, words, size);
    return (long)size;
}

static void read_clock(struct task *task, clockid_t clock)
{
    const bool is_own = clock == CLOCK_THREAD_CPUTIME_ID;
    const struct task *other = clock < 0 ? task_find(~(clock >> 3)) : NULL;
    if (!is_own && !other && clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_RAW)
        return;
    const uint64_t ns = is_own ? task->core.cpu_ns : other ? other->core.cpu_ns : task->core.now;
    const struct timespec time = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    task_write(task, task->call.rsi, &time, sizeof time);
    answer(task, 0);
}

static void control_process(struct task *task, int option)
{
    if (option == PR_GET_TSC) {
        task_write(task, task->call.rsi, &(int){PR_TSC_ENABLE}, sizeof(int));
        answer(task, 0);
    }
    EACH_EVENT(event)
    if (event->owner == task->tid &&
        (option == PR_TASK_PERF_EVENTS_DISABLE || option == PR_TASK_PERF_EVENTS_ENABLE))
        pmu_enable(event, option == PR_TASK_PERF_EVENTS_ENABLE, false);
}

/* The real kernel would restart a sequence at each of the tracer's stops. */
static void register_rseq(struct task *task)
{
    const bool unregisters = (int)task->call.rdx;
    const int32_t cpu[2] = {0, unregisters ? -1 : 0};
    task_write(task, task->call.rdi, cpu, sizeof cpu);
    task->rseq = unregisters ? 0 : task->call.rdi;
    task->rseq_signature = (uint32_t)task->call.r10;
    answer(task, 0);
}

static long serve(struct task *task, enum request request, uint64_t a, uint64_t b)
{
    struct core *core = &task->core;
    switch (request) {
    case REQUEST_INSTRUCTIONS:
        return (long)core->instructions;
    case REQUEST_USER_READS:
        return (long)core->user_reads;
    case REQUEST_WORK:
        pmu_run(core, a, true);
        return (long)(task->work += a);
    case REQUEST_NEAR_WRAP:
        if (pmu_work_until_wrap(core) > a)
            pmu_run(core, pmu_work_until_wrap(core) - a, true);
        return 0;
    case REQUEST_DISTURB:
        task_disturb(task, (enum disturbance)a);
        return 0;
    case REQUEST_STEP:
        task->is_stepping = true;
        task->was_disturbed = false;
        task->disturbance = (enum disturbance)a;
        task->countdown = b;
        task->repeats = !b;
        core->holds_interrupts = a == DISTURB_OVERFLOW;
        return 0;
    case REQUEST_RUN:
        task->is_stepping = core->holds_interrupts = false;
        return task->was_disturbed;
    }
    return -EINVAL;
}

void call_begins(struct task *task)
{
    const struct user_regs_struct *call = &task->call;
    const long number = (long)call->orig_rax;
    struct event *event =
        number == SYS_ioctl || number == SYS_read ? event_behind(task, call->rdi) : NULL;
    release_closed_events();
    if (number == SIMULATOR_CALL) {
        answer(task, serve(task, (enum request)call->rdi, call->rsi, call->rdx));
        return;
    }
    pmu_run_in_kernel(&task->core, CALL_NS);
    if (event)
        answer(task, number == SYS_ioctl ? control_event(task, event) : read_event(task, event));
    else if (number == SYS_perf_event_open)
        open_event(task);
    else if (number == SYS_clock_gettime)
        read_clock(task, (clockid_t)call->rdi);
    else if (number == SYS_prctl)
        control_process(task, (int)call->rdi);
    else if (number == SYS_rseq)
        register_rseq(task);
    else if (number == SYS_futex || number == SYS_wait4 || number == SYS_clock_nanosleep)
        pmu_switch(&task->core, false);
}

void call_ends(struct task *task)
{
    const struct user_regs_struct *call = &task->call;
    const long number = (long)call->orig_rax, result = (long)task->registers.rax;
    struct event *mapped = number == SYS_mmap && result > 0 ? event_behind(task, call->r8) : NULL;
    if (task->is_answered) {
        task->registers.rax = (uint64_t)task->answer;
    } else if (task->opening) {
        task->registers.rdi = call->rdi;
        task->registers.rsi = call->rsi;
        if (result < 0)
            release(task->opening);
    } else if (mapped) {
        pmu_map(mapped, task->core.memory, (uint64_t)result);
        task_call(task, SYS_madvise, (uint64_t)result, PAGE, MADV_DONTFORK);
    } else if (number == SYS_munmap) {
        EACH_EVENT(event)
        if (event->mapped_in == task->core.memory && event->mapped_at - call->rdi < call->rsi)
            event->mapped_in = 0;
    } else if (number == SYS_getrusage && (int)call->rdi == RUSAGE_THREAD && result == 0) {
        const long switches[2] = {0, (long)task->core.switches};
        task_write(task, call->rsi + offsetof(struct rusage, ru_nvcsw), switches, sizeof switches);
    }
    task->is_answered = false;
    task->opening = NULL;
}
