#include "preload/handles.h"

#include <string.h>

#include "base/elf/symbols.h"
#include "base/settings/log.h"
#include "preload/fork_calls.h"
#include "preload/openmp_site.h"
#include "wrappers/imports.h"

static enum handles_concern concern_of(const object *loaded)
{
    if (symbols_entry_in(loaded, "likwid_markerInit") ||
        symbols_entry_in(loaded, "PAPI_hl_region_begin"))
        return HANDLES_MARKERS;
    return openmp_regions_wanted && fork_calls_are_in(loaded) ? HANDLES_FORK_CALLS
                                                              : HANDLES_NOTHING;
}

/* A result other than 0 ends dl_iterate_phdr(), which returns it. */
static int judge_if_holder(object *loaded, size_t size, void *address)
{
    (void)size;
    return object_holds(loaded, address) ? (int)concern_of(loaded) : 0;
}

enum handles_concern handles_concern(const void *address)
{
    const int concern = dl_iterate_phdr(judge_if_holder, (void *)address);
    return concern ? (enum handles_concern)concern : HANDLES_NOTHING;
}

struct takeover {
    const object *tool, *importer;
    const struct import *import;
    enum handles_concern concern;
    bool changed, failed;
};

static void each_stand_in(stand_in_visitor *visit, struct takeover *takeover)
{
    if (takeover->concern == HANDLES_FORK_CALLS) {
        fork_calls_each_stand_in(takeover->tool, visit, takeover);
        return;
    }
    likwid_each_stand_in(visit, takeover);
    papi_each_stand_in(visit, takeover);
}

static void replace_symbol(const char *name, void *function, void *context)
{
    struct takeover *const takeover = context;
    const Elf64_Sym *const symbol = symbols_entry_in(takeover->tool, name);
    if (!symbol || takeover->tool->dlpi_addr + symbol->st_value == (uintptr_t)function)
        return;
    takeover->changed = true;
    takeover->failed |= !imports_point_symbol(takeover->tool, symbol, function);
}

static void replace_import(const char *name, void *function, void *context)
{
    struct takeover *const takeover = context;
    if (!strcmp(name, takeover->import->name))
        takeover->failed |= !imports_write(takeover->importer, takeover->import->entry, function);
}

static void rebind(const struct import *import, void *context)
{
    struct takeover *const takeover = context;
    takeover->import = import;
    if (object_holds(takeover->tool, *import->entry))
        each_stand_in(replace_import, takeover);
}

static int rebind_importer(object *loaded, size_t size, void *context)
{
    (void)size;
    struct takeover *const takeover = context;
    takeover->importer = loaded;
    symbols_each_reference(loaded, rebind, takeover);
    return 0;
}

/* The program, and a preload that comes before ours, keep their own definitions. */
static int redirect(object *loaded, size_t size, void *context)
{
    (void)size;
    bool *const is_past_us = context;
    struct takeover takeover = {.tool = loaded,
                                .concern = *is_past_us ? concern_of(loaded) : HANDLES_NOTHING};
    if (takeover.concern != HANDLES_NOTHING)
        each_stand_in(replace_symbol, &takeover);
    *is_past_us = *is_past_us || object_holds(loaded, (const void *)redirect);
    if (takeover.changed)
        dl_iterate_phdr(rebind_importer, &takeover);
    if (takeover.failed && takeover.concern == HANDLES_FORK_CALLS)
        log_warn_once(
            "an OpenMP construct that ends its function may be named after the caller, as the "
            "system forbids changing the symbols of %s; compile with -fno-optimize-sibling-calls",
            path_file_name(loaded->dlpi_name));
    else if (takeover.failed)
        log_warn_once("some markers of %s are not measured, as the system forbids changing its "
                      "symbols; build the program with perfrt's markers",
                      path_file_name(loaded->dlpi_name));
    return 0;
}

void handles_redirect(void)
{
    dl_iterate_phdr(redirect, &(bool){false});
}
