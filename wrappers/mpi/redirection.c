#include "wrappers/mpi/redirection.h"

#include <string.h>

#include "base/settings/log.h"
#include "base/system/memory.h"
#include "wrappers/mpi/calls.h"
#include "wrappers/mpi/sites.h"
#include "wrappers/mpi/spellings.h"

/* Of one function: for MPI_ and PMPI_, for both sizes of counts, and for bindings or others. */
static struct forms {
    struct mpi_entry *of_c[2][2][2];
} * forms;

static struct mpi_entry *first_fortran, *last_fortran;
static bool has_begun_late, start_is_seen;

bool mpi_start_is_seen(void)
{
    return start_is_seen;
}

/* The library and Open MPI's plug-ins use MPI calls to carry out others. */
static bool is_part_of_mpi(const object *loaded)
{
    struct span name = span_of(loaded->dlpi_name ? path_file_name(loaded->dlpi_name) : NULL);
    return span_skip(&name, "mca_") || span_skip(&name, "libmca_") ||
           symbols_function_in(loaded, "PMPI_Comm_rank", NULL);
}

static void *find_function(const char *name)
{
    return mpi_spelling_of(name).function ? (void *)name : NULL;
}

static bool is_needed(void *name, const object *importer)
{
    const struct mpi_spelling form = mpi_spelling_of(name);
    return !is_part_of_mpi(importer) &&
           !(form.is_fortran && mpi_is_binding(importer, form.function));
}

static void note_missed(void *name)
{
    /* A Fortran call loses only its place. */
    if (!mpi_spelling_of(name).is_fortran)
        mpi_sites_miss_calls(
            "some imports of MPI calls could not be redirected; LD_BIND_NOW=1 may help");
}

static void note_other_kind(const struct import *import, void *found)
{
    if (import->kind != IMPORT_ADDRESS && mpi_spelling_of(import->name).function)
        *(bool *)found = true;
}

/* A copy of such an import, made before now, would no longer equal it. Code built with -fno-plt
 * makes all its calls through addresses, and has imports of no other kind. */
static bool may_have_been_copied(const struct import *import, const object *importer)
{
    if (!has_begun_late || import->kind == IMPORT_CALL)
        return false;
    bool has_other_kind = false;
    symbols_each_reference(importer, note_other_kind, &has_other_kind);
    return has_other_kind;
}

static struct mpi_entry *add_entry(struct mpi_spelling form)
{
    struct mpi_entry *entry = mpi_entry_add(form.is_fortran);
    if (entry)
        entry->function = form.function;
    return entry;
}

static void *fortran_stub(struct mpi_spelling form, void *target)
{
    if (symbols_find_within("PMPI_Comm_rank", target))
        mpi_sites_miss_calls("this MPI library makes its Fortran calls without an import");
    for (struct mpi_entry *entry = first_fortran; entry && entry <= last_fortran; entry++)
        if (entry->next == target && entry->function == form.function)
            return mpi_stub_of(entry);
    struct mpi_entry *entry = add_entry(form);
    if (!entry)
        return NULL;
    entry->next = target;
    first_fortran = first_fortran ? first_fortran : entry;
    return mpi_stub_of(last_fortran = entry);
}

static void *c_stub(const char *name, struct mpi_spelling form, void *target, bool is_binding)
{
    struct mpi_entry **known =
        &forms[form.number].of_c[form.is_profiling][form.is_large][is_binding];
    if (!*known) {
        if (!(*known = add_entry(form))) {
            note_missed((void *)name);
            return NULL;
        }
        (*known)->is_for_binding = is_binding;
        mpi_call_prepare(*known, form.is_large);
    }
    struct mpi_entry *entry = *known;
    /* The library may have been unloaded, and have come back elsewhere. */
    if (!entry->target || !objects_path_of(entry->target))
        entry->target = target;
    if (entry->target == target) {
        mpi_traffic_note_target(target);
        return mpi_stub_of(entry);
    }
    mpi_sites_miss_calls("two MPI libraries are in use");
    log_warn_once("%s has two definitions in use, and only calls of the first are measured; load "
                  "one MPI library only",
                  name);
    return NULL;
}

static void *stub_for(void *name, void *target, const object *importer, const struct import *import)
{
    const struct mpi_spelling form = mpi_spelling_of(name);
    const bool is_binding = mpi_is_binding(importer, form.function);
    if (mpi_entry_of(target)) /* by a symbol that was changed */
        target = mpi_entry_of(target)->target;
    const enum mpi_step step = shape_step(form.function->shape);
    const bool starts = step == STEP_INIT || step == STEP_SESSION_INIT;
    start_is_seen |= starts && (!is_binding || !importer->dlpi_name || !importer->dlpi_name[0]);
    if (may_have_been_copied(import, importer)) {
        if (!form.is_fortran && !starts && step != STEP_FINALIZE)
            mpi_sites_miss_calls("the program calls MPI through pointers, and its library's "
                                 "loading went unnoticed; add that to LD_PRELOAD");
        return NULL;
    }
    return form.is_fortran ? fortran_stub(form, target) : c_stub(name, form, target, is_binding);
}

/* A tool that comes before the library passes its calls on through an import. The calls that start
 * and end MPI go to perfrt's own PMPI_ form, if that is the same function in the library. */
static bool change_symbol(const object *library, const char *profiling_name,
                          struct mpi_spelling form)
{
    const char *const name = profiling_name + 1;
    const Elf64_Sym *const symbol = symbols_entry_in(library, name);
    void *const target = symbol ? (void *)(library->dlpi_addr + symbol->st_value) : NULL;
    if (!target || !object_holds(library, target) || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return true;
    void *stand_in = symbols_find_within(profiling_name, &forms);
    if (stand_in && symbols_function_in(library, profiling_name, NULL) != target)
        return true;
    if (!stand_in && symbols_find(name, NULL) == target)
        stand_in = c_stub(name, form, target, false);
    return !stand_in || imports_point_symbol(library, symbol, stand_in);
}

/* The library's calls to itself are not the application's. */
static void bind_past_stub(const struct import *import, void *library)
{
    if (import->kind != IMPORT_CALL || !object_holds(library, *import->entry))
        return;
    const struct mpi_entry *entry = mpi_spelling_of(import->name).function
                                        ? mpi_entry_of(symbols_find(import->name, NULL))
                                        : NULL;
    if (entry)
        imports_write(library, import->entry, entry->target);
}

static int change_symbols(object *loaded, size_t size, void *context)
{
    (void)size, (void)context;
    if (!symbols_entry_in(loaded, "PMPI_Comm_rank"))
        return 0;
    bool has_all = true;
    for (uint32_t number = 0; has_all && number < mpi_function_count; number++) {
        struct mpi_spelling form = {mpi_function_at(number), .number = number};
        char name[sizeof form.function->name + sizeof "P_c"] = "P";
        memcpy(name + 1, form.function->name, sizeof form.function->name);
        has_all = change_symbol(loaded, name, form);
        memcpy(name + 1 + strlen(form.function->name), "_c", sizeof "_c");
        form.is_large = true;
        has_all &= !form.function->has_large_form || change_symbol(loaded, name, form);
    }
    symbols_each_reference(loaded, bind_past_stub, loaded);
    start_is_seen |= has_all && symbols_function_in(loaded, "MPI_Init", NULL) ==
                                    symbols_find_within("PMPI_Init", &forms);
    return 1;
}

void mpi_redirect_lookups(void)
{
    if (forms && !has_begun_late)
        dl_iterate_phdr(change_symbols, NULL);
}

const struct redirection *mpi_redirection_start(bool is_late)
{
    static const struct redirection family = {
        .find = find_function, .wrapper = stub_for, .missed = note_missed, .is_needed = is_needed};
    has_begun_late = is_late;
    if ((forms = memory_keep(mpi_function_count * sizeof *forms)))
        return &family;
    log_warn("out of memory; MPI calls are not measured");
    mpi_sites_miss_calls("perfrt ran out of memory");
    return NULL;
}
