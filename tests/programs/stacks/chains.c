/* Known chains of calls. `chains steps` runs each kind once between two SIGSTOPs, for the stepper;
 * the other words spin in one, for the sampler. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#if defined(__clang__)
#define FUNCTION __attribute__((noinline, disable_tail_calls))
#else
#define FUNCTION __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static volatile long sink, turns = 1;

FUNCTION void leaf(void)
{
    for (long i = 0; i < turns; i++)
        sink++;
}

/* gcc finds this one's frame through a register of its own, and by expressions. */
FUNCTION void realigned(int size)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *varying = __builtin_alloca(size);
    aligned[0] = varying[0] = 1;
    leaf();
    sink += aligned[0] + varying[0];
}

#define WITH_FRAME(name, size)                                                                     \
    FUNCTION void name(void)                                                                       \
    {                                                                                              \
        volatile char frame[size];                                                                 \
        frame[0] = frame[turns % 2] = 1;                                                           \
        leaf();                                                                                    \
        sink += frame[0];                                                                          \
    }
WITH_FRAME(large, 20000)
WITH_FRAME(too_large, 100000)

FUNCTION void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        leaf();
}

FUNCTION void handler(int number)
{
    sink += number;
    leaf();
}

FUNCTION void interrupted(void)
{
    kill(getpid(), SIGUSR1);
}

/* Assembly as in OpenBLAS: without rules, or with an entry that has only its bounds. The third
 * moves the stack pointer where no prologue shows it, onto a function's address. */
void bare(void), bounded(void), misleading(void);
#define ASSEMBLY(name, begin, body, end)                                                           \
    __asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n.type " #name ", %function\n" #name \
            ":\n" begin "\n" body "\n" end "\n.size " #name ", . - " #name "\n.popsection");
#if defined(__x86_64__)
#define FRAMED "push %rbx; sub $32, %rsp; call leaf; add $32, %rsp; pop %rbx; ret"
#define HIDDEN "lea handler(%rip), %rax; push %rax; call leaf; add $8, %rsp; ret"
#else
#define FRAMED "stp x29, x30, [sp, -32]!; bl leaf; ldp x29, x30, [sp], 32; ret"
#define HIDDEN "adr x0, handler; stp x0, x30, [sp, -16]!; bl leaf; ldp x0, x30, [sp], 16; ret"
#endif
ASSEMBLY(bare, "", FRAMED, "")
ASSEMBLY(bounded, ".cfi_startproc", FRAMED, ".cfi_endproc")
ASSEMBLY(misleading, ".cfi_startproc", HIDDEN, ".cfi_endproc")

FUNCTION void steps(void)
{
    kill(getpid(), SIGSTOP);
    realigned(40);
    large();
    recurse(3);
    interrupted();
    sink += getppid(); /* bound on its first call */
    bare();
    bounded();
    misleading();
    kill(getpid(), SIGSTOP);
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

FUNCTION void *spin(void *word)
{
    struct timespec now;
    turns = 100000;
    for (const double start = cpu_seconds(); cpu_seconds() < start + 0.05;) {
        if (strcmp(word, "time") == 0)
            for (int i = 0; i < 10000; i++)
                clock_gettime(CLOCK_MONOTONIC, &now);
        else if (strcmp(word, "too_large") == 0)
            too_large();
        else
            recurse((int)strtol(word, NULL, 10));
    }
    return NULL;
}

FUNCTION int main(int count, char **words)
{
    pthread_t thread;
    signal(SIGUSR1, handler);
    if (count == 3) {
        if (strcmp(words[1], "deleted") == 0)
            unlink(words[0]);
        pthread_create(&thread, NULL, spin, words[2]);
        if (strcmp(words[1], "orphan") == 0)
            pthread_exit(NULL);
        pthread_join(thread, NULL);
    } else if (strcmp(words[1], "steps") == 0) {
        steps();
    } else {
        spin(words[1]);
    }
    return 0;
}
