/* The exec family. The C library's members call each other directly, so each needs a hook. */
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/system/sandbox.h"
#include "markers/life_cycle.h"
#include "preload/children.h"
#include "preload/next.h"

/* Evaluates to the call's result; it returns only if it failed. */
#define REPLACE_PROCESS(function, ...)                                                             \
    ({                                                                                             \
        int failure = -1;                                                                          \
        process_finish(RECORD_REPLACED);                                                           \
        const int32_t pinned_cpu = children_widen(OFFSPRING_PROCESS);                              \
        if (next()->function)                                                                      \
            failure = next()->function(__VA_ARGS__);                                               \
        else                                                                                       \
            errno = ENOSYS;                                                                        \
        children_narrow(pinned_cpu);                                                               \
        process_resume();                                                                          \
        failure;                                                                                   \
    })

static size_t count_entries(char *const entries[])
{
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count;
}

static bool is_preloaded_by(char *const entries[])
{
    for (; entries && *entries; entries++)
        if (!strncmp(*entries, "LD_PRELOAD=", strlen("LD_PRELOAD=")))
            return true;
    return false;
}

static char *const *add_sandbox(char **longer, char *const entries[])
{
    const char *const variable = sandbox_variable();
    char **end = longer;
    for (; entries && *entries; entries++)
        if (strncmp(*entries, variable, strcspn(variable, "=") + 1) != 0)
            *end++ = *entries;
    *end++ = (char *)variable;
    *end = NULL;
    return longer;
}

/* The next program keeps the seccomp filters, so the runtime in it must know them. */
#define WITH_SANDBOX(entries)                                                                      \
    (sandbox_variable() && is_preloaded_by(entries)                                                \
         ? add_sandbox(__builtin_alloca((count_entries(entries) + 2) * sizeof(char *)), entries)   \
         : (entries))

EXPORT int execv(const char *path, char *const argv[])
{
    return REPLACE_PROCESS(execv, path, argv);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    return REPLACE_PROCESS(execvp, file, argv);
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return REPLACE_PROCESS(execve, path, argv, WITH_SANDBOX(envp));
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return REPLACE_PROCESS(execvpe, file, argv, WITH_SANDBOX(envp));
}

EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    return REPLACE_PROCESS(execveat, fd, path, argv, WITH_SANDBOX(envp), flags);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    return REPLACE_PROCESS(fexecve, fd, argv, WITH_SANDBOX(envp));
}

enum list_form { WITH_PATH, WITH_SEARCH, WITH_ENVIRONMENT };

/* On the stack, since the caller may be a vfork child. */
static int exec_list(enum list_form form, const char *path, const char *first, va_list rest)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char **const argv = __builtin_alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    if (form == WITH_ENVIRONMENT)
        return execve(path, argv, va_arg(rest, char *const *));
    return form == WITH_SEARCH ? execvp(path, argv) : execv(path, argv);
}

#define LIST_FORM(function, form)                                                                  \
    EXPORT int function(const char *path, const char *arg, ...)                                    \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, arg);                                                                       \
        const int failure = exec_list(form, path, arg, rest);                                      \
        va_end(rest);                                                                              \
        return failure;                                                                            \
    }

LIST_FORM(execl, WITH_PATH)
LIST_FORM(execlp, WITH_SEARCH)
LIST_FORM(execle, WITH_ENVIRONMENT)
