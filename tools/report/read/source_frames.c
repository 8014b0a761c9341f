#include "tools/report/read/source_frames.h"

#include <dwarf.h>
#include <string.h>

#include "tools/report/read/declarations.h"
#include "tools/report/read/demangle.h"

struct source_unit {
    Dwarf_Die die;
    bool is_read;
    struct code_ranges ranges; /* of `functions` */
    Dwarf_Die *functions;
    uint32_t function_count;
};

/* libdw's own searches walk a unit for each address, miss functions that are declared inside
 * another, and rely on a table of ranges that clang does not write. */
struct source_index {
    struct code_ranges ranges; /* of `units` */
    struct source_unit *units;
    uint32_t unit_count;
    struct keyset paths, entries, declarations, signatures;
    struct source_function *functions; /* by id in `entries` */
    uint32_t function_count;
};

/* Code that the linker has dropped is left at address 0 or 1. */
static bool add_ranges(struct code_ranges *ranges, Dwarf_Die *die, uint32_t item)
{
    const uint32_t before = ranges->count;
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1 && start < end)
            *APPEND(ranges->items, ranges->count) = (struct code_range){start, end, item};
    return ranges->count > before;
}

static struct source_index *index_units(Dwfl_Module *module)
{
    struct source_index *index = new_array(1, sizeof *index);
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    Dwarf_Die die, split;
    uint8_t type = 0;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split) == 0;)
        if (add_ranges(&index->ranges, &die, index->unit_count))
            APPEND(index->units, index->unit_count)->die =
                type == DW_UT_skeleton && split.addr ? split : die;
    code_ranges_sort(&index->ranges);
    return index;
}

/* Only a class within a function holds its members' code; others merely declare them. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it
static void index_functions(struct source_unit *unit, Dwarf_Die *parent, bool local, uint32_t depth)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && add_ranges(&unit->ranges, &die, unit->function_count))
            *APPEND(unit->functions, unit->function_count) = die;
        if (depth < DEEPEST &&
            (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
             tag == DW_TAG_lexical_block ||
             (is_class_tag(tag) && (local || dwarf_srclang(&unit->die) == DW_LANG_Rust))))
            index_functions(unit, &die, local || tag == DW_TAG_subprogram, depth + 1);
    }
}

/* The function that holds the address, and then those inlined there. Returns how many. */
static uint32_t find_scopes(struct source_unit *unit, Dwarf_Addr address, Dwarf_Die scopes[DEEPEST])
{
    if (!unit->is_read) {
        index_functions(unit, &unit->die, false, 0);
        code_ranges_sort(&unit->ranges);
        unit->is_read = true;
    }
    const struct code_range *range = code_ranges_find(&unit->ranges, address);
    if (!range)
        return 0;
    uint32_t count = 0;
    Dwarf_Die die = scopes[count++] = unit->functions[range->item];
    for (int end = dwarf_child(&die, &die); !end && count < DEEPEST;) {
        const int tag = dwarf_tag(&die);
        const bool holds = (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
                           dwarf_haspc(&die, address) == 1;
        if (holds && tag == DW_TAG_inlined_subroutine)
            scopes[count++] = die;
        end = holds ? dwarf_child(&die, &die) : dwarf_siblingof(&die, &die);
    }
    return count;
}

/* Several lines can share an address. At a function's entry the first is its heading. */
static Dwarf_Line *find_line(Dwarf_Die *unit, Dwarf_Addr address, bool is_entry)
{
    Dwarf_Lines *lines = NULL;
    size_t count = 0;
    if (is_entry && dwarf_getsrclines(unit, &lines, &count) != 0)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr at = 0;
        bool ended_here = false, is_statement = false;
        if (dwarf_lineaddr(line, &at) != 0 || at != address)
            continue;
        dwarf_lineendsequence(line, &ended_here);
        dwarf_linebeginstatement(line, &is_statement);
        if (!ended_here && is_statement)
            return line;
    }
    return dwarf_getsrc_die(unit, address);
}

/* The same pointer for the same file, however a unit reaches it. */
static const char *whole_path(struct source_index *index, Dwarf_Die *unit, const char *file)
{
    if (!file)
        return NULL;
    const char *directory = *file == '/' ? NULL : die_text(unit, DW_AT_comp_dir);
    SCOPED_STRING joined = directory && *directory == '/' ? new_string("%s/%s", directory, file)
                                                          : new_string("%s", file);
    for (char *dot; (dot = strstr(joined, "/./"));)
        memmove(dot, dot + 2, strlen(dot + 2) + 1);
    return keyset_add(&index->paths, 0, joined)->text;
}

static const char *file_of(struct source_index *index, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    size_t count = 0;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, &count) != 0)
        return NULL;
    return whole_path(index, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

static bool is_cxx(Dwarf_Die *unit)
{
    const int language = dwarf_srclang(unit);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* GCC gives a lambda's place to its class alone. */
static Dwarf_Die heading_of(Dwarf_Die *die, const char *name)
{
    Dwarf_Die around[DEEPEST];
    const uint32_t count =
        name && strstr(name, "operator()") == name && !die_number(die, DW_AT_decl_line)
            ? find_enclosing(*die, around)
            : 0;
    return count && is_class_tag(dwarf_tag(&around[count - 1])) ? around[count - 1] : *die;
}

/* Two declarations in one unit are two functions, even where DWARF spells them alike. */
static const char *signature_of(struct source_index *index, Dwarf_Die *die, const char *full_name)
{
    Dwarf_Die declaration = declaration_of(*die),
              heading = heading_of(die, die_text(die, DW_AT_name));
    SCOPED_STRING spelling =
        new_string("%s %u:%u", full_name, die_number(&heading, DW_AT_decl_line),
                   die_number(&heading, DW_AT_decl_column));
    struct key *known = keyset_add(&index->declarations, (uintptr_t)declaration.addr, "");
    if (known->uses == 1)
        known->value =
            (uint32_t)keyset_add(&index->signatures, (uintptr_t)declaration.cu, spelling)->uses;
    return new_string("%s %u", spelling, (unsigned)known->value);
}

/* Each unit has types of its own under such names, and so its own instances of a template. Without
 * a heading, nothing says that the namesake in another unit is the same function. */
static const char *owning_unit(Dwarf_Die *die, const struct source_function *function)
{
    static const char *const local_types[] = {"(anonymous namespace)", "{anonymous}", "$_",
                                              "{lambda#", "<lambda("};
    const char *arguments = strchr(function->full_name, '<');
    bool is_local = function->signature && !function->line;
    for (size_t i = 0; arguments && i < COUNT_OF(local_types); i++)
        is_local |= strstr(arguments, local_types[i]) != NULL;
    Dwarf_Die declaration = declaration_of(*die), unit;
    return is_local && dwarf_diecu(&declaration, &unit, NULL, NULL) ? die_text(&unit, DW_AT_name)
                                                                    : NULL;
}

static struct source_function describe(struct source_index *index, Dwarf_Die *unit, Dwarf_Die *die)
{
    const char *linkage = die_text(die, DW_AT_linkage_name), *name = die_text(die, DW_AT_name);
    linkage = linkage ? linkage : die_text(die, DW_AT_MIPS_linkage_name);
    Dwarf_Die heading = heading_of(die, name);
    struct source_function function = {.file = file_of(index, &heading, DW_AT_decl_file),
                                       .line = die_number(&heading, DW_AT_decl_line)};
    if (linkage && (!name || strncmp(linkage, "_Z", 2) == 0)) {
        function.name = demangled(linkage);
        function.full_name = demangled_in_full(linkage);
    } else if (name && is_cxx(unit)) {
        SCOPED_STRING parameters = declared_parameters(die);
        function.name = declared_name(die);
        function.full_name = new_string("%s%s", function.name, parameters);
        function.signature = signature_of(index, die, function.full_name);
        function.keeps_name = dwarf_hasattr_integrate(die, DW_AT_inline);
    } else if (name) {
        function.full_name = declared_name(die);
        function.name = name;
        function.signature = function.line ? name : NULL;
    }
    function.unit = function.name ? owning_unit(die, &function) : NULL;
    return function;
}

struct heading_search {
    struct source_index *index;
    const char *file;
    uint32_t last_line, best_line;
    Dwarf_Die best;
    bool is_tied; /* as the instances of a template are */
};

static int offer_heading(Dwarf_Die *function, void *context)
{
    struct heading_search *search = context;
    const uint32_t line = die_number(function, DW_AT_decl_line);
    /* What clang makes for tasks and reductions has a line, but only a symbol for a name. */
    const char *name = die_text(function, DW_AT_name);
    if (name && line >= search->best_line && line <= search->last_line &&
        file_of(search->index, function, DW_AT_decl_file) == search->file &&
        !symbol_is_outlined(name)) {
        search->is_tied = line == search->best_line;
        search->best = *function;
        search->best_line = line;
    }
    return DWARF_CB_OK;
}

static char *without_template_arguments(const char *name)
{
    char *plain = new_string("%s", name), *end = plain;
    int depth = 0;
    for (; *name; name++) {
        depth += *name == '<';
        if (!depth)
            *end++ = *name;
        depth -= depth && *name == '>';
    }
    *end = 0;
    return plain;
}

/* GCC declares an outlined function inside its source function. clang does not say, so it is the
 * one whose heading is the last before the construct. If that is a template, the instance is not
 * known, and the construct stands alone. */
static struct source_function describe_host(struct source_index *index, struct source_unit *unit,
                                            Dwarf_Die *outlined, const struct source_frame *frame)
{
    Dwarf_Die around[DEEPEST];
    for (uint32_t i = find_enclosing(*outlined, around); i-- > 0;)
        if (dwarf_tag(&around[i]) == DW_TAG_subprogram &&
            !symbol_is_outlined(die_text(&around[i], DW_AT_name)))
            return describe(index, &unit->die, &around[i]);

    struct heading_search search = {index, file_of(index, outlined, DW_AT_decl_file),
                                    .last_line = die_number(outlined, DW_AT_decl_line)};
    if (!search.file || !search.last_line)
        search = (struct heading_search){index, frame->file, .last_line = frame->line};
    dwarf_getfuncs(&unit->die, offer_heading, &search, 0);
    if (!search.best_line)
        return (struct source_function){0};
    struct source_function host = describe(index, &unit->die, &search.best);
    if (host.name && search.is_tied) {
        host.name = host.full_name = without_template_arguments(host.name);
        host.signature = signature_of(index, outlined, host.name);
        host.unit = die_text(&unit->die, DW_AT_name);
        host.keeps_name = false;
        host.is_some_instance = true;
    }
    return host;
}

static struct source_function function_of(struct source_index *index, struct source_unit *unit,
                                          Dwarf_Die *scope, const struct source_frame *frame)
{
    /* All inlined copies share one entry. */
    Dwarf_Attribute link;
    Dwarf_Die origin;
    if (dwarf_tag(scope) != DW_TAG_inlined_subroutine ||
        !dwarf_formref_die(dwarf_attr(scope, DW_AT_abstract_origin, &link), &origin))
        origin = *scope;
    const struct key *key = keyset_add(&index->entries, (uintptr_t)origin.addr, "");
    if (key->uses == 1)
        *APPEND(index->functions, index->function_count) =
            symbol_is_outlined(die_text(&origin, DW_AT_name))
                ? describe_host(index, unit, &origin, frame)
                : describe(index, &unit->die, &origin);
    return index->functions[key->id];
}

static void name_by_symbol(struct source_function *function, const char *symbol)
{
    function->name = demangled(symbol);
    function->full_name = demangled_in_full(symbol);
    /* Newer clangs name the instance that has the construct. */
    if (function->is_some_instance)
        function->signature = function->unit = NULL;
}

/* An intrinsic stands for an instruction of its caller's line. */
static bool is_intrinsic(const struct source_function *function)
{
    const char *file = function->file ? path_file_name(function->file) : "";
    return strstr(file, "intrin.h") || !strcmp(file, "arm_neon.h");
}

static void add_frame(struct location *location, struct source_frame frame, bool is_piece)
{
    struct source_frame *inner =
        location->frame_count ? &location->frames[location->frame_count - 1] : NULL;
    /* A piece of a function may be described as that function, inlined into itself. */
    if (inner && is_piece && inner->function.file == frame.function.file &&
        inner->function.line == frame.function.line)
        inner->function = frame.function;
    else
        *APPEND(location->frames, location->frame_count) = frame;
}

void source_frames_find(struct location *location, struct code_file *file, uint64_t address,
                        const char *symbol, bool is_entry)
{
    if (!file->sources)
        file->sources = index_units(file->module);
    struct source_index *index = file->sources;
    const struct code_range *range = code_ranges_find(&index->ranges, address);
    struct source_unit *unit = range ? &index->units[range->item] : NULL;
    Dwarf_Line *line = unit ? find_line(&unit->die, address, is_entry) : NULL;
    int number = 0;
    if (!line || dwarf_lineno(line, &number) != 0)
        return;

    struct source_frame frame = {.file =
                                     whole_path(index, &unit->die, dwarf_linesrc(line, NULL, NULL)),
                                 .line = (uint32_t)number};
    Dwarf_Die scopes[DEEPEST];
    const uint32_t count = find_scopes(unit, address, scopes);
    /* A function that GCC found to equal another has lines, but no entry. */
    if (!count && symbol && frame.file) {
        name_by_symbol(&frame.function, symbol);
        frame.is_undeclared = true;
        add_frame(location, frame, false);
    }
    for (uint32_t depth = is_entry && count ? 1 : count; depth-- > 0 && frame.file;) {
        Dwarf_Die *scope = &scopes[depth];
        frame.function = function_of(index, unit, scope, &frame);
        /* The symbol has the namespace and class even where DWARF does not. */
        if (!depth && !frame.function.keeps_name &&
            (!frame.function.name || (symbol && strncmp(symbol, "_Z", 2) == 0)))
            name_by_symbol(&frame.function, symbol ? symbol : "?");
        if (!depth || (frame.function.name && !is_intrinsic(&frame.function)))
            add_frame(location, frame,
                      symbol_is_outlined(die_text(scope, DW_AT_name)) ||
                          (!depth && symbol_is_piece(symbol)));
        const char *caller_file = file_of(index, scope, DW_AT_call_file);
        frame.file = caller_file ? caller_file : frame.file;
        frame.line = caller_file ? die_number(scope, DW_AT_call_line) : 0;
    }
}

struct source_function *source_headings(struct code_file *file, const char *path, uint32_t *count)
{
    struct source_index *index = file->sources;
    struct source_function *headings = NULL;
    *count = 0;
    for (uint32_t u = 0; index && u < index->unit_count; u++)
        for (uint32_t f = 0; f < index->units[u].function_count; f++) {
            Dwarf_Die *die = &index->units[u].functions[f];
            struct source_function heading = {die_text(die, DW_AT_name),
                                              .line = die_number(die, DW_AT_decl_line)};
            OWNED_BY(code_files_owner())
                heading.file = file_of(index, die, DW_AT_decl_file);
            if (heading.name && heading.file && strcmp(heading.file, path) == 0 &&
                !dwarf_hasattr_integrate(die, DW_AT_artificial))
                *APPEND(headings, *count) = heading;
        }
    return headings;
}
