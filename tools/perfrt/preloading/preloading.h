/* Getting the runtime into a program. */
#pragma once

/* ---- variables.c */

/* The user's list, which may be null, without any libperfrt.so; null if nothing is left. */
const char *preload_without_runtime(const char *users);

struct preload_variable {
    const char *name;
    const char *(*extend)(const char *users, const char *runtime);
};

/* LD_PRELOAD and ASAN_OPTIONS. */
extern const struct preload_variable preload_variables[2];

/* ---- program_file.c */

/* Why it will not, as a sentence with the remedy; null if nothing speaks against it. `root` is the
 * directory of the container that `command` will run in, or null. */
const char *program_refuses_preload(const char *root, const char *command);
