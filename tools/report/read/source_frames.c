#include "tools/report/read/source_frames.h"

#include <dwarf.h>
#include <string.h>

#include "tools/lib/memory.h"

enum { DEEPEST = 128 };

/* The entries from a unit's child down to the innermost function that holds an address. */
struct scopes {
    Dwarf_Die path[DEEPEST];
    uint32_t count;
};

static bool is_function(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

/* The body of an OpenMP construct, which the compiler made a function of. */
static bool is_outlined(const char *name)
{
    return name && (strstr(name, "._omp_fn.") || strstr(name, ".omp_"));
}

/* dwarf_getscopes() misses functions that are declared inside another, as outlined ones are. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it
static bool find_scopes(Dwarf_Die *parent, Dwarf_Addr address, struct scopes *scopes)
{
    if (scopes->count == DEEPEST)
        return false;
    Dwarf_Die *die = &scopes->path[scopes->count++];
    for (int end = dwarf_child(parent, die); !end; end = dwarf_siblingof(die, die))
        if (find_scopes(die, address, scopes) ||
            (is_function(die) && dwarf_haspc(die, address) == 1))
            return true;
    scopes->count--;
    return false;
}

/* clang writes no table of address ranges, which dwfl_module_addrdie() relies on. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) == 1)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) == 1)
            return unit;
    return NULL;
}

/* Several lines can share an address. At a function's entry the first is its heading. */
static Dwarf_Line *find_line(Dwarf_Die *unit, Dwarf_Addr address, bool is_entry)
{
    Dwarf_Lines *lines = NULL;
    size_t count = 0;
    if (is_entry && dwarf_getsrclines(unit, &lines, &count) != 0)
        return NULL;
    bool ended_here = false;
    Dwarf_Line *first = NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr at = 0;
        bool is_statement = false;
        if (dwarf_lineaddr(line, &at) != 0 || at != address)
            continue;
        dwarf_lineendsequence(line, &ended_here);
        dwarf_linebeginstatement(line, &is_statement);
        if (!first && !ended_here && is_statement)
            first = line;
    }
    return first ? first : dwarf_getsrc_die(unit, address);
}

static const char *file_numbered(Dwarf_Die *unit, Dwarf_Word number)
{
    Dwarf_Files *files = NULL;
    size_t count = 0;
    return dwarf_getsrcfiles(unit, &files, &count) == 0 ? dwarf_filesrc(files, number, NULL, NULL)
                                                        : NULL;
}

struct heading_search {
    Dwarf_Die *unit;
    const struct source_frame *frame;
    Dwarf_Die best;
    Dwarf_Word best_line;
    bool is_tied; /* as the instances of a template are */
};

static int offer_heading(Dwarf_Die *function, void *context)
{
    struct heading_search *search = context;
    const Dwarf_Word line = number_of(function, DW_AT_decl_line);
    const char *file = file_numbered(search->unit, number_of(function, DW_AT_decl_file));
    if (line >= search->best_line && line <= search->frame->line && file &&
        strcmp(file, search->frame->file) == 0 && !is_outlined(text_of(function, DW_AT_name))) {
        search->is_tied = line == search->best_line;
        search->best = *function;
        search->best_line = line;
    }
    return DWARF_CB_OK;
}

/* Null if the function has no name. */
static char *name_of(Dwarf_Die *function)
{
    const char *linkage = text_of(function, DW_AT_linkage_name);
    const char *name = text_of(function, DW_AT_name);
    if (linkage && strncmp(linkage, "_Z", 2) == 0)
        return demangled(linkage);
    return name ? new_string("%s", name) : NULL;
}

/* GCC declares an outlined function inside its source function. clang does not say, so it is the
 * one whose heading is the last before the line. */
static char *source_function(Dwarf_Die *unit, struct scopes *scopes, uint32_t depth,
                             const struct source_frame *frame)
{
    for (uint32_t i = depth + 1; i-- > 0;)
        if (is_function(&scopes->path[i]) && !is_outlined(text_of(&scopes->path[i], DW_AT_name)))
            return name_of(&scopes->path[i]);
    struct heading_search search = {.unit = unit, .frame = frame};
    dwarf_getfuncs(unit, offer_heading, &search, 0);
    char *name = search.best_line ? name_of(&search.best) : NULL;
    if (name && search.is_tied)
        name[strcspn(name, "<")] = '\0';
    return name;
}

void source_frames_find(struct location *location, Dwfl_Module *module, Dwarf_Addr address,
                        const char *symbol, bool is_entry)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    Dwarf_Line *line = unit ? find_line(unit, address - bias, is_entry) : NULL;
    struct scopes scopes = {.count = 0};
    int number = 0;
    if (!line || dwarf_lineno(line, &number) != 0)
        return;

    struct source_frame frame = {.file = dwarf_linesrc(line, NULL, NULL), .line = (uint32_t)number};
    /* A function that GCC found to equal another has lines, but no entry. */
    if (!find_scopes(unit, address - bias, &scopes) && symbol && frame.file) {
        frame.function = demangled(symbol);
        *APPEND(location->frames, location->frame_count) = frame;
    }
    for (uint32_t depth = scopes.count; depth-- > 0 && frame.file;) {
        Dwarf_Die *scope = &scopes.path[depth];
        const bool inlined = dwarf_tag(scope) == DW_TAG_inlined_subroutine;
        if (!is_function(scope) || (inlined && is_entry))
            continue;
        /* The symbol has the namespace and class even where DWARF gives no linkage name. */
        const bool mangled = !inlined && symbol && strncmp(symbol, "_Z", 2) == 0;
        frame.function = mangled ? NULL : source_function(unit, &scopes, depth, &frame);
        if (!frame.function)
            frame.function = demangled(symbol ? symbol : "?");
        *APPEND(location->frames, location->frame_count) = frame;
        if (!inlined)
            break;
        frame.file = file_numbered(unit, number_of(scope, DW_AT_call_file));
        frame.line = (uint32_t)number_of(scope, DW_AT_call_line);
    }
}
