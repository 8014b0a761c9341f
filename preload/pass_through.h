/* For hooks that stand in for another tool's functions, and call those only when perfrt is off. */
#pragma once

#include "base/compiler.h"
#include "markers/process.h"

/* The function of that name in a later library, if the runtime is off and there is one. */
void *pass_through_target(const char *name, void **cache);

/* For a list of stand-ins, gives their names. */
#define STAND_IN_NAME(result, name, parameters, arguments, value) #name,

/* Defines a hook that evaluates to `value`. Its usual way needs no stack frame. */
/* NOLINTBEGIN(bugprone-macro-parentheses): declarators and argument lists */
#define DEFINE_STAND_IN(result, name, parameters, arguments, value)                                \
    EXPORT result name parameters;                                                                 \
    static COLD result name##_unless_off parameters                                                \
    {                                                                                              \
        static void *cache;                                                                        \
        result(*const original) parameters = pass_through_target(#name, &cache);                   \
        return original ? original arguments : (value);                                            \
    }                                                                                              \
    result name parameters                                                                         \
    {                                                                                              \
        return likely(process.header) ? (value) : name##_unless_off arguments;                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
