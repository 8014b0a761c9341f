/* simulator MACHINE COMMAND...
 *
 * Runs the command, unchanged, on a simulated x86 PMU. It stops at each system call, and at rdpmc
 * and rdtsc, which fault. Other instructions are counted only while the program asks to be stepped.
 * The status is the command's, 128 plus its signal, or 125 if this machine cannot simulate. */
#include <elf.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/simulator/task.h"

enum { MOST_TASKS = 1024, TICKS_PER_NS = 2, CANNOT_SIMULATE = 125, CALL_STOP = SIGTRAP | 0x80 };
enum { OPCODE_SYSCALL = 0x050f, OPCODE_RDTSC = 0x310f, OPCODE_RDPMC = 0x330f };

static const struct machine machines[] = {
    {"intel", {{PERF_TYPE_RAW, 4, 3}}, true},
    {"amd", {{PERF_TYPE_RAW, 6, 0}}, true},
    {"hybrid", {{PERF_TYPE_RAW, 8, 4}, {10, 6, 3}}, true},
    {"no-rdpmc", {{PERF_TYPE_RAW, 4, 3}}, false},
};

/* Entries stay, since events outlive their task. */
static struct task tasks[MOST_TASKS];
static uint32_t task_count;
static int last_memory;

void check(bool succeeded, const char *what)
{
    if (succeeded)
        return;
    perror(what);
    exit(2);
}

void task_read(const struct task *task, uint64_t address, void *bytes, size_t size)
{
    check(process_vm_readv(task->tid, &(struct iovec){bytes, size}, 1,
                           &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size,
          "reading the program's memory");
}

void task_write(const struct task *task, uint64_t address, const void *bytes, size_t size)
{
    check(process_vm_writev(task->tid, &(struct iovec){(void *)bytes, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size,
          "writing the program's memory");
}

static uint64_t word_at(const struct task *task, uint64_t address)
{
    return (uint64_t)ptrace(PTRACE_PEEKDATA, task->tid, address, 0);
}

struct task *task_find(pid_t tid)
{
    for (uint32_t i = 0; i < task_count; i++)
        if (tasks[i].tid == tid)
            return &tasks[i];
    return NULL;
}

static struct task *task_for(pid_t tid)
{
    struct task *task = task_find(tid);
    if (task)
        return task;
    check(task_count < MOST_TASKS, "too many tasks");
    tasks[task_count].tid = tid;
    return &tasks[task_count++];
}

void task_call(const struct task *task, long number, uint64_t a, uint64_t b, uint64_t c)
{
    struct user_regs_struct registers = task->registers;
    registers.rip -= 2;
    registers.rax = (uint64_t)number;
    registers.rdi = a;
    registers.rsi = b;
    registers.rdx = c;
    ptrace(PTRACE_SETREGS, task->tid, 0, &registers);
    for (int stop = 0, status; stop < 2; stop++) {
        ptrace(PTRACE_SYSCALL, task->tid, 0, 0);
        check(waitpid(task->tid, &status, __WALL) > 0 && status >> 8 == CALL_STOP, "an added call");
    }
}

/* As kernel/rseq.c does after a switch and before a signal handler. */
static void restart_sequence(struct task *task)
{
    const uint64_t field = task->rseq + 8, pointer = task->rseq ? word_at(task, field) : 0;
    struct {
        uint64_t version_and_flags, start, length, abort;
    } sequence;
    if (!pointer)
        return;
    task_read(task, pointer, &sequence, sizeof sequence);
    check(!sequence.version_and_flags && sequence.abort - sequence.start >= sequence.length &&
              (uint32_t)word_at(task, sequence.abort - 4) == task->rseq_signature,
          "a restartable sequence that the kernel would kill for");
    task_write(task, field, &(uint64_t){0}, sizeof pointer);
    if (task->registers.rip - sequence.start < sequence.length)
        task->registers.rip = sequence.abort;
}

void task_disturb(struct task *task, enum disturbance disturbance)
{
    if (disturbance == DISTURB_SWITCH || disturbance == DISTURB_MIGRATE) {
        pmu_switch(&task->core, disturbance == DISTURB_MIGRATE);
        restart_sequence(task);
    } else if (disturbance == DISTURB_REASSIGN) {
        pmu_reassign(&task->core);
    } else if (disturbance == DISTURB_OVERFLOW) {
        task->core.holds_interrupts = false;
        pmu_interrupt(&task->core);
    } else if (disturbance == DISTURB_SIGNAL) {
        syscall(SYS_tkill, task->tid, SIGUSR1);
    }
}

static void retire_instruction(struct task *task)
{
    pmu_run(&task->core, 1, false);
    if (!task->is_stepping || (task->countdown && --task->countdown))
        return;
    task->was_disturbed = true;
    task_disturb(task, task->disturbance);
    task->is_stepping = task->repeats;
}

static bool emulate(struct task *task)
{
    struct user_regs_struct *registers = &task->registers;
    const uint16_t opcode = (uint16_t)word_at(task, registers->rip);
    uint64_t value = task->core.now * TICKS_PER_NS;
    if (opcode != OPCODE_RDTSC && opcode != OPCODE_RDPMC)
        return false;
    if (opcode == OPCODE_RDPMC && !pmu_rdpmc(&task->core, (uint32_t)registers->rcx, &value)) {
        fprintf(stderr, "simulator: rdpmc of counter %#x faults\n", (uint32_t)registers->rcx);
        return false;
    }
    registers->rax = (uint32_t)value;
    registers->rdx = value >> 32;
    registers->rip += 2;
    return true;
}

/* Without the vDSO, the C library asks for the time by system calls. */
static void begin_program(struct task *task)
{
    uint64_t at = task->registers.rsp + 8 * (word_at(task, task->registers.rsp) + 2);
    while (word_at(task, at))
        at += 8;
    for (at += 8; word_at(task, at) != AT_NULL; at += 16)
        if (word_at(task, at) == AT_SYSINFO_EHDR)
            task_write(task, at, &(uint64_t){AT_IGNORE}, sizeof at);
    task->core.memory = ++last_memory;
    task->rseq = 0;
}

static void resume(const struct task *task, int signal)
{
    const bool steps = task->is_stepping && !task->is_in_call &&
                       (uint16_t)word_at(task, task->registers.rip) != OPCODE_SYSCALL;
    ptrace(steps ? PTRACE_SINGLESTEP : PTRACE_SYSCALL, task->tid, 0, signal);
}

static void announce_child(const struct task *parent)
{
    unsigned long tid = 0;
    ptrace(PTRACE_GETEVENTMSG, parent->tid, 0, &tid);
    const uint64_t number = parent->call.orig_rax;
    const uint64_t flags = number == SYS_clone    ? parent->call.rdi
                           : number == SYS_clone3 ? word_at(parent, parent->call.rdi)
                           : number == SYS_vfork  ? CLONE_VM
                                                  : 0;
    struct task *child = task_for((pid_t)tid);
    child->core = (struct core){.now = parent->core.now,
                                .kind = parent->core.kind,
                                .memory = flags & CLONE_VM ? parent->core.memory : ++last_memory};
    child->rseq = flags & CLONE_VM ? 0 : parent->rseq;
    child->rseq_signature = parent->rseq_signature;
    child->is_announced = true;
    if (child->has_stopped)
        resume(child, 0);
}

static void on_stop(struct task *task, int stop, int ptrace_event)
{
    int signal = 0;
    if (ptrace(PTRACE_GETREGS, task->tid, 0, &task->registers) != 0)
        return;
    const struct user_regs_struct before = task->registers;
    if (!task->has_stopped) {
        task->has_stopped = true;
        if (!task->is_announced)
            return;
    } else if (ptrace_event == PTRACE_EVENT_EXEC) {
        begin_program(task);
    } else if (ptrace_event) {
        announce_child(task);
    } else if (stop == CALL_STOP && !task->is_in_call) {
        task->is_in_call = true;
        task->call = task->registers;
        call_begins(task);
    } else if (stop == CALL_STOP) {
        task->is_in_call = false;
        call_ends(task);
        retire_instruction(task);
    } else if (stop == SIGTRAP || (stop == SIGSEGV && emulate(task))) {
        retire_instruction(task);
    } else {
        restart_sequence(task);
        signal = stop;
    }
    if (stop == CALL_STOP || memcmp(&before, &task->registers, sizeof before) != 0)
        ptrace(PTRACE_SETREGS, task->tid, 0, &task->registers);
    resume(task, signal);
}

/* A host may allow rdpmc to everyone, and then it cannot be emulated. */
static bool rdpmc_faults(void)
{
    int status;
    if (fork() == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        __asm__ volatile("rdpmc" : : "c"(0) : "eax", "edx");
        _exit(0);
    }
    return wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 2 && i < sizeof machines / sizeof *machines; i++)
        if (!strcmp(argv[1], machines[i].name))
            machine = machines[i];
    if (!machine.name)
        return fputs("usage: simulator intel|amd|hybrid|no-rdpmc COMMAND...\n", stderr), 2;
    if (!rdpmc_faults())
        return CANNOT_SIMULATE;

    const pid_t first = fork();
    if (first == 0) {
        if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 && prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0) {
            raise(SIGSTOP);
            execvp(argv[2], argv + 2);
            check(false, argv[2]);
        }
        _exit(CANNOT_SIMULATE);
    }
    *task_for(first) = (struct task){.tid = first, .core.now = 1000000000, .is_announced = true};
    int status, result = 2;
    for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
        struct task *task = task_for(tid);
        if (tid == first && !task->has_stopped)
            ptrace(PTRACE_SETOPTIONS, tid, 0,
                   PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                       PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL);
        if (WIFSTOPPED(status))
            on_stop(task, WSTOPSIG(status), status >> 16);
        else if (tid == first)
            result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return result;
}
