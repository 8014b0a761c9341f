/* Before glibc 2.34, threads and dlopen() lie in libraries that an image may lack. So the preload
 * does not link them, and finds their functions as it runs. */
#include "preload/next.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

#include "base/elf/symbols.h"
#include "base/loading/module.h"

/* Each with its result where it is missing. Without threads there is no thread's end to wait for.
 */
#define PARTS(X)                                                                                   \
    X(void *, dlopen, (const char *file, int mode), (file, mode), NULL)                            \
    X(void *, dlsym, (void *restrict handle, const char *restrict name), (handle, name), NULL)     \
    X(int, dlclose, (void *handle), (handle), -1)                                                  \
    X(char *, dlerror, (void), (), "libdl.so.2 is missing")                                        \
    X(int, pthread_getcpuclockid, (pthread_t thread, clockid_t * clock), (thread, clock), ENOENT)  \
    X(int, pthread_key_create, (pthread_key_t * key, void (*end)(void *)), (key, end), 0)          \
    X(int, pthread_key_delete, (pthread_key_t key), (key), 0)                                      \
    X(int, pthread_setspecific, (pthread_key_t key, const void *value), (key, value), EINVAL)

static struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator, not an expression */
#define DECLARE(result, name, parameters, arguments, if_missing) result(*name) parameters;
    PARTS(DECLARE)
} real;

static void load_unless_defined(const char *function, const char *library)
{
    if (symbols_find(function, NULL) || !module_may_load())
        return;
    void *(*const open_library)(const char *, int) = symbols_find("__libc_dlopen_mode", NULL);
    /* Marks a call after start-up. */
    const int as_dlopen = (int)0x80000000;
    if (open_library)
        open_library(library, RTLD_LAZY | as_dlopen);
}

void libc_parts_load(void)
{
    static bool loaded;
    if (__atomic_load_n(&loaded, __ATOMIC_ACQUIRE))
        return;
    KEEP_ERRNO;
    load_unless_defined("dlopen", "libdl.so.2");
    load_unless_defined("pthread_key_create", "libpthread.so.0");
#define LOOK_UP(result, name, parameters, arguments, if_missing)                                   \
    __atomic_store_n(&real.name, symbols_find(#name, NULL), __ATOMIC_RELAXED);
    PARTS(LOOK_UP)
    /* Pairs with the load above. */
    __atomic_store_n(&loaded, true, __ATOMIC_RELEASE);
}

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
#define DEFINE(result, name, parameters, arguments, if_missing)                                    \
    __asm__(".hidden " #name);                                                                     \
    result name parameters                                                                         \
    {                                                                                              \
        libc_parts_load();                                                                         \
        return real.name ? real.name arguments : if_missing;                                       \
    }
PARTS(DEFINE)
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
