/* The exec family. The C library's members call each other directly, so each needs a hook. */
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/system/memory.h"
#include "base/system/sandbox.h"
#include "markers/life_cycle.h"
#include "markers/observer_link.h"
#include "preload/children.h"
#include "preload/entries.h"
#include "preload/next.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

static bool is_preloaded_by(char *const entries[])
{
    for (; entries && *entries; entries++)
        if (!strncmp(*entries, "LD_PRELOAD=", strlen("LD_PRELOAD=")))
            return true;
    return false;
}

struct exec_call {
    enum { BY_PATH, BY_SEARCH, BY_DESCRIPTOR, BY_DIRECTORY } way;
    const char *path;
    char *const *argv;
    int fd, flags;
};

static int call_original(const struct exec_call *call, char *const envp[])
{
#ifdef __SANITIZE_ADDRESS__
    /* A vfork child would leave the red zones of our frames on its parent's stack. */
    __asan_handle_no_return();
#endif
    if (call->way == BY_PATH)
        return next()->execve(call->path, call->argv, envp);
    if (call->way == BY_SEARCH && next()->execvpe)
        return next()->execvpe(call->path, call->argv, envp);
    if (call->way == BY_DESCRIPTOR && next()->fexecve)
        return next()->fexecve(call->fd, call->argv, envp);
    if (call->way == BY_DIRECTORY && next()->execveat)
        return next()->execveat(call->fd, call->path, call->argv, envp, call->flags);
    errno = ENOSYS;
    return -1;
}

/* Null if there is nothing to hand over. */
static const char *finish_program(const struct exec_call *call, bool hands_over,
                                  struct handover_entry *entry)
{
    struct handover handover = {0};
    if (!process_replace(hands_over ? &handover : NULL))
        return NULL;
    /* The kernel calls a program that has no path /dev/fd/N. */
    char number[12] = "";
    const bool has_path = call->path && *call->path;
    if (!has_path)
        text_append(number, sizeof number, "%d", call->fd);
    handover_write(handover, has_path ? call->path : number, entry);
    return entry->text;
}

/* Returns only if the call has failed. */
static int replace_process(struct exec_call call, char *const envp[])
{
    struct entries entries = entries_of(envp);
    const bool fits_stack = entries.count <= MOST_ENTRIES_ON_STACK;
    /* What a vfork child takes stays with its parent for good. It can do without a handover. */
    char **const taken = !fits_stack && process_is_running() ? memory_take(entries.size) : NULL;
    struct handover_entry entry;
    const bool keeps_runtime = handover_is_expected(envp);
    const char *const handover =
        finish_program(&call, (fits_stack || taken) && keeps_runtime, &entry);
    if (!keeps_runtime)
        observer_note_exec_without_runtime();
    /* The next program keeps the seccomp filters, so the runtime in it must know them. */
    const char *const sandbox = is_preloaded_by(envp) ? sandbox_variable() : NULL;
    entries.longer = taken ? taken : __builtin_alloca(handover || sandbox ? entries.size : 1);

    const int32_t pinned_cpu = children_widen(OFFSPRING_PROCESS);
    int failure = call_original(&call, entries_with(entries, sandbox, handover));
    if (handover && errno == E2BIG)
        failure = call_original(&call, entries_with(entries, sandbox, NULL));
    children_narrow(pinned_cpu);
    process_resume();
    if (taken)
        memory_give(taken, entries.size);
    return failure;
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return replace_process((struct exec_call){BY_PATH, path, .argv = argv}, envp);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return replace_process((struct exec_call){BY_SEARCH, file, .argv = argv}, envp);
}

EXPORT int execv(const char *path, char *const argv[])
{
    return replace_process((struct exec_call){BY_PATH, path, .argv = argv}, environ);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    return replace_process((struct exec_call){BY_SEARCH, file, .argv = argv}, environ);
}

EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    return replace_process((struct exec_call){BY_DIRECTORY, path, argv, fd, flags}, envp);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    return replace_process((struct exec_call){BY_DESCRIPTOR, .argv = argv, .fd = fd}, envp);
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
