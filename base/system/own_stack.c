#include "base/system/memory.h"

#include <sys/mman.h>

#include "base/system/sys.h"

/* Sanitizers would have to be told of the change of stacks. */
#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(__SANITIZE_ADDRESS__) &&             \
    !defined(__SANITIZE_THREAD__)

__attribute__((visibility("hidden"))) void call_on_stack(void (*function)(void), char *top);
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".type call_on_stack, %function\n"
        "call_on_stack:\n"
        ".cfi_startproc\n"
#if defined(__x86_64__)
        "push %rbp\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa %rbp, 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsi, %rsp\n"
        "call *%rdi\n"
        "leave\n"
#else
        "stp x29, x30, [sp, -16]!\n"
        "mov x29, sp\n"
        ".cfi_def_cfa x29, 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "mov sp, x1\n"
        "blr x0\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n"
#endif
        "ret\n"
        ".cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        ".popsection");

void run_on_own_stack(void (*function)(void))
{
    const size_t size = 256 << 10;
    char *stack = sys_address(
        sys(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0));
    if (!stack) {
        function();
        return;
    }
    call_on_stack(function, stack + size);
    sys(munmap, stack, size);
}

#else

void run_on_own_stack(void (*function)(void))
{
    function();
}

#endif
