#include "preload/namespaces.h"

#include "base/elf/symbols.h"
#include "base/settings/log.h"
#include "markers/instance.h"
#include "preload/unseen_openmp.h"
#include "wrappers/mpi/sites.h"

/* The list that the loader keeps for debuggers. `next` exists from version 2 on. */
static const struct object_list {
    int version;
    const struct link_map *objects;
    uintptr_t breakpoint;
    int state;
    uintptr_t loader;
    const struct object_list *next;
} * programs;

void namespaces_start(void)
{
    programs = symbols_find("_r_debug", NULL);
}

bool namespaces_exist(void)
{
    return programs && __atomic_load_n(&programs->version, __ATOMIC_ACQUIRE) >= 2;
}

static bool any_defines(const char *name)
{
    for (const struct object_list *space = programs->next; space; space = space->next)
        for (const struct link_map *loaded = space->objects; loaded; loaded = loaded->l_next)
            if (loaded->l_ld && symbols_find_within(name, loaded->l_ld))
                return true;
    return false;
}

void namespaces_note_unseen(bool wants_mpi)
{
    if (any_defines("GOMP_barrier"))
        unseen_openmp_note("an OpenMP runtime was loaded by dlmopen; use dlopen");
    if (wants_mpi && any_defines("PMPI_Comm_rank")) {
        mpi_sites_miss_calls("an MPI library was loaded by dlmopen");
        log_warn("calls of an MPI library that dlmopen has loaded are not measured; use dlopen");
    }
    if (any_defines("perfrt_begin")) {
        /* That copy prints it, but has no record to keep it in. */
        const bool was_muted = log_mute(true);
        log_warn(INSTANCE_IN_OTHER_NAMESPACE);
        log_mute(was_muted);
    }
}
