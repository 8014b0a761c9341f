#include "tools/report/reduce/roles.h"

#include <string.h>

#include "tools/report/reduce/spending.h"

static bool is_outermost_call(const struct thread *thread, const struct region *region)
{
    if (region->kind != REGION_MPI || region->is_placeholder)
        return false;
    for (uint32_t r = region->parent; r != NO_PARENT; r = thread->regions[r].parent)
        if (thread->regions[r].kind == REGION_MPI)
            return false;
    return true;
}

static bool is_start_or_end(const struct region *region)
{
    return strcmp(region->name, "MPI_Init") == 0 || strcmp(region->name, "MPI_Init_thread") == 0 ||
           strcmp(region->name, "MPI_Finalize") == 0;
}

struct thread_mpi thread_mpi_of(const struct thread *thread)
{
    struct thread_mpi mpi = {0};
    for (uint32_t r = 0; thread_has_kind(thread, REGION_MPI) && r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        if (!is_outermost_call(thread, region))
            continue;
        mpi.has_calls = true;
        value_add(is_start_or_end(region) ? &mpi.start_and_end : &mpi.other, region_time(region));
        if (region->paused > 0)
            value_add(&mpi.other, (struct value){region->paused, .estimated = true});
    }
    return mpi;
}

bool process_calls_mpi(const struct process *process)
{
    for (uint32_t t = 0; t < process->thread_count; t++)
        if (thread_mpi_of(&process->threads[t]).has_calls)
            return true;
    return false;
}

const struct site_awaited *site_awaiting_itself(const struct process *process,
                                                const struct call_site *site)
{
    for (uint32_t a = 0; a < site->awaited_count; a++)
        if (site->awaited[a].rank == (process->header.rank < 0 ? 0 : process->header.rank))
            return &site->awaited[a];
    return NULL;
}

static double time_with_others(const struct process *process, const struct thread *thread)
{
    const struct thread_mpi mpi = thread_mpi_of(thread);
    double seconds = mpi.other.number;
    for (uint32_t s = 0; mpi.has_calls && s < process->site_count; s++) {
        const struct call_site *site = &process->sites[s];
        const struct site_awaited *own =
            site->thread_row == thread->row ? site_awaiting_itself(process, site) : NULL;
        seconds -= own ? own->time : 0;
    }
    return fmax(0, seconds);
}

static double time_in_constructs(const struct process *process, const struct thread *thread)
{
    double seconds = 0;
    for (uint32_t r = 0; r < thread->region_count; r++)
        if (thread->regions[r].kind == REGION_OPENMP ||
            thread->regions[r].kind == REGION_OPENMP_TASKS)
            seconds += time_in_window(process, &thread->regions[r]);
    return seconds;
}

bool is_helper(const struct roles *roles, const struct thread *thread)
{
    return thread != roles->leader && thread->kind != THREAD_OPENMP &&
           !thread_has_kind(thread, REGION_OPENMP);
}

static const struct thread *find_starter(const struct process *process)
{
    for (uint32_t t = 0; t < process->thread_count; t++)
        if (thread_mpi_of(&process->threads[t]).start_and_end.number > 0)
            return &process->threads[t];
    return NULL;
}

/* One that only listens beside the thread that started MPI, or lives for a step, drives nothing. */
static bool may_lead(const struct process *process, const struct thread *thread,
                     const struct thread *starter)
{
    if (thread->kind == THREAD_OPENMP)
        return false;
    if (!starter || thread == starter || thread_has_kind(thread, REGION_OPENMP))
        return true;
    const double half = (starter->time - thread_mpi_of(starter).start_and_end.number) / 2;
    return !thread->folded && !(thread->time < half) &&
           !(time_blocked_outside_mpi(process, starter) < half);
}

static const struct thread *find_leader(const struct process *process, const struct thread *starter)
{
    const struct thread *leader = NULL;
    double most = -1;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        if (!may_lead(process, thread, starter))
            continue;
        const double seconds =
            time_in_constructs(process, thread) + time_with_others(process, thread);
        if (seconds > most) {
            most = seconds;
            leader = thread;
        }
    }
    return leader;
}

/* A thread's time outside its calls of MPI. */
struct outside {
    double time, off_cpu;
    double blocked; /* NAN if that is unknown */
};

/* Waiting for a CPU is only known for a thread's whole life, and is taken to follow CPU time. */
static struct outside outside_mpi(const struct process *process, const struct thread *thread)
{
    uint32_t clock = 0;
    while (clock < process->event_count && !process->events[clock].cpu_time)
        clock++;
    const double cpu_time = thread_cpu_time(process, thread);
    double time = thread->time, on_cpu = cpu_time;
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        if (!is_outermost_call(thread, region))
            continue;
        time -= region_time(region).number + region->paused;
        on_cpu -= clock < process->event_count ? region_counts(region)[clock].number / 1e9 : NAN;
    }
    const double off_cpu = fmax(0, time - fmax(0, on_cpu));
    const double blocked = off_cpu - thread->waited.number * on_cpu / cpu_time;
    return (struct outside){
        time, off_cpu, isnan(blocked) ? NAN : fmax(0, fmin(blocked, thread->blocked_time.number))};
}

double time_blocked_outside_mpi(const struct process *process, const struct thread *thread)
{
    return outside_mpi(process, thread).blocked;
}

static void find_delegated(const struct process *process, struct roles *roles)
{
    double in_mpi = 0, lived = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const double seconds = is_helper(roles, thread) ? time_with_others(process, thread) : 0;
        in_mpi += seconds;
        lived += seconds > 0 ? fmax(thread->time, seconds) : 0;
    }
    if (in_mpi <= 0)
        return;
    const struct outside leader = outside_mpi(process, roles->leader);
    /* A leader that was at work for most of their lives has not waited for them. */
    if (leader.blocked < fmin(lived, leader.time) / 3)
        return;
    const double idle = fmin(leader.off_cpu, roles->leader->blocked_time.number);
    roles->delegated_share = fmin(1, idle / lived); /* less if they lived side by side */
    roles->delegated = in_mpi * roles->delegated_share;
}

struct roles roles_of(const struct process *process)
{
    const struct thread *starter = find_starter(process);
    struct roles roles = {.leader = find_leader(process, starter)};
    if (starter && roles.leader == starter)
        find_delegated(process, &roles);
    return roles;
}
