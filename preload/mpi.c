/* MPI's start-up and shut-down, for any MPI library: no mpi.h is needed for these signatures. Most
 * Fortran bindings call only the PMPI_ forms. */
#include <stdint.h>

#include "base/elf/symbols.h"
#include "base/settings/log.h"
#include "base/system/lock.h"
#include "markers/life_cycle.h"
#include "markers/record_file.h"
#include "markers/thread_life.h"
#include "preload/assignment.h"
#include "wrappers/calls.h"
#include "wrappers/mpi/calls.h"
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

static bool begin_region(const char *symbol, struct call_place place)
{
    perfrt_region_t region = 0;
    return mpi_regions_wanted &&
           call_begin(call_region(&region, RECORD_KIND_MPI, symbol + (symbol[0] == 'P')), CALL_MPI,
                      place);
}

#define DEFINE_HOOK(name, starts, parameters, arguments)                                           \
    EXPORT int name parameters;                                                                    \
    int name parameters                                                                            \
    {                                                                                              \
        __typeof__(name) *function = original(#name);                                              \
        if (!function)                                                                             \
            return MPI_OTHER_ERROR;                                                                \
        struct assignment *caller = enter_mpi();                                                   \
        const bool is_outermost = !caller || caller->mpi_depth == 1;                               \
        if (!(starts) && is_outermost)                                                             \
            mpi_window_close();                                                                    \
        const char *frame = __builtin_frame_address(0);                                            \
        const struct call_place place = {frame + 1, frame};                                        \
        const bool is_measured = begin_region(#name, place);                                       \
        const int status = function arguments;                                                     \
        if (is_measured)                                                                           \
            call_end(place);                                                                       \
        leave_mpi(caller);                                                                         \
        if ((starts) && status == MPI_SUCCEEDED && mpi_regions_wanted) {                           \
            mpi_sites_begin();                                                                     \
            mpi_traffic_start();                                                                   \
        }                                                                                          \
        if ((starts) && status == MPI_SUCCEEDED)                                                   \
            ask_for_rank(original("PMPI_Init"));                                                   \
        if ((starts) && status == MPI_SUCCEEDED && mpi_regions_wanted && is_outermost)             \
            mpi_window_open();                                                                     \
        return status;                                                                             \
    }

#define DEFINE_HOOKS(name, starts, parameters, arguments)                                          \
    DEFINE_HOOK(name, starts, parameters, arguments)                                               \
    DEFINE_HOOK(P##name, starts, parameters, arguments)

DEFINE_HOOKS(MPI_Init, true, (int *argc, char ***argv), (argc, argv))
DEFINE_HOOKS(MPI_Init_thread, true, (int *argc, char ***argv, int wanted, int *provided),
             (argc, argv, wanted, provided))
DEFINE_HOOKS(MPI_Finalize, false, (void), ())
