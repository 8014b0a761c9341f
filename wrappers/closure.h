/* What the module wrappers/modules/ffi.c offers: functions made from a prototype. */
#pragma once

#include "base/prototypes/prototype.h"

/* A call that a closure has received. Integers and pointers among the arguments have 8 bytes. */
struct closure_call {
    void *signature;
    void *result; /* on the stack, near the caller's frame */
    void **arguments;
};

struct closure {
    void (*receive)(const struct closure *closure, const struct closure_call *call);
    void *target;
};

struct closure_module {
    /* A function that hands its calls to `closure`, which must last. Null on failure. */
    void *(*make)(const struct prototype *prototype, struct closure *closure);
    void (*forward)(const struct closure *closure, const struct closure_call *call);
    const void *library; /* an address in libffi */
};
