/* MPI's start-up and shut-down, for any MPI library: no mpi.h is needed for these signatures. Most
 * Fortran bindings call only the PMPI_ forms.
 *
 * These hooks are exported, to catch a library that gives no sign of being loaded. So dlsym() and
 * weak references find MPI_Init in any process; without the real library it returns an error. */
#include <stdint.h>

#include "base/elf/symbols.h"
#include "base/settings/log.h"
#include "base/system/lock.h"
#include "markers/life_cycle.h"
#include "markers/record_file.h"
#include "markers/thread_life.h"
#include "preload/assignment.h"
#include "preload/libraries.h"
#include "wrappers/mpi/calls.h"
#include "wrappers/mpi/redirection.h"
#include "wrappers/mpi/sites.h"
#include "wrappers/mpi/window.h"

enum { MPI_SUCCEEDED = 0, MPI_OTHER_ERROR = 15 };

/* Threads that start in here are MPI's helpers, and affinity that is set in here is probing. */
static struct assignment *enter_mpi(void)
{
    if (!process_ready())
        return NULL;
    KEEP_ERRNO;
    LOCKED;
    record_file_publish();
    thread_adopt(false);
    if (current_assignment)
        current_assignment->mpi_depth++;
    return current_assignment;
}

static void leave_mpi(struct assignment *caller)
{
    if (!caller)
        return;
    KEEP_ERRNO;
    LOCKED;
    if (--caller->mpi_depth > 0)
        return;
    for (struct assignment *assignment = assignments.assignments; assignment;
         assignment = assignment->next)
        if (assignment->disturbed) {
            assignment->disturbed = false;
            assignment_apply(assignment);
        }
}

/* For a launcher whose variables are unknown, or none. MPI_COMM_WORLD is an address in Open MPI and
 * a fixed number in MPICH and its relatives; either travels in one register. */
static void ask_for_rank(const void *library)
{
    if (!process_is_running() || (process.header->rank >= 0 && process.header->ranks > 0))
        return;
    const uintptr_t mpich_world = 0x44000000;
    uintptr_t world = (uintptr_t)symbols_find("ompi_mpi_comm_world", NULL);
    if (!world && symbols_find_within("MPIR_Dup_fn", library))
        world = mpich_world;
    int (*rank_in)(uintptr_t, int *) = symbols_find_within("PMPI_Comm_rank", library);
    int (*size_of)(uintptr_t, int *) = symbols_find_within("PMPI_Comm_size", library);
    int rank = -1, size = -1;
    if (world && rank_in && size_of && rank_in(world, &rank) == MPI_SUCCEEDED &&
        size_of(world, &size) == MPI_SUCCEEDED) {
        process.header->rank = rank;
        process.header->ranks = size;
    }
}

/* Among all loaded objects, since mpi4py opens the library RTLD_LOCAL. Another profiling tool
 * comes before the library, and so keeps working. */
static void *original(const char *name)
{
    void *function = symbols_find(name, &assignments);
    if (!function)
        log_warn_once("%s was called, but no MPI library is loaded", name);
    return function;
}

static void note_start(void)
{
    KEEP_ERRNO;
    LOCKED;
    if (!mpi_start_is_seen())
        mpi_sites_miss_calls("the program finds MPI's calls by dlsym, where they cannot be seen");
    mpi_sites_begin();
}

enum change { STARTS_WORLD, STARTS_SESSION, ENDS };

static int run_hook(const char *symbol, enum change change, const void *caller,
                    const uintptr_t arguments[4])
{
    int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t) = original(symbol);
    if (!function)
        return MPI_OTHER_ERROR;
    /* A stand-in for serial builds has no profiling interface, and nothing to measure. */
    const void *library = symbols_find("PMPI_Comm_rank", &assignments);
    struct assignment *entered = enter_mpi();
    const bool is_outermost = !entered || entered->mpi_depth == 1;
    if (change == ENDS && is_outermost)
        mpi_window_close();
    const bool is_measured = library && process_is_running() && libraries_wrap_mpi();
    const int error = is_measured
                          ? mpi_call_from_hook(symbol, function, caller, arguments)
                          : function(arguments[0], arguments[1], arguments[2], arguments[3]);
    leave_mpi(entered);
    if (error != MPI_SUCCEEDED || change == ENDS)
        return error;
    if (is_measured)
        note_start();
    if (is_measured && change == STARTS_WORLD)
        mpi_traffic_start();
    if (library && change == STARTS_WORLD)
        ask_for_rank(library);
    if (is_measured && change == STARTS_WORLD && is_outermost)
        mpi_window_open();
    return error;
}

/* None has more than four arguments, and those beyond its own are registers that it ignores. */
#define DEFINE_HOOK(name, change)                                                                  \
    EXPORT int name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d);                           \
    int name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d)                                   \
    {                                                                                              \
        return run_hook(#name, change, __builtin_return_address(0), (uintptr_t[]){a, b, c, d});    \
    }
#define DEFINE_HOOKS(name, change) DEFINE_HOOK(name, change) DEFINE_HOOK(P##name, change)

DEFINE_HOOKS(MPI_Init, STARTS_WORLD)
DEFINE_HOOKS(MPI_Init_thread, STARTS_WORLD)
DEFINE_HOOKS(MPI_Session_init, STARTS_SESSION)
DEFINE_HOOKS(MPI_Finalize, ENDS)
