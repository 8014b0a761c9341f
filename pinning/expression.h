/* CPU expressions: terms joined by @. perfrt-pinning(7) defines them. */
#pragma once

#include "pinning/topology.h"

/* Checks the syntax, and sets `uses_domains` if evaluating it needs a machine. */
bool expression_check(struct span text, bool *uses_domains, struct problem *problem);

/* Appends the CPUs selected, at least one. Plain numbers are taken as they are. */
bool expression_evaluate(struct span text, const struct machine *machine, struct cpu_list *list,
                         struct problem *problem);

/* ---- term.c: the syntax of one term, which stands between the @ signs of a CPU expression. */

enum term_form {
    TERM_NUMBERS,   /* 0-3,8 */
    TERM_INDICES,   /* S0:0-3 */
    TERM_DOMAIN,    /* S0 */
    TERM_STRIDED,   /* E:S0:4:1:2 */
    TERM_SCATTER,   /* S:scatter:4 */
    TERM_BALANCED,  /* S:balanced:4 */
    TERM_CBALANCED, /* S:cbalanced:4 */
};

struct term {
    enum term_form form;
    struct domain domain; /* the last three forms use only its kind */
    struct cpu_list numbers;
    uint32_t count; /* 0 if omitted */
    uint32_t chunk, stride, offset;
};

bool term_parse(struct term *term, struct span text, struct problem *problem);
