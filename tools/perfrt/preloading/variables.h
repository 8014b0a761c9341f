/* The variables that get the runtime into a program, and that users set too. */
#pragma once

/* The user's list, which may be null, without any libperfrt.so; null if nothing is left. */
const char *preload_without_runtime(const char *users);

struct preload_variable {
    const char *name;
    const char *(*extend)(const char *users, const char *runtime);
};

/* LD_PRELOAD and ASAN_OPTIONS. */
extern const struct preload_variable preload_variables[2];
