/* Runs a seccomp filter, which is classic BPF, as the kernel would. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The kernel's struct sock_filter. */
struct filter_step {
    uint16_t code;
    uint8_t if_true, if_false;
    uint32_t operand;
};

/* Whether the filter lets a system call through. Null `arguments` stands for any six. False too if
 * the answer depends on those or on the caller's address, and for code that is malformed. */
bool filter_program_allows(const struct filter_step *steps, uint32_t count, long number,
                           const long arguments[6]);
