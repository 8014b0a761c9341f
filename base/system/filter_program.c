#include "base/system/filter_program.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__powerpc64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_PPC64LE
#else
#define OWN_ARCHITECTURE 0
#endif

#define ACTION_BITS 0xffff0000U
#define ALLOW_AND_LOG 0x7ffc0000U

struct machine {
    uint32_t a, x, cells[BPF_MEMWORDS];
    long number;
    const long *arguments;
};

static bool read_call(struct machine *machine, uint32_t offset)
{
    const uint32_t within = offset - (uint32_t)offsetof(struct seccomp_data, args);
    if (offset == offsetof(struct seccomp_data, nr))
        machine->a = (uint32_t)machine->number;
    else if (offset == offsetof(struct seccomp_data, arch))
        machine->a = OWN_ARCHITECTURE;
    else if (machine->arguments && within <= sizeof(long[6]) - sizeof machine->a)
        memcpy(&machine->a, (const char *)machine->arguments + within, sizeof machine->a);
    else
        return false;
    return true;
}

static bool move(struct machine *machine, struct filter_step step)
{
    uint32_t *const cell = &machine->cells[step.operand % BPF_MEMWORDS];
    uint32_t *const target = BPF_CLASS(step.code) == BPF_LDX ? &machine->x : &machine->a;
    switch (step.code) {
    case BPF_LD | BPF_ABS:
        return read_call(machine, step.operand);
    case BPF_LD | BPF_LEN:
    case BPF_LDX | BPF_LEN:
        return *target = sizeof(struct seccomp_data), true;
    case BPF_LD:
    case BPF_LDX:
        return *target = step.operand, true;
    case BPF_LD | BPF_MEM:
    case BPF_LDX | BPF_MEM:
        return *target = *cell, true;
    case BPF_ST:
        return *cell = machine->a, true;
    case BPF_STX:
        return *cell = machine->x, true;
    case BPF_MISC | BPF_TAX:
        return machine->x = machine->a, true;
    case BPF_MISC | BPF_TXA:
        return machine->a = machine->x, true;
    default:
        return false;
    }
}

static bool compute(uint32_t operation, uint32_t *a, uint32_t b)
{
    switch (operation) {
    case BPF_ADD:
        return *a += b, true;
    case BPF_SUB:
        return *a -= b, true;
    case BPF_MUL:
        return *a *= b, true;
    case BPF_DIV:
        return b && (*a /= b, true);
    case BPF_AND:
        return *a &= b, true;
    case BPF_OR:
        return *a |= b, true;
    case BPF_XOR:
        return *a ^= b, true;
    case BPF_LSH:
        return *a <<= b % 32, true;
    case BPF_RSH:
        return *a >>= b % 32, true;
    case BPF_NEG:
        return *a = -*a, true;
    default:
        return false;
    }
}

/* How many steps are skipped. */
static uint32_t jump(struct filter_step step, uint32_t a, uint32_t b)
{
    switch (BPF_OP(step.code)) {
    case BPF_JA:
        return step.operand;
    case BPF_JEQ:
        return a == b ? step.if_true : step.if_false;
    case BPF_JGT:
        return a > b ? step.if_true : step.if_false;
    case BPF_JGE:
        return a >= b ? step.if_true : step.if_false;
    case BPF_JSET:
        return a & b ? step.if_true : step.if_false;
    default:
        return UINT32_MAX;
    }
}

bool filter_program_allows(const struct filter_step *steps, uint32_t count, long number,
                           const long arguments[6])
{
    struct machine machine = {.number = number, .arguments = arguments};
    for (uint64_t at = 0; at < count; at++) {
        const struct filter_step step = steps[at];
        const uint32_t b = BPF_SRC(step.code) == BPF_X ? machine.x : step.operand;
        if (BPF_CLASS(step.code) == BPF_RET) {
            const uint32_t action =
                (BPF_RVAL(step.code) == BPF_A ? machine.a : step.operand) & ACTION_BITS;
            return action == SECCOMP_RET_ALLOW || action == ALLOW_AND_LOG;
        }
        if (BPF_CLASS(step.code) == BPF_JMP)
            at += jump(step, machine.a, b);
        else if (BPF_CLASS(step.code) == BPF_ALU ? !compute(BPF_OP(step.code), &machine.a, b)
                                                 : !move(&machine, step))
            return false;
    }
    return false;
}
