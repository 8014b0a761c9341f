#include "wrappers/mpi/calls.h"

#include <string.h>

#include "base/settings/log.h"
#include "base/system/memory.h"
#include "wrappers/calls.h"
#include "wrappers/mpi/sites.h"
#include "wrappers/mpi/table.h"

bool mpi_regions_wanted;

/* Integers and pointers each take one register or stack word, and a function ignores those beyond
 * its own. So one signature serves all calls and all MPI libraries. */
#define PARAMETERS                                                                                 \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g,     \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m
#define FROM(w)                                                                                    \
    (w)[0], (w)[1], (w)[2], (w)[3], (w)[4], (w)[5], (w)[6], (w)[7], (w)[8], (w)[9], (w)[10],       \
        (w)[11], (w)[12]
typedef int mpi_function(PARAMETERS);

/* One name under which a call is imported. */
struct entry {
    mpi_function *target, *wrapper;
    const char *symbol, *region_name;
    perfrt_region_t region;
    mpi_shape shape;
};

static NOINLINE int call_target(mpi_function *target, const uintptr_t *w)
{
    const int status = target(FROM(w));
    END_CALL_IF_UNWOUND();
    return status;
}

static struct entry *entries;

/* Not an argument, so that each of the hundreds of wrappers is only a store and a jump. It is a
 * stack, since a signal handler may push and pop its own call in between. */
static THREAD_LOCAL volatile uint64_t called;
enum { ENTRY_BITS = 10 };

static NOINLINE int measure(PARAMETERS)
{
    struct entry *const entry = &entries[called % (1 << ENTRY_BITS)];
    called >>= ENTRY_BITS;
    struct mpi_call call;
    memcpy(call.words, (uintptr_t[]){ARGUMENTS}, sizeof call.words);
    const struct call_place place = {call.words + 1, call.words};
    if (!shape_is_timed(entry->shape) ||
        !call_begin(call_region(&entry->region, RECORD_KIND_MPI, entry->region_name), CALL_MPI,
                    place)) {
        mpi_traffic_of_untimed(entry->shape, call.words, call_is_within(CALL_MPI, place));
        return entry->target(FROM(call.words));
    }
    const struct record_region *region = current_thread->top->path->region;
    call.site = mpi_site_of_open_call(current_thread, __builtin_return_address(0));
    mpi_traffic_before(&call, entry->shape);
    const int status = call_target(entry->target, call.words);
    if (!call_has_returned(place))
        return status;
    const uint64_t ticks_before = region->ticks;
    call_end(place);
    mpi_traffic_after(&call, entry->shape, status);
    mpi_site_count(call.site, &call, region->ticks - ticks_before);
    return status;
}

/* Most Fortran bindings call only the PMPI_ forms. */
#define PLAIN(name, shape) FORM(MPI_##name, name, shape) FORM(PMPI_##name, name, shape)
#define LARGE(name, shape)                                                                         \
    PLAIN(name, shape)                                                                             \
    FORM(MPI_##name##_c, name, (shape) | SHAPE_IS_LARGE)                                           \
    FORM(PMPI_##name##_c, name, (shape) | SHAPE_IS_LARGE)

#define FORM(symbol, name, shape) ENTRY_##symbol,
enum { MPI_CALLS(PLAIN, LARGE) ENTRY_COUNT };
#undef FORM
_Static_assert(ENTRY_COUNT <= 1 << ENTRY_BITS, "an entry's number must fit its place in `called`");

#define FORM(symbol, name, shape)                                                                  \
    static int wrap_##symbol(PARAMETERS)                                                           \
    {                                                                                              \
        called = called << ENTRY_BITS | ENTRY_##symbol;                                            \
        return measure(ARGUMENTS);                                                                 \
    }
MPI_CALLS(PLAIN, LARGE)
#undef FORM

static NOINLINE void describe(struct entry *entry, mpi_function *wrapper, const char *symbol,
                              const char *region_name, mpi_shape shape)
{
    *entry = (struct entry){
        .wrapper = wrapper, .symbol = symbol, .region_name = region_name, .shape = shape};
}

/* A table with these addresses would be relocated in every process that is preloaded. */
static void describe_entries(void)
{
#define FORM(symbol, name, shape)                                                                  \
    describe(&entries[ENTRY_##symbol], wrap_##symbol, #symbol, "MPI_" #name, shape);
    MPI_CALLS(PLAIN, LARGE)
#undef FORM
}

static void *find_entry(const char *name)
{
    if (strncmp(name + (name[0] == 'P'), "MPI_", strlen("MPI_")) != 0)
        return NULL;
    for (uint32_t i = 0; i < ENTRY_COUNT; i++)
        if (!strcmp(entries[i].symbol, name))
            return &entries[i];
    return NULL;
}

/* The library and Open MPI's plug-ins use MPI calls to carry out others. */
static bool is_part_of_mpi(const object *importer)
{
    struct span name = span_of(importer->dlpi_name ? path_file_name(importer->dlpi_name) : NULL);
    return span_skip(&name, "mca_") || span_skip(&name, "libmca_") ||
           symbols_function_in(importer, "PMPI_Comm_rank", NULL);
}

static void *wrapper_for(void *function, void *target, const object *importer)
{
    struct entry *entry = function;
    if (is_part_of_mpi(importer))
        return NULL;
    /* The library may have been unloaded, and have come back elsewhere. */
    if (!entry->target || !objects_path_of(entry->target))
        entry->target = target;
    if (entry->target == target)
        return entry->wrapper;
    log_warn_once("%s has two definitions in use, and only calls of the first are measured; load "
                  "one MPI library only",
                  entry->symbol);
    return NULL;
}

const struct redirection *mpi_calls_start(void)
{
    static const struct redirection family = {.find = find_entry, .wrapper = wrapper_for};
    entries = memory_keep(ENTRY_COUNT * sizeof *entries);
    if (!entries) {
        log_warn("out of memory; MPI calls are not measured");
        return NULL;
    }
    describe_entries();
    mpi_regions_wanted = true;
    return &family;
}
