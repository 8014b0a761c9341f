/* The originals of functions that the preload replaces or needs, among the libraries that the
 * program started with. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/resource.h>
#include <wordexp.h>

#define SPAWN_PARAMETERS                                                                           \
    (pid_t *, const char *, const posix_spawn_file_actions_t *, const posix_spawnattr_t *,         \
     char *const[], char *const[])

#define NEXT_FUNCTIONS(X)                                                                          \
    X(int, pthread_create, (pthread_t *, const pthread_attr_t *, void *(*)(void *), void *))       \
    X(int, thrd_create, (pthread_t *, int (*)(void *), void *))                                    \
    X(int, pthread_getaffinity_np, (pthread_t, size_t, cpu_set_t *))                               \
    X(int, pthread_setaffinity_np, (pthread_t, size_t, const cpu_set_t *))                         \
    X(int, pthread_attr_getaffinity_np, (const pthread_attr_t *, size_t, cpu_set_t *))             \
    X(int, sched_getaffinity, (pid_t, size_t, cpu_set_t *))                                        \
    X(int, sched_setaffinity, (pid_t, size_t, const cpu_set_t *))                                  \
    X(long, syscall, (long, long, long, long, long, long, long))                                   \
    X(int, prctl, (int, ...))                                                                      \
    X(int, getrusage, (int, struct rusage *))                                                      \
    X(int, daemon, (int, int))                                                                     \
    X(int, wordexp, (const char *, wordexp_t *, int))                                              \
    X(void, _exit, (int))                                                                          \
    X(int, on_exit, (void (*)(int, void *), void *))                                               \
    X(void, quick_exit, (int))                                                                     \
    X(int, execve, (const char *, char *const[], char *const[]))                                   \
    X(int, execvpe, (const char *, char *const[], char *const[]))                                  \
    X(int, execveat, (int, const char *, char *const[], char *const[], int))                       \
    X(int, fexecve, (int, char *const[], char *const[]))                                           \
    X(int, posix_spawn, SPAWN_PARAMETERS)                                                          \
    X(int, posix_spawnp, SPAWN_PARAMETERS)                                                         \
    X(int, system, (const char *))                                                                 \
    X(FILE *, popen, (const char *, const char *))                                                 \
    X(void, GOMP_parallel, (void))

/* A member is null if none of them has the function. */
struct next_functions {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator, not an expression */
#define DECLARE(result, name, parameters) result(*name) parameters;
    NEXT_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* The first call looks all of them up, so that later ones are safe after fork and in handlers. */
const struct next_functions *next(void);

/* Before glibc 2.34, threads and dlopen() are in libraries of their own. The preload names neither,
 * since an image that holds only what its program needs may lack them. It has hidden functions of
 * the same names, which call the real ones, and fail where there are none. */

/* Loads those libraries if the C library lacks their functions and they exist. */
void libc_parts_load(void);
