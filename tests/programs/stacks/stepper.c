/* stepper COMMAND...: prints the stack at every instruction between a command's two SIGSTOPs. */
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/stacks/printing.h"

enum { CANNOT_TRACE = 77 };

static void print_here(pid_t child, struct code_space *space)
{
    static char stack[32768];
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &(struct iovec){&r, sizeof r}) != 0)
        abort();
#if defined(__x86_64__)
    const uint64_t top = r.rsp,
                   registers[] = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
                                  r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
#else
    uint64_t registers[33];
    memcpy(registers, &r, sizeof registers);
    const uint64_t top = registers[31];
#endif
    const ssize_t size = process_vm_readv(child, &(struct iovec){stack, sizeof stack}, 1,
                                          &(struct iovec){(void *)top, sizeof stack}, 1, 0);
    print_stack(space,
                &(struct stack_sample){ns_now(CLOCK_REALTIME), registers, stack, MAX(size, 0)});
}

int main(int count, char **words)
{
    const pid_t child = count > 1 ? fork() : -1;
    if (child == 0) {
        if (!stacks->register_mask || ptrace(PTRACE_TRACEME, 0, 0, 0) != 0)
            _exit(CANNOT_TRACE);
        execvp(words[1], words + 1);
        _exit(127);
    }
    struct code_space *space = NULL;
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        const long stop = WSTOPSIG(status);
        if (stop == SIGSTOP && space) {
            stacks->space_close(space);
            space = NULL;
        } else if (stop == SIGSTOP) {
            space = stacks->space_open(child, child);
        }
        if (space)
            print_here(child, space);
        ptrace(space ? PTRACE_SINGLESTEP : PTRACE_CONT, child, 0,
               stop == SIGSTOP || stop == SIGTRAP ? 0 : stop);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
