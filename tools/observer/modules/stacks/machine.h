/* What differs between x86-64 and arm64. Code is what lies at an address, as far as it was read. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BIT(number) (UINT64_C(1) << (number))

#if defined(__x86_64__)
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTER_COUNT = 17 };
enum { MACHINE_ELF = EM_X86_64, REGISTER_RETURN = REGISTER_PC };
enum { RETURN_SIZE = 1, FRAME_SETUP_SIZE = 4 }; /* of those instructions */
#define PRESERVED_REGISTERS UINT64_C(0xf048)    /* bx, bp, r12 to r15 */
#define SAMPLED_REGISTERS UINT64_C(0xff01ff)    /* not the flags and segments */
#else
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTER_PC = 32, REGISTER_COUNT = 33 };
enum { MACHINE_ELF = EM_AARCH64, REGISTER_RETURN = 30 };
enum { RETURN_SIZE = 4, FRAME_SETUP_SIZE = 8 };
#define PRESERVED_REGISTERS UINT64_C(0x3ff80000) /* x19 to x29 */
#if defined(__aarch64__) && defined(__AARCH64EL__)
#define SAMPLED_REGISTERS (BIT(REGISTER_COUNT) - 1)
#else
#define SAMPLED_REGISTERS 0
#endif
#endif

enum { LONGEST_CALL = 8, LONGEST_PROLOGUE = 128, LONGEST_STUB = 24 };

struct code {
    const uint8_t *bytes;
    size_t size;
};

struct registers;
struct rule_draft;

void machine_take_registers(const uint64_t *sampled, struct registers *registers);

/* One that rules may use although samples lack it. */
bool machine_constant_register(uint8_t number, uint64_t *value);

/* A return address without its signature. */
uint64_t machine_plain_address(uint64_t address);

bool machine_ends_with_call(const uint8_t code[LONGEST_CALL]);

/* Whether this is where signal handlers return to; then it gives the rule. */
bool machine_signal_rule(struct code code, struct rule_draft *draft);

/* The rule after the first instructions of a function, as far as they are a usual prologue. With
 * none it is the rule at any function's entry. */
void machine_prologue_rule(struct code code, struct rule_draft *draft);

/* Whether it only takes registers off the stack and returns; then it gives the rule. */
bool machine_epilogue_rule(struct code code, struct rule_draft *draft);

/* The rule of a frame pointer's chain. */
void machine_frame_pointer_rule(struct rule_draft *draft);

/* The rule in one of Python's trampolines, between its first and its last instruction. */
void machine_trampoline_rule(const struct registers *registers, struct rule_draft *draft);

/* If a stub of the PLT begins here, its size and the address through which it jumps; else 0. */
size_t machine_plt_stub(struct code code, uint64_t address, uint64_t *slot);
