/* The least that measures OpenMP's waits: the hooks and their timestamps, and no accounts. */
#include <dlfcn.h>

#include "tests/bench/bench.h"

#define VISIBLE __attribute__((visibility("default")))

typedef void body_function(void *data);
typedef void parallel_function(body_function *body, void *data, unsigned threads, unsigned flags);
typedef int set_function(int event, void *callback);

VISIBLE parallel_function GOMP_parallel;
VISIBLE void GOMP_barrier(void);
VISIBLE void *ompt_start_tool(unsigned version, const char *runtime);

/* Enough for a program that has one master and no nested teams. */
static body_function *volatile current_body;

static void run_member(void *data)
{
    read_timestamp();
    current_body(data);
    read_timestamp();
}

void GOMP_parallel(body_function *body, void *data, unsigned threads, unsigned flags)
{
    static parallel_function *real;
    if (!real)
        real = dlsym(RTLD_NEXT, "GOMP_parallel");
    if (current_body != body)
        current_body = body;
    read_timestamp();
    real(run_member, data, threads, flags);
    read_timestamp();
}

void GOMP_barrier(void)
{
    static void (*_Atomic real)(void);
    if (!real)
        real = dlsym(RTLD_NEXT, "GOMP_barrier");
    read_timestamp();
    real();
    read_timestamp();
}

enum { PARALLEL_BEGIN = 3, IMPLICIT_TASK = 7, SYNC_REGION_WAIT = 16, SCOPE_BEGIN = 1 };

static void on_parallel_begin(void)
{
    read_timestamp();
}

static void on_implicit_task(int endpoint, void *parallel, void *task, unsigned size,
                             unsigned number)
{
    (void)parallel, (void)task, (void)size;
    if (endpoint == SCOPE_BEGIN || !number)
        read_timestamp();
}

/* The last barrier's end needs none, and has no parallel region any more. */
static void on_wait(int kind, int endpoint, void *parallel)
{
    (void)kind;
    if (endpoint == SCOPE_BEGIN || parallel)
        read_timestamp();
}

static int initialize(void *lookup(const char *name))
{
    set_function *set_callback = lookup("ompt_set_callback");
    set_callback(PARALLEL_BEGIN, on_parallel_begin);
    set_callback(IMPLICIT_TASK, on_implicit_task);
    set_callback(SYNC_REGION_WAIT, on_wait);
    return 1;
}

static void finalize(void)
{
}

void *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static void *tool[] = {initialize, finalize, NULL};
    return tool;
}
