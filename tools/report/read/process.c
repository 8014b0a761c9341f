#include "tools/report/read/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"

/* A newer runtime may know more values than this tool. */
#define NAME_IN(names, value) ((value) < COUNT_OF(names) ? (names)[value] : "unknown")

void process_drop_regions(struct process *process)
{
    release(process->scratch);
    process->scratch = NULL;
    process->peers = NULL;
    process->sites = NULL;
    process->derived = NULL;
    process->block_count = process->peer_count = process->site_count = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        process->threads[t].regions = NULL;
        process->threads[t].region_count = process->threads[t].region_kinds = 0;
    }
}

void *scratch_array(const struct process *process, size_t count, size_t size)
{
    return give_to(process->scratch, new_array(count, size));
}

struct derived {
    void (*derive)(const struct process *process, void *result);
    struct derived *next;
    max_align_t result[];
};

const void *process_derived(const struct process *process, size_t size,
                            void (*derive)(const struct process *process, void *result))
{
    for (const struct derived *known = process->derived; known; known = known->next)
        if (known->derive == derive)
            return known->result;
    struct derived *added = scratch_array(process, 1, sizeof *added + size);
    OWNED_BY(process->scratch)
        derive(process, added->result);
    added->derive = derive;
    added->next = process->derived;
    ((struct process *)process)->derived = added; /* it changes nothing that a reader can see */
    return added->result;
}

bool process_complete(const struct process *process)
{
    return process->header.state == RECORD_EXITED || process->header.state == RECORD_REPLACED;
}

const char *process_state_name(const struct process *process)
{
    static const char *const names[] = {
        [PROCESS_EXITED] = "exited",
        [PROCESS_REPLACED] = "exec",
        [PROCESS_RUNNING] = "running",
        [PROCESS_KILLED] = "killed",
    };
    return names[process->state];
}

bool process_is_short_commands(const struct process *process)
{
    return process->header.flags & RECORD_SHORT_COMMANDS;
}

const char *process_program(const struct process *process)
{
    if (process_is_short_commands(process))
        return "short commands";
    return process->command.count ? path_file_name(process->command.items[0]) : "?";
}

void process_note_naming_problem(struct process *process, const char *problem)
{
    struct text_list *known = &process->naming_problems;
    for (uint32_t i = 0; i < known->count; i++)
        if (known->items[i] == problem)
            return;
    if (problem)
        OWNED_BY(process)
            *APPEND(known->items, known->count) = problem;
}

uint32_t *process_event_ids(const struct process *process, struct keyset *names)
{
    uint32_t *ids = new_array(process->event_count, sizeof *ids);
    for (uint32_t e = 0; e < process->event_count; e++)
        ids[e] = keyset_add(names, 0, process->events[e].name)->id;
    return ids;
}

int threads_by_index(const void *left, const void *right)
{
    const struct thread *a = left, *b = right;
    return ORDER(a->id.index, b->id.index);
}

int64_t process_find_thread(const struct process *process, uint32_t index)
{
    const struct thread *found =
        process->thread_count ? bsearch(&(struct thread){.id.index = index}, process->threads,
                                        process->thread_count, sizeof *found, threads_by_index)
                              : NULL;
    return found ? found - process->threads : -1;
}

bool process_lacks_threads(const struct process *process)
{
    return process->header.dropped_threads || process->header.unsaved_bytes;
}

static const char *why_unsaved(int error)
{
    switch (error) {
    case EFBIG:
        return "a record reached the limit on file size; raise `ulimit -f`";
    case ENOSPC:
    case EDQUOT:
        return "the disk or quota was full; make room in the result directory and the spool";
    case EACCES:
    case EPERM:
        return "a process lost the right to write its record, as after setuid";
    case ENOENT:
    case ESTALE:
        return "a record was removed or moved, or out of reach after chroot";
    case EMFILE:
    case ENFILE:
        return "a process had no descriptor left for its record";
    case ECANCELED:
        return "a seccomp filter kept a process from extending its record";
    default:
        return error > 0 && error <= EHWPOISON ? strerror(error) : "a record could not grow";
    }
}

const char *process_loss(const struct process *process)
{
    const struct record_header *header = &process->header;
    return header->unsaved_bytes     ? why_unsaved(header->unsaved_error)
           : header->dropped_threads ? "some threads ran unmeasured"
           : header->dropped_calls   ? "some calls were dropped"
                                     : NULL;
}

bool region_is_recursive(const struct thread *thread, const struct region *region)
{
    for (uint32_t r = region->parent; r != NO_PARENT; r = thread->regions[r].parent)
        if (thread->regions[r].kind == region->kind && !thread->regions[r].is_placeholder &&
            !strcmp(thread->regions[r].name, region->name))
            return true;
    return false;
}

const char *region_kind_name(enum region_kind kind)
{
    static const char *const names[] = {
        [REGION_MARKER] = "marker",
        [REGION_OPENMP] = "openmp",
        [REGION_OPENMP_TASKS] = "openmp-tasks",
        [REGION_MPI] = "mpi",
        [REGION_CALL] = "call",
        [REGION_IO] = "io",
        [REGION_PROCESS_WIDE] = "process-wide",
        [REGION_KOKKOS] = "kokkos",
        [REGION_KOKKOS_LAUNCH] = "kokkos-launch",
        [REGION_KOKKOS_SECTION] = "kokkos-section",
        [REGION_NVTX] = "nvtx",
        [REGION_NVTX_RANGE] = "nvtx-range",
    };
    return NAME_IN(names, kind);
}

const char *region_kind_suffix(enum region_kind kind)
{
    return kind == REGION_PROCESS_WIDE     ? " (all)"
           : kind == REGION_KOKKOS_LAUNCH  ? " (launch)"
           : region_kind_is_detached(kind) ? " (range)"
                                           : "";
}

const char *thread_kind_name(const struct thread *thread)
{
    static const char *const names[] = {
        [THREAD_MAIN] = "main", [THREAD_APP] = "app", [THREAD_OPENMP] = "openmp",
        [THREAD_POOL] = "pool", [THREAD_MPI] = "mpi", [THREAD_HELPER] = "helper",
    };
    return NAME_IN(names, thread->kind);
}

const char *thread_placement_name(const struct thread *thread)
{
    static const char *const names[] = {
        [PLACEMENT_NONE] = "none",
        [PLACEMENT_PINNED] = "pinned",
        [PLACEMENT_SKIPPED] = "skipped",
        [PLACEMENT_APPLICATION] = "application",
    };
    return NAME_IN(names, thread->placement);
}

bool thread_is_confined(const struct thread *thread)
{
    return thread->placement == PLACEMENT_NONE &&
           (thread->reason == REASON_NO_WORKER || thread->reason == REASON_CPU_TAKEN ||
            thread->reason == REASON_NO_FREE_SLOT);
}

char *thread_placement_text(const struct thread *thread)
{
    const char *word = thread->placement != PLACEMENT_NONE ? thread_placement_name(thread)
                       : thread_is_confined(thread)        ? "confined"
                                                           : "unpinned";
    return new_string("%s: %s", word, thread_reason_text(thread));
}

struct region_choice process_regions_chosen(const struct process *process)
{
    struct region_choice choice = {.openmp = true, .mpi = true};
    struct problem ignored;
    for (uint32_t i = 0; i < process->settings.count; i++) {
        struct span setting = span_of(process->settings.items[i]);
        if (span_skip(&setting, setting_name(SETTING_REGIONS)) && span_skip(&setting, "="))
            region_choice_read(setting.at, &choice, &ignored);
    }
    return choice;
}

char *process_name(const struct process *process, const char *host)
{
    if (process_is_short_commands(process))
        return new_string("a short command");
    if (process->header.rank >= 0)
        return new_string("rank %d%s%s", process->header.rank, *host ? " " : "", host);
    return new_string("%s %s%s%d", process_program(process), host, *host ? ":" : "",
                      process->header.pid);
}

const char *thread_reason_text(const struct thread *thread)
{
    static const char *const texts[] = {
        [REASON_NOT_ASKED] = "no pinning asked for",
        [REASON_NO_WORKER] = "main had no worker",
        [REASON_NOT_SEEN] = "its start was not seen",
        [REASON_REFUSED] = "kernel refused the CPU",
        [REASON_MAIN] = "main has slot 0",
        [REASON_LEAST_USED] = "least used slot",
        [REASON_OPENMP_NUMBER] = "OpenMP thread number",
        [REASON_OPENMP_NESTED] = "nested OpenMP team",
        [REASON_SKIP_MASK] = "in the skip mask",
        [REASON_HELPER] = "a runtime's helper",
        [REASON_SET_ITSELF] = "set by the program",
        [REASON_INHERITED] = "from its creator",
        [REASON_OPENMP_PLACES] = "OpenMP binding is set",
        [REASON_FROM_OUTSIDE] = "set from outside",
        [REASON_CPU_TAKEN] = "another process had its CPU",
        [REASON_GAVE_WAY] = "gave way to another process",
        [REASON_NO_FREE_SLOT] = "no slot was free",
    };
    return NAME_IN(texts, thread->reason);
}

char *thread_label(struct thread_id id, bool with_process)
{
    if (!with_process)
        return new_string("thread %u", id.index);
    return new_string("%s %d thread %u", id.rank < 0 ? "pid" : "rank",
                      id.rank < 0 ? id.pid : id.rank, id.index);
}

struct value thread_known_cpu_time(const struct process *process, const struct thread *thread)
{
    for (uint32_t e = 0; e < process->event_count; e++)
        if (process->events[e].cpu_time && !isnan(thread->counts[e].number)) {
            struct value time = thread->counts[e];
            time.number /= 1e9;
            return time;
        }
    struct value sum = thread->user_time;
    value_add(&sum, thread->kernel_time);
    sum.estimated = thread->cpu_time_is_estimated && !isnan(sum.number);
    return sum;
}

double thread_cpu_time(const struct process *process, const struct thread *thread)
{
    return value_whole(thread_known_cpu_time(process, thread));
}

double thread_off_cpu_time(const struct process *process, const struct thread *thread)
{
    const double seconds = thread->time - thread_cpu_time(process, thread);
    return seconds < 0 ? 0 : seconds;
}

void thread_add_cpus(const struct thread *thread, struct cpuset *set)
{
    for (uint32_t i = 0; i < thread->cpu_count; i++)
        cpuset_add(set, thread->cpus[i]);
}

char *cpus_text(const struct cpuset *set)
{
    const size_t size = cpuset_count(set) * sizeof "8191," + 1;
    char *text = new_array(size, 1);
    if (size > 1)
        cpuset_format(set, text, size);
    return text;
}

/* Not through a set, all of whose bits would be visited for each thread of a large job. */
char *thread_cpus_text(const struct thread *thread)
{
    char *text = new_array(thread->cpu_count + 1, sizeof "8191,"), *end = text;
    for (uint32_t i = 0; i < thread->cpu_count; i++) {
        const uint32_t cpu = thread->cpus[i];
        const bool follows = i && thread->cpus[i - 1] + 1 == cpu;
        if (!follows || i + 1 == thread->cpu_count || thread->cpus[i + 1] != cpu + 1)
            end += snprintf(end, sizeof ",8191", "%s%u", follows ? "-" : i ? "," : "", cpu);
    }
    return text;
}

const char **region_path(const struct thread *thread, const struct region *region)
{
    const char **names = new_array((size_t)region->depth + 1, sizeof *names);
    for (; region->parent != NO_PARENT; region = &thread->regions[region->parent])
        names[region->depth] = region->name;
    names[0] = region->name;
    return names;
}

char *region_path_text(const struct thread *thread, const struct region *region)
{
    SCOPED const char **names = region_path(thread, region);
    size_t size = 0;
    for (uint32_t i = 0; i <= region->depth; i++)
        size += 2 * strlen(names[i]) + 1;
    char *path = new_array(size, 1), *end = path;
    for (uint32_t i = 0; i <= region->depth; i++) {
        if (i)
            *end++ = '/';
        for (const char *at = names[i]; *at; at++) {
            if (*at == '/' || *at == '\\')
                *end++ = '\\';
            *end++ = *at;
        }
    }
    return path;
}
