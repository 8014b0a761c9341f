#include "tools/observer/modules/stacks/machine.h"

#if defined(__x86_64__)

#include <string.h>

#include "base/compiler.h"
#include "tools/observer/modules/stacks/rule.h"

#define END_BRANCH "\xf3\x0f\x1e\xfa"
#define CLEAR_VECTORS "\xc5\xf8\x77" /* vzeroupper */

enum { REGISTER_BX = 3 };
enum { PUSH = 0x50, POP = 0x58, STORE = 0x89, LOAD = 0x8b };

void machine_take_registers(const uint64_t *sampled, struct registers *registers)
{
    static const uint8_t numbers[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        registers->values[numbers[i]] = sampled[i];
    registers->known = BIT(REGISTER_COUNT) - 1;
}

bool machine_constant_register(uint8_t number, uint64_t *value)
{
    (void)number;
    *value = 0;
    return false;
}

uint64_t machine_plain_address(uint64_t address)
{
    return address;
}

/* Of an instruction with one byte of opcode, by the two bytes after that. */
static size_t length_with_operand(uint8_t operand, uint8_t index)
{
    const uint8_t mode = operand >> 6, base = operand & 7;
    if (mode == 3)
        return 2;
    const bool has_index = base == 4;
    const bool is_far = mode == 2 || (mode == 0 && (has_index ? index & 7 : base) == 5);
    return 2 + has_index + (is_far ? 4 : mode);
}

bool machine_ends_with_call(const uint8_t code[LONGEST_CALL])
{
    if (code[LONGEST_CALL - 5] == 0xe8)
        return true;
    for (size_t length = 2; length < LONGEST_CALL; length++) {
        const uint8_t *call = code + LONGEST_CALL - length;
        if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 &&
            length_with_operand(call[1], length > 2 ? call[2] : 0) == length)
            return true;
    }
    return false;
}

#define SKIP(code, text) skip(code, text, sizeof(text) - 1)

static bool skip(struct code *code, const char *bytes, size_t size)
{
    if (code->size < size || memcmp(code->bytes, bytes, size) != 0)
        return false;
    *code = (struct code){code->bytes + size, code->size - size};
    return true;
}

/* A signed one of 1 or 4 bytes. */
static bool take_number(struct code *code, size_t size, int32_t *number)
{
    if (code->size < size)
        return false;
    *number = (int8_t)code->bytes[0];
    if (size > 1)
        memcpy(number, code->bytes, sizeof *number);
    *code = (struct code){code->bytes + size, code->size - size};
    return true;
}

bool machine_signal_rule(struct code code, struct rule_draft *draft)
{
    /* The stack holds a ucontext_t, whose registers are in this order. */
    static const uint8_t numbers[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};
    const bool names_sigreturn =
        SKIP(&code, "\x48\xc7\xc0\x0f\0\0\0") || SKIP(&code, "\xb8\x0f\0\0\0");
    if (!names_sigreturn || !SKIP(&code, "\x0f\x05"))
        return false;
    rule_begin(draft, RULE_SIGNAL, REGISTER_SP, 40);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        rule_add_saved(draft, numbers[i], 8 * (int32_t)i);
    return true;
}

/* Instructions number the first registers in another order than DWARF. */
static void note_saved(struct rule_draft *draft, uint8_t in_code, int32_t from_cfa)
{
    const uint8_t number =
        in_code < 8 ? (const uint8_t[]){0, 2, 1, 3, 7, 6, 4, 5}[in_code] : in_code;
    if (BIT(number) & PRESERVED_REGISTERS)
        rule_add_saved(draft, number, from_cfa);
}

/* A move between a register and OFFSET(%rsp); the opcode says which way. */
static bool take_move(struct code *code, uint8_t opcode, uint8_t *in_code, int32_t *offset)
{
    const uint8_t *at = code->bytes;
    if (code->size < 4 || (at[0] & ~4) != 0x48 || at[1] != opcode || (at[2] & 0x87) != 4 ||
        at[3] != 0x24)
        return false;
    *in_code = (uint8_t)((at[0] & 4) << 1 | (at[2] >> 3 & 7));
    *offset = 0;
    *code = (struct code){at + 4, code->size - 4};
    return !(at[2] & 0x40) || take_number(code, 1, offset);
}

/* A push or a pop. */
static bool take_short(struct code *code, uint8_t opcode, uint8_t *in_code)
{
    struct code rest = *code;
    const bool is_high = SKIP(&rest, "\x41");
    if (!rest.size || (rest.bytes[0] & 0xf8) != opcode)
        return false;
    *in_code = (uint8_t)(is_high * 8 + (rest.bytes[0] & 7));
    *code = (struct code){rest.bytes + 1, rest.size - 1};
    return true;
}

void machine_prologue_rule(struct code code, struct rule_draft *draft)
{
    int32_t depth = 8, number;
    uint8_t in_code;
    struct step *cfa = draft->steps;
    rule_begin(draft, RULE_GUESS, REGISTER_SP, depth);
    rule_add_saved(draft, REGISTER_PC, -8);
    SKIP(&code, END_BRANCH);
    for (;;) {
        if (take_short(&code, PUSH, &in_code)) {
            depth += 8;
            note_saved(draft, in_code, -depth);
        } else if (SKIP(&code, "\x48\x89\xe5")) { /* mov %rsp, %rbp */
            *cfa = (struct step){REGISTER_CFA, REGISTER_FP, .offset = depth};
        } else if (cfa->base == REGISTER_SP && SKIP(&code, "\x48\x89\xe3")) { /* or %rbx */
            *cfa = (struct step){REGISTER_CFA, REGISTER_BX, .offset = depth};
        } else if ((SKIP(&code, "\x48\x83\xec") && take_number(&code, 1, &number)) ||
                   (SKIP(&code, "\x48\x81\xec") && take_number(&code, 4, &number))) {
            depth += number & 0xffffff; /* sub $NUMBER, %rsp */
        } else if (take_move(&code, STORE, &in_code, &number)) {
            note_saved(draft, in_code, number - depth);
        } else if (!take_move(&code, LOAD, &in_code, &number) && !SKIP(&code, CLEAR_VECTORS)) {
            break;
        }
    }
    if (cfa->base == REGISTER_SP)
        cfa->offset = depth;
}

bool machine_epilogue_rule(struct code code, struct rule_draft *draft)
{
    uint8_t popped[8];
    int32_t count = 0;
    while (count < (int32_t)COUNT_OF(popped) && take_short(&code, POP, &popped[count]))
        count++;
    SKIP(&code, CLEAR_VECTORS);
    if (!SKIP(&code, "\xc3"))
        return false;
    rule_begin(draft, RULE_GUESS, REGISTER_SP, 8 * count + 8);
    rule_add_saved(draft, REGISTER_PC, -8);
    for (int32_t i = 0; i < count; i++)
        note_saved(draft, popped[i], 8 * (i - count - 1));
    return true;
}

void machine_frame_pointer_rule(struct rule_draft *draft)
{
    machine_prologue_rule((struct code){(const uint8_t *)"\x55\x48\x89\xe5", 4}, draft);
}

/* Python 3.12 only lowers the stack pointer; later ones push a frame pointer. */
void machine_trampoline_rule(const struct registers *registers, struct rule_draft *draft)
{
    rule_begin(draft, RULE_GUESS, REGISTER_SP, 16);
    rule_add_saved(draft, REGISTER_PC, -8);
    if (registers->values[REGISTER_FP] == registers->values[REGISTER_SP])
        rule_add_saved(draft, REGISTER_FP, -16);
}

size_t machine_plt_stub(struct code code, uint64_t address, uint64_t *slot)
{
    const uint8_t *start = code.bytes;
    int32_t distance;
    const bool is_marked = SKIP(&code, END_BRANCH);
    SKIP(&code, "\xf2");
    if (!SKIP(&code, "\xff\x25") || !take_number(&code, 4, &distance))
        return 0;
    *slot = address + (code.bytes - start) + distance;
    return is_marked || SKIP(&code, "\x68") ? 16 : 8;
}

#endif
