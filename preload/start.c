/* The preload as the marker code's host: it starts with the process, and places threads. */
#include "base/launcher.h"
#include "base/log.h"
#include "base/region_choice.h"
#include "markers/host.h"
#include "markers/process.h"
#include "preload/libraries.h"
#include "preload/next.h"
#include "preload/openmp_site.h"
#include "preload/placement.h"
#include "preload/stacks.h"

/* A launcher hands its CPUs on to the ranks, and is nobody's object of study. */
static bool wants_process(void)
{
    if (!launcher_is_this_process())
        return true;
    pin_request_undo_confinement();
    return false;
}

static void configure(void)
{
    placement_configure();
    stacks_configure();
    struct region_choice choice;
    struct problem problem;
    if (!region_choice_read(&choice, &problem))
        log_warn("%s", problem.text);
    openmp_regions_wanted = choice.openmp;
    libraries_configure(choice.mpi);
}

static void process_begins(bool forked)
{
    placement_begin_process(forked);
    stacks_begin_process(forked);
}

const struct host host = {
    .is_preload = true,
    .wants_process = wants_process,
    .configure = configure,
    .process_begins = process_begins,
    .process_exits = libraries_report,
    .process_finishes = placement_finish_process,
    .markers_begin = placement_begin_markers,
    .affinity_freezes = seats_give_up,
    .thread_adopted = placement_adopt,
    .thread_ends = placement_end_thread,
    .end_is_unmatched = stacks_note_unmatched_end,
};

static __attribute__((constructor)) void start_at_load(void)
{
    next();
    process_ready();
}
