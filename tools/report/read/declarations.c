#include "tools/report/read/declarations.h"

#include <dwarf.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "tools/lib/strings.h"
#include "tools/report/read/demangle.h"

/* Types nest, and in a damaged file without end. So many are spelled in one name. */
enum { MOST_TYPES = 200 };

const char *die_text(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

uint32_t die_number(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
    return (uint32_t)number;
}

bool is_class_tag(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute link;
    return dwarf_formref_die(dwarf_attr(die, name, &link), target);
}

Dwarf_Die declaration_of(Dwarf_Die function)
{
    for (int step = 0; step < DEEPEST; step++)
        if (!follow(&function, DW_AT_abstract_origin, &function) &&
            !follow(&function, DW_AT_specification, &function))
            break;
    return function;
}

uint32_t find_enclosing(Dwarf_Die function, Dwarf_Die around[DEEPEST])
{
    function = declaration_of(function);
    const Dwarf_Off wanted = dwarf_dieoffset(&function);
    Dwarf_Die die, next;
    uint32_t count = 0;
    if (!dwarf_diecu(&function, &die, NULL, NULL))
        return 0;
    while (count < DEEPEST && dwarf_child(&die, &die) == 0) {
        while (dwarf_siblingof(&die, &next) == 0 && dwarf_dieoffset(&next) <= wanted)
            die = next;
        if (dwarf_dieoffset(&die) >= wanted)
            return count;
        around[count++] = die;
    }
    return 0;
}

static bool is_lambda(Dwarf_Die *type)
{
    Dwarf_Die die;
    if (!is_class_tag(dwarf_tag(type)) || dwarf_hasattr(type, DW_AT_name))
        return false;
    for (int end = dwarf_child(type, &die); !end; end = dwarf_siblingof(&die, &die)) {
        const char *name = die_text(&die, DW_AT_name);
        if (name && (strstr(name, "<lambda>") || strstr(name, "operator()") == name))
            return true;
    }
    return false;
}

static uint64_t place_of(Dwarf_Die *die)
{
    return (uint64_t)die_number(die, DW_AT_decl_line) << 32 | die_number(die, DW_AT_decl_column);
}

// NOLINTBEGIN(misc-no-recursion): DEEPEST and MOST_TYPES bound them
static uint32_t lambdas_before(Dwarf_Die *scope, Dwarf_Die *lambda, uint32_t depth)
{
    Dwarf_Die die;
    uint32_t count = 0;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) == DW_TAG_lexical_block && depth < DEEPEST)
            count += lambdas_before(&die, lambda, depth + 1);
        else if (is_lambda(&die))
            count += place_of(&die) != place_of(lambda)
                         ? place_of(&die) < place_of(lambda)
                         : dwarf_dieoffset(&die) < dwarf_dieoffset(lambda);
    return count;
}

static char *spell_path(Dwarf_Die *die, int *room);

/* The type that the entry has. */
static char *spell_type(Dwarf_Die *owner, int *room)
{
    static const char *const suffixes[] = {
        [DW_TAG_pointer_type] = "*",    [DW_TAG_reference_type] = "&",
        [DW_TAG_const_type] = " const", [DW_TAG_volatile_type] = " volatile",
        [DW_TAG_array_type] = "[]",     [DW_TAG_rvalue_reference_type] = "&&",
        [DW_TAG_restrict_type] = "",    [DW_TAG_subroutine_type] = "()",
        [DW_TAG_typedef] = "",
    };
    Dwarf_Die type;
    if (!follow(owner, DW_AT_type, &type))
        return new_string("void");
    if (--*room < 0)
        return new_string("...");
    const size_t tag = (size_t)dwarf_tag(&type);
    if (tag >= COUNT_OF(suffixes) || !suffixes[tag])
        return spell_path(&type, room);
    SCOPED_STRING inner = spell_type(&type, room);
    return new_string("%s%s", inner, suffixes[tag]);
}

/* Returns false if one cannot be spelled. */
static bool add_template_arguments(char **list, Dwarf_Die *parent, int *room)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        Dwarf_Attribute attribute;
        Dwarf_Word value = 0;
        if (tag == DW_TAG_template_type_parameter) {
            SCOPED_STRING type = spell_type(&die, room);
            string_append(list, ", ", "%s", type);
        } else if (tag == DW_TAG_template_value_parameter) {
            if (dwarf_formudata(dwarf_attr(&die, DW_AT_const_value, &attribute), &value) != 0)
                return false;
            string_append(list, ", ", "%" PRId64, (int64_t)value);
        } else if (tag == DW_TAG_GNU_template_template_param ||
                   (tag == DW_TAG_GNU_template_parameter_pack &&
                    (--*room < 0 || !add_template_arguments(list, &die, room)))) {
            return false;
        }
    }
    return true;
}

/* `scope` is the nearest entry around it that is no block. */
static char *spell_part(Dwarf_Die *die, Dwarf_Die *scope, int *room)
{
    const char *name = die_text(die, DW_AT_name);
    if (is_lambda(die))
        return new_string("{lambda#%u}", lambdas_before(scope, die, 0) + 1);
    if (!name)
        return new_string(dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)"
                                                             : "{unnamed type}");
    /* Among a template's arguments, GCC spells all lambdas of a function alike. */
    const char *arguments = strchr(name, '<');
    SCOPED_STRING list = NULL;
    if (arguments && strstr(arguments + 1, "<lambda(") &&
        add_template_arguments(&list, die, room) && list && strstr(list, "{lambda#"))
        return new_string("%.*s<%s>", (int)(arguments - name), name, list);
    return new_string("%s", name);
}

static char *spell_path(Dwarf_Die *die, int *room)
{
    SCOPED Dwarf_Die *around = new_array(DEEPEST + 1, sizeof *around);
    const uint32_t count = find_enclosing(*die, around);
    around[count] = declaration_of(*die);
    Dwarf_Die scope = *around;
    dwarf_diecu(around, &scope, NULL, NULL);
    char *path = NULL;
    for (uint32_t i = 0; i <= count; i++) {
        if (i < count && (dwarf_tag(&around[i]) == DW_TAG_lexical_block ||
                          symbol_is_outlined(die_text(&around[i], DW_AT_name))))
            continue;
        SCOPED_STRING part = spell_part(&around[i], &scope, room);
        string_append(&path, "::", "%s", part);
        scope = around[i];
    }
    return path;
}

/* Returns whether the object, if it has one, is constant. */
static bool add_parameters(char **list, Dwarf_Die *parent, int *room)
{
    Dwarf_Die die;
    bool is_constant = false;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_GNU_formal_parameter_pack && --*room >= 0)
            add_parameters(list, &die, room);
        if (dwarf_tag(&die) != DW_TAG_formal_parameter)
            continue;
        SCOPED_STRING type = spell_type(&die, room);
        if (dwarf_hasattr(&die, DW_AT_artificial))
            is_constant |=
                fnmatch("* const[*]", type, 0) == 0 || fnmatch("* const[*] const", type, 0) == 0;
        else
            string_append(list, ", ", "%s", type);
    }
    return is_constant;
}
// NOLINTEND(misc-no-recursion)

char *declared_name(Dwarf_Die *die)
{
    return spell_path(die, &(int){MOST_TYPES});
}

char *declared_parameters(Dwarf_Die *function)
{
    Dwarf_Die declaration = declaration_of(*function);
    SCOPED_STRING list = NULL;
    const bool is_constant = add_parameters(&list, &declaration, &(int){MOST_TYPES});
    return new_string("(%s)%s%s", list ? list : "", is_constant ? " const" : "",
                      dwarf_hasattr(&declaration, DW_AT_reference)          ? " &"
                      : dwarf_hasattr(&declaration, DW_AT_rvalue_reference) ? " &&"
                                                                            : "");
}
