/* perfrt's callbacks go straight into Kokkos's table, before Kokkos loads a user's tool over them.
 * Being loaded as a tool would make some versions print, warn or abort, and wipe out callbacks that
 * the program has set. */
#include <string.h>

#include "base/loading/file_symbols.h"
#include "base/settings/log.h"
#include "markers/process.h"
#include "wrappers/annotations/annotation.h"
#include "wrappers/annotations/tools.h"

/* Places in Kokkos_Profiling_EventSet, from 3.4 on. */
enum slot {
    FINALIZE = 1,
    BEGIN_FOR = 4,
    END_FOR,
    BEGIN_REDUCE,
    END_REDUCE,
    BEGIN_SCAN,
    END_SCAN,
    PUSH_REGION,
    POP_REGION,
    CREATE_SECTION = 14,
    START_SECTION,
    STOP_SECTION,
    DESTROY_SECTION,
    BEGIN_COPY = 19,
    END_COPY,
    BEGIN_FENCE,
    END_FENCE,
    REQUEST_SETTINGS = 27,
    PROFILING_SLOTS,
    SLOTS = 275,
};

struct callbacks {
    void *slots[SLOTS];
};

enum device_type { DEVICE_SERIAL = 0, DEVICE_OPENMP = 1, DEVICE_THREADS = 6 };

static struct kokkos {
    const void *code;
    uint64_t fingerprint;
    /* A shared library has the functions. A static link may have dropped them, but not the data. */
    struct callbacks (*get)(void);
    void (*set)(struct callbacks);
    struct callbacks *table;
    bool *has_tool, *fences_for_tool;
} kokkos;

static bool is_attached;
static const struct callbacks ours, while_paused;
static const char regions, kernels, copies, fences; /* stand for stacks */
static THREAD_LOCAL bool was_ended_by_catch;

static bool is_operation(const struct annotation *entry)
{
    return entry->stack == &kernels || entry->stack == &copies || entry->stack == &fences;
}

static struct callbacks get_callbacks(const struct kokkos *from)
{
    return from->table ? *from->table : from->get();
}

static bool is_empty(const struct callbacks *callbacks)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (callbacks->slots[slot])
            return false;
    return true;
}

static void set_callbacks(const struct callbacks *callbacks)
{
    if (!kokkos.table) {
        kokkos.set(*callbacks);
        return;
    }
    *kokkos.table = *callbacks;
    if (kokkos.has_tool)
        *kokkos.has_tool = !is_empty(callbacks);
}

static void decline(const char *reason)
{
    const bool was_muted = log_mute(true);
    log_mute(was_muted || process.header->rank > 0);
    log_warn_once("Kokkos's regions are not measured%s", reason);
    log_mute(was_muted);
}

static void decline_for_tool(void)
{
    decline(" while Kokkos has another tool; run without that, or without --regions kokkos");
}

/* Leaves Kokkos as the program's own callbacks would have found it. */
static COLD void withdraw(void)
{
    KEEP_ERRNO;
    if (!__atomic_exchange_n(&is_attached, false, __ATOMIC_RELAXED))
        return;
    struct callbacks callbacks = get_callbacks(&kokkos);
    const bool was_asked = callbacks.slots[REQUEST_SETTINGS] == ours.slots[REQUEST_SETTINGS];
    for (size_t slot = 0; slot < PROFILING_SLOTS; slot++)
        if (callbacks.slots[slot] == ours.slots[slot] ||
            callbacks.slots[slot] == while_paused.slots[slot])
            callbacks.slots[slot] = NULL;
    set_callbacks(&callbacks);
    if (was_asked && kokkos.fences_for_tool)
        *kokkos.fences_for_tool = true;
    ANNOTATIONS_FROM_TOP(entry)
        if (entry->stack == &regions || is_operation(entry)) {
            annotation_drop(entry, false);
            annotation_end(entry);
        }
    decline_for_tool();
}

static bool is_paused(void *const *slots)
{
    return !memcmp(slots, &while_paused, PROFILING_SLOTS * sizeof *slots);
}

static bool is_intact(void *const *slots)
{
    return !memcmp(slots, &ours, PROFILING_SLOTS * sizeof *slots) || is_paused(slots);
}

/* The program may set a callback at any time, and so take one half of a pair. */
static bool is_only_tool(void)
{
    if (!__atomic_load_n(&is_attached, __ATOMIC_RELAXED))
        return false;
    if (kokkos.table ? is_intact(kokkos.table->slots) : is_intact(kokkos.get().slots))
        return true;
    withdraw();
    return false;
}

/* For an operation that has had no end, and whose exception was not seen. */
static COLD void abandon(struct annotation *entry)
{
    log_warn_once("Kokkos's '%.40s' never ended, as after an exception, and such calls are not "
                  "measured; what followed may be listed within it",
                  annotation_name(entry));
    annotation_drop(entry, true);
    annotation_end(entry);
}

/* Its owner is the stack pointer with which Kokkos has called back. */
static void begin(const char *stack, enum record_region_kind kind, const char *name, void *depth)
{
    if (is_only_tool())
        annotation_push(stack, annotation_region(kind, span_of(NULL), span_of(name)),
                        (uintptr_t)depth);
}

/* `depth` tells it from others of its stack, unless it is 0. */
static void end(const char *stack, uint64_t depth)
{
    if (!is_only_tool())
        return;
    if (likely(!current_thread->annotations_refused)) {
        ANNOTATIONS_FROM_TOP(entry)
            if (entry->stack == stack && (!depth || entry->owner == depth)) {
                annotation_end(entry);
                return;
            }
        if (was_ended_by_catch) {
            process_count(&process.header->dropped_calls);
            log_warn_once(
                "a Kokkos kernel has caught an exception, and is measured only up to that");
            return;
        }
    }
    annotation_pop(stack);
}

/* Kokkos calls no end for what an exception leaves. */
void kokkos_note_catch(const void *depth)
{
    ANNOTATIONS_FROM_TOP(entry)
        if (is_operation(entry) && entry->owner <= (uintptr_t)depth) {
            was_ended_by_catch = true;
            annotation_end(entry);
        }
}

static void begin_kernel(const char *name, uint32_t device, uint64_t *id)
{
    const uint32_t type = device >> 24;
    const bool has_finished_on_return =
        type == DEVICE_SERIAL || type == DEVICE_OPENMP || type == DEVICE_THREADS;
    *id = (uintptr_t)CALLERS_DEPTH;
    begin(&kernels, has_finished_on_return ? RECORD_KIND_KOKKOS : RECORD_KIND_KOKKOS_LAUNCH, name,
          CALLERS_DEPTH);
}

static void end_kernel(uint64_t id)
{
    end(&kernels, id);
}

static void push_region(const char *name)
{
    if (is_only_tool())
        annotation_push(&regions,
                        annotation_region(RECORD_KIND_KOKKOS, span_of(NULL), span_of(name)), 0);
}

static void abandon_operations(void)
{
    ANNOTATIONS_FROM_TOP(entry) {
        if (entry->stack == &regions)
            break;
        if (is_operation(entry))
            abandon(entry);
    }
}

static void pop_region(void)
{
    if (!is_only_tool())
        return;
    abandon_operations();
    annotation_pop(&regions);
}

struct memory_space {
    char name[64];
};

/* A copy that involves a device may return before it is done. */
static void begin_copy(struct memory_space to, const char *to_label, const void *to_data,
                       struct memory_space from, const char *from_label, const void *from_data,
                       uint64_t size)
{
    (void)to_label, (void)to_data, (void)from_label, (void)from_data, (void)size;
    const bool on_host =
        !strcmp(to.name, "Host") && (!strcmp(from.name, "Host") || !strcmp(from.name, "Scalar"));
    const bool to_scalar = !strcmp(to.name, "Scalar") && !strcmp(from.name, "Host");
    begin(&copies, on_host || to_scalar ? RECORD_KIND_KOKKOS : RECORD_KIND_KOKKOS_LAUNCH,
          "Kokkos::deep_copy", CALLERS_DEPTH);
}

static void end_copy(void)
{
    end(&copies, 0);
}

static void begin_fence(const char *name, uint32_t device, uint64_t *id)
{
    (void)device;
    *id = (uintptr_t)CALLERS_DEPTH;
    begin(&fences, RECORD_KIND_KOKKOS, name, CALLERS_DEPTH);
}

static void end_fence(uint64_t id)
{
    end(&fences, id);
}

static void create_section(const char *name, uint32_t *id)
{
    if (is_only_tool())
        *id = range_create(
            annotation_region(RECORD_KIND_KOKKOS_SECTION, span_of(NULL), span_of(name)));
}

static void request_settings(uint32_t count, bool *requires_global_fencing)
{
    (void)count;
    kokkos.fences_for_tool = requires_global_fencing;
    *requires_global_fencing = false;
}

static void finalize(void)
{
    if (!is_only_tool())
        return;
    abandon_operations();
    ANNOTATIONS_FROM_TOP(entry)
        if (entry->stack == &regions && entry->region > 0)
            log_warn_once("Kokkos's region '%.40s' is still open at Kokkos::finalize; if a pop is "
                          "missing, later pops have ended the wrong regions",
                          annotation_name(entry));
    __atomic_store_n(&is_attached, false, __ATOMIC_RELAXED);
}

static const struct callbacks ours = {{
    [FINALIZE] = finalize,
    [BEGIN_FOR] = begin_kernel,
    [END_FOR] = end_kernel,
    [BEGIN_REDUCE] = begin_kernel,
    [END_REDUCE] = end_kernel,
    [BEGIN_SCAN] = begin_kernel,
    [END_SCAN] = end_kernel,
    [PUSH_REGION] = push_region,
    [POP_REGION] = pop_region,
    [CREATE_SECTION] = create_section,
    [START_SECTION] = range_start,
    [STOP_SECTION] = range_stop,
    [DESTROY_SECTION] = range_destroy,
    [BEGIN_COPY] = begin_copy,
    [END_COPY] = end_copy,
    [BEGIN_FENCE] = begin_fence,
    [END_FENCE] = end_fence,
    [REQUEST_SETTINGS] = request_settings,
}};

static void push_while_paused(const char *name)
{
    (void)name;
    annotation_push(&regions, ANNOTATION_UNMEASURED, 0);
}

static const struct callbacks while_paused = {{
    [FINALIZE] = finalize,
    [PUSH_REGION] = push_while_paused,
    [POP_REGION] = pop_region,
    [CREATE_SECTION] = create_section,
    [STOP_SECTION] = range_stop,
    [DESTROY_SECTION] = range_destroy,
}};

/* A pause empties the table, and a push or pop that is missed would pair all later ones wrongly. A
 * second pause would save this table in place of the first. */
void kokkos_pause(void (*pause)(void))
{
    const bool is_ours = is_only_tool();
    if (is_ours && is_paused(get_callbacks(&kokkos).slots))
        return;
    pause();
    if (is_ours)
        set_callbacks(&while_paused);
}

/* Returns why it cannot be measured, or null. */
static const char *find_table(struct kokkos *found)
{
    const char *const too_old = " before Kokkos 3.4, which fences for every tool";
    found->get = symbols_find_within(IN_EXPERIMENTAL("13get_callbacksEv"), found->code);
    found->set = symbols_find_within(IN_EXPERIMENTAL("13set_callbacksE25Kokkos_Profiling_EventSet"),
                                     found->code);
    if (found->get && found->set)
        return symbols_find_within("_ZN6Kokkos5Tools9parseArgsEiPPc", found->code) ? NULL : too_old;

    struct file_symbol wanted[] = {{.name = IN_EXPERIMENTAL("L17current_callbacksE")},
                                   {.name = IN_EXPERIMENTAL("L22isProfileLibraryLoadedE")},
                                   {.name = IN_EXPERIMENTAL("L17tool_requirementsE")}};
    file_symbols_find(found->code, wanted, COUNT_OF(wanted));
    if (wanted[0].size != sizeof(struct callbacks))
        return ", as its table of callbacks was not found; use Kokkos 3.4 or later, and do not "
               "strip a program that has linked it statically";
    found->table = wanted[0].address;
    found->has_tool = wanted[1].address;
    return wanted[2].address ? NULL : too_old;
}

static bool is_still_loaded(void)
{
    return is_attached && objects_fingerprint_of(kokkos.code) == kokkos.fingerprint;
}

void kokkos_attach(const void *asker)
{
    struct kokkos found = {.code = asker, .fingerprint = objects_fingerprint_of(asker)};
    if (is_still_loaded() && found.fingerprint == kokkos.fingerprint)
        return;
    const char *obstacle = find_table(&found);
    if (!obstacle && is_still_loaded())
        obstacle = " in a second copy of Kokkos; link its shared library";
    if (obstacle) {
        decline(obstacle);
        return;
    }
    const struct callbacks earlier = get_callbacks(&found);
    if (!is_empty(&earlier)) {
        decline_for_tool();
        return;
    }
    kokkos = found;
    set_callbacks(&ours);
    __atomic_store_n(&is_attached, true, __ATOMIC_RELAXED);
}

/* A tool that has replaced every callback goes unnoticed until then. */
void kokkos_check_at_exit(void)
{
    if (!process.forks && is_still_loaded())
        is_only_tool();
}
