#include "tools/report/read/folding.h"

#include <dwarf.h>
#include <string.h>

#include "tools/report/read/code_references.h"
#include "tools/report/read/declarations.h"
#include "tools/report/read/demangle.h"

struct function {
    struct code_file *file;
    uint64_t start;
    const char *symbol, *name;
};

/* A constructor's or a clone's several symbols have one name. */
static char *other_by_symbol(const struct function *function)
{
    const struct code_ranges *symbols = &function->file->symbols;
    SCOPED_STRING name = demangled_in_full(function->symbol);
    const struct code_range *range = code_ranges_find(symbols, function->start);
    while (range && range > symbols->items && (--range)->start == function->start) {
        GElf_Sym entry;
        GElf_Addr value = 0;
        const char *alias = dwfl_module_getsym_info(function->file->module, (int)range->item,
                                                    &entry, &value, NULL, NULL, NULL);
        SCOPED_STRING other = demangled_in_full(alias ? alias : function->symbol);
        if (strcmp(name, other) != 0)
            return demangled(alias);
    }
    return NULL;
}

/* Whom the call was meant for, if that has no code of its own and the call leads to `function`. */
static const char *other_callee(const struct function *function, Dwarf_Die *call)
{
    const bool is_old = dwarf_tag(call) == DW_TAG_GNU_call_site;
    Dwarf_Attribute attribute;
    Dwarf_Die callee;
    Dwarf_Addr end = 0;
    if (!dwarf_formref_die(
            dwarf_attr(call, is_old ? DW_AT_abstract_origin : DW_AT_call_origin, &attribute),
            &callee) ||
        dwarf_hasattr(&callee, DW_AT_low_pc) || dwarf_hasattr(&callee, DW_AT_ranges) ||
        dwarf_formaddr(dwarf_attr(call, is_old ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute),
                       &end) != 0 ||
        code_branch_target(function->file, end) != function->start)
        return NULL;
    const char *name = die_text(&callee, DW_AT_name);
    return name && !strstr(function->name, name) && !strstr(function->symbol, name) &&
                   !dwarf_hasattr_integrate(&callee, DW_AT_linkage_name)
               ? name
               : NULL;
}

/* GCC may drop the symbol of a local function, but still describes its calls. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it
static const char *other_by_calls(const struct function *function, Dwarf_Die *parent,
                                  uint32_t depth)
{
    const char *other = NULL;
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end && !other; end = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            other = other_callee(function, &die);
        else if (depth < DEEPEST && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                                     tag == DW_TAG_inlined_subroutine || tag == DW_TAG_module))
            other = other_by_calls(function, &die, depth + 1);
    }
    return other;
}

static bool has_no_code(Dwarf_Die *die)
{
    return !dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges) &&
           !dwarf_hasattr(die, DW_AT_inline) && !dwarf_hasattr(die, DW_AT_declaration);
}

/* Calls of a clone are all described as its own. Then a definition without code and with the same
 * parameters is the only trace. */
static const char *other_by_parameters(const struct function *function, Dwarf_Die *unit)
{
    SCOPED_STRING parameters = NULL;
    Dwarf_Die die;
    for (int end = dwarf_child(unit, &die); !end && !parameters; end = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) == DW_TAG_subprogram && dwarf_haspc(&die, function->start) == 1) {
            Dwarf_Die declaration = declaration_of(die);
            parameters = declared_parameters(&declaration);
        }
    for (int end = dwarf_child(unit, &die); !end && parameters; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) != DW_TAG_subprogram || !has_no_code(&die))
            continue;
        SCOPED_STRING others = declared_parameters(&die);
        if (!strcmp(parameters, others))
            return die_text(&die, DW_AT_name);
    }
    return NULL;
}

char *folded_names(struct code_file *file, uint64_t address)
{
    struct function function = {.file = file};
    if (!(function.symbol = code_file_symbol(file, address, &function.start)))
        return NULL;
    SCOPED_STRING name = demangled(function.symbol);
    function.name = name;
    SCOPED_STRING alias = other_by_symbol(&function);
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = alias ? NULL : dwfl_module_getdwarf(file->module, &bias);
    Dwarf_Die unit;
    const bool has_unit = dwarf && dwarf_addrdie(dwarf, address, &unit);
    const char *other = has_unit ? other_by_calls(&function, &unit, 0) : alias;
    if (!other && has_unit &&
        (strstr(function.symbol, ".constprop") || strstr(function.symbol, ".isra")))
        other = other_by_parameters(&function, &unit);
    if (!other)
        return NULL;
    return strcmp(name, other) < 0 ? new_string("%s or %s", name, other)
                                   : new_string("%s or %s", other, name);
}
