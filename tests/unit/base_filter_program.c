/* Seccomp filters, against the kernel's own answers. */
#include <criterion/criterion.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/system/filter_program.h"
#include "tests/programs/random.h"

enum { RANDOM_STEPS = 12, CALLS = 8 };

static uint64_t state = 1;

static struct sock_filter random_step(uint32_t steps_left)
{
    static const uint16_t computing[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_AND,
                                         BPF_OR,  BPF_XOR, BPF_LSH, BPF_RSH};
    static const uint16_t comparing[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    static const uint16_t moving[] = {
        BPF_ST,  BPF_STX,          BPF_LD | BPF_MEM,   BPF_LDX | BPF_MEM,  BPF_LD,
        BPF_LDX, BPF_LD | BPF_LEN, BPF_MISC | BPF_TAX, BPF_MISC | BPF_TXA, BPF_ALU | BPF_NEG};
    const uint16_t source = random_below(&state, 2) ? BPF_X : BPF_K;
    const uint32_t operand = 1 + random_below(&state, 7);
    switch (random_below(&state, 4)) {
    case 0:
        return (struct sock_filter)BPF_STMT(BPF_LD | BPF_ABS, 16 + 4 * random_below(&state, 12));
    case 1:
        return (struct sock_filter)BPF_STMT(
            BPF_ALU | source | computing[random_below(&state, COUNT_OF(computing))], operand);
    case 2:
        return (struct sock_filter)BPF_JUMP(
            BPF_JMP | source | comparing[random_below(&state, COUNT_OF(comparing))], operand,
            random_below(&state, steps_left), random_below(&state, steps_left));
    default:
        return (struct sock_filter)BPF_STMT(moving[random_below(&state, COUNT_OF(moving))], 0);
    }
}

/* Ends with 0 if both agree, and with 2 if the kernel takes no filter. */
static _Noreturn void compare(struct sock_filter *steps, uint16_t count)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, steps}))
        _exit(2);
    for (int call = 0; call < CALLS; call++) {
        long a[6];
        for (int i = 0; i < 6; i++)
            a[i] = (long)(1 + random_below(&state, 7)) << 32 | (1 + random_below(&state, 7));
        const bool ours = filter_program_allows((void *)steps, count, SYS_getppid, a);
        if (ours != (syscall(SYS_getppid, a[0], a[1], a[2], a[3], a[4], a[5]) >= 0))
            _exit(1);
    }
    _exit(0);
}

Test(base_filter_program, random_filters_answer_as_in_the_kernel)
{
    for (int round = 0; round < 150; round++) {
        struct sock_filter steps[5 + RANDOM_STEPS + 3] = {
            BPF_STMT(BPF_LD | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0),
            BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW), BPF_STMT(BPF_ST, 0), BPF_STMT(BPF_LDX, 3)};
        struct sock_filter *end = steps + 5;
        for (uint32_t left = RANDOM_STEPS; left; left--, end++)
            if ((*end = random_step(left)).code == (BPF_ALU | BPF_DIV | BPF_X))
                end->code = BPF_ALU | BPF_DIV | BPF_K;
        *end++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET, 1 + round % 4, 0, 1);
        *end++ = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
        *end++ = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM);
        const pid_t child = fork();
        if (child == 0)
            compare(steps, COUNT_OF(steps));
        int status = 0;
        cr_assert_eq(waitpid(child, &status, 0), child);
        if (round == 0 && status == 2 << 8)
            cr_skip_test("no seccomp filter can be installed here");
        cr_assert_eq(status, 0, "round %d", round);
    }
}

Test(base_filter_program, an_answer_that_depends_on_the_unknown_is_no)
{
    const struct filter_step by_argument[] = {BPF_STMT(BPF_LD | BPF_ABS, 16),
                                              BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    const struct filter_step by_address[] = {BPF_STMT(BPF_LD | BPF_ABS, 8),
                                             BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    cr_assert(filter_program_allows(by_argument, 2, 0, (long[6]){0}));
    cr_assert_not(filter_program_allows(by_argument, 2, 0, NULL));
    cr_assert_not(filter_program_allows(by_address, 2, 0, (long[6]){0}));
}
