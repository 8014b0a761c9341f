/* Also built on architectures that are not known, where nothing calls it. */
#include "tools/observer/modules/stacks/machine.h"

#if !defined(__x86_64__)

#include <string.h>
#include <sys/prctl.h>

#include "tools/observer/modules/stacks/rule.h"

enum { REGISTER_VECTOR_GRANULES = 46 };

void machine_take_registers(const uint64_t *sampled, struct registers *registers)
{
    memcpy(registers->values, sampled, REGISTER_COUNT * sizeof *sampled);
    registers->known = BIT(REGISTER_COUNT) - 1;
}

/* Frames with SVE vectors depend on their length. If a program has changed its own, the return
 * address fails its check. */
bool machine_constant_register(uint8_t number, uint64_t *value)
{
    static int length;
    if (number != REGISTER_VECTOR_GRANULES)
        return false;
    if (!length)
        length = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    *value = (length & PR_SVE_VL_LEN_MASK) / 8;
    return length > 0;
}

uint64_t machine_plain_address(uint64_t address)
{
#if defined(__aarch64__)
    /* xpaclri, which does nothing on a CPU without signatures */
    __asm__("mov x30, %0; hint #7; mov %0, x30" : "+r"(address) : : "x30");
#endif
    return address;
}

/* 0 past the end, which is no instruction. */
static uint32_t instruction(struct code code, size_t position)
{
    uint32_t word = 0;
    if (position < code.size / 4)
        memcpy(&word, code.bytes + 4 * position, sizeof word);
    return word;
}

static int32_t signed_field(uint32_t word, uint32_t lowest, uint32_t width)
{
    return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

/* Such as nop, bti and paciasp. */
static bool is_hint(uint32_t word)
{
    return (word & 0xfffff01f) == 0xd503201f;
}

bool machine_ends_with_call(const uint8_t code[LONGEST_CALL])
{
    const uint32_t word = instruction((struct code){code, LONGEST_CALL}, LONGEST_CALL / 4 - 1);
    /* bl, or blr with or without authentication */
    return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000;
}

bool machine_signal_rule(struct code code, struct rule_draft *draft)
{
    /* mov x8, #139; svc #0 */
    if (instruction(code, 0) != 0xd2801168 || instruction(code, 1) != 0xd4000001)
        return false;
    /* The stack holds a siginfo_t and a ucontext_t. */
    rule_begin(draft, RULE_SIGNAL, REGISTER_SP, 128 + 184);
    for (uint8_t i = 0; i < REGISTER_COUNT; i++)
        rule_add_saved(draft, i, 8 * i);
    return true;
}

static void note_saved(struct rule_draft *draft, uint8_t number, int32_t from_cfa)
{
    if (number == REGISTER_RETURN)
        rule_add_saved(draft, REGISTER_PC, from_cfa);
    else if (BIT(number) & PRESERVED_REGISTERS)
        rule_add_saved(draft, number, from_cfa);
}

void machine_prologue_rule(struct code code, struct rule_draft *draft)
{
    int32_t depth = 0;
    rule_begin(draft, RULE_GUESS, REGISTER_SP, 0);
    for (size_t i = 0;; i++) {
        const uint32_t word = instruction(code, i);
        const int32_t immediate = (word >> 10 & 0xfff) << (word & BIT(22) ? 12 : 0);
        if ((word & 0x3b4003e0) == 0x290003e0) { /* stp A, B, [sp, #OFFSET], also with ! */
            const bool is_vector = word & BIT(26);
            const int32_t unit = is_vector ? 4 << (word >> 30) : 4 << (word >> 31);
            const int32_t from_cfa = signed_field(word, 15, 7) * unit - depth;
            if (word & BIT(23))
                depth = -from_cfa;
            if (!is_vector && unit == 8) {
                note_saved(draft, word & 31, from_cfa);
                note_saved(draft, word >> 10 & 31, from_cfa + 8);
            }
        } else if ((word & 0xff8003ff) == 0xd10003ff) { /* sub sp, sp, #IMMEDIATE */
            depth += immediate;
        } else if ((word & 0xff8003ff) == 0x910003fd) { /* add x29, sp, #IMMEDIATE */
            draft->steps[0] = (struct step){REGISTER_CFA, REGISTER_FP, .offset = depth - immediate};
        } else if (!is_hint(word)) {
            break;
        }
    }
    if (draft->steps[0].base == REGISTER_SP)
        draft->steps[0].offset = depth;
    rule_add(draft, (struct step){.target = REGISTER_PC, .base = REGISTER_RETURN});
}

bool machine_epilogue_rule(struct code code, struct rule_draft *draft)
{
    /* ret, also with or after an authentication */
    const uint32_t word = instruction(code, is_hint(instruction(code, 0)));
    if (word != 0xd65f03c0 && (word & 0xfffffbff) != 0xd65f0bff)
        return false;
    machine_prologue_rule((struct code){0}, draft);
    return true;
}

void machine_frame_pointer_rule(struct rule_draft *draft)
{
    rule_begin(draft, RULE_GUESS, REGISTER_FP, 16);
    rule_add_saved(draft, REGISTER_FP, -16);
    rule_add_saved(draft, REGISTER_PC, -8);
}

void machine_trampoline_rule(const struct registers *registers, struct rule_draft *draft)
{
    (void)registers;
    machine_frame_pointer_rule(draft);
    draft->steps[0].base = REGISTER_SP;
}

size_t machine_plt_stub(struct code code, uint64_t address, uint64_t *slot)
{
    const size_t first = instruction(code, 0) == 0xd503245f; /* bti c */
    const uint32_t page = instruction(code, first), load = instruction(code, first + 1);
    /* adrp x16, PAGE; ldr x17, [x16, #OFFSET]; add; perhaps an authentication; br x17 */
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    const int64_t pages = (int64_t)signed_field(page, 5, 19) * 4 + (page >> 29 & 3);
    *slot = ((address + 4 * first) & ~UINT64_C(0xfff)) + pages * 4096 + (load >> 10 & 0xfff) * 8;
    return 4 * (first + 4 + is_hint(instruction(code, first + 3)));
}

#endif
