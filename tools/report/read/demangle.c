#include "tools/report/read/demangle.h"

#include <ctype.h>
#include <string.h>

#include "tools/lib/strings.h"

#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789_"

/* From libstdc++, whose header is for C++ only. */
char *cxa_demangle(const char *mangled, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool symbol_is_outlined(const char *symbol)
{
    return symbol && (strstr(symbol, "._omp_fn.") || strstr(symbol, ".omp_") ||
                      strstr(symbol, ".DIR.OMP.") || begins(symbol, "__omp_offloading_"));
}

bool symbol_is_piece(const char *symbol)
{
    return symbol &&
           (symbol_is_outlined(symbol) || strstr(symbol, ".part.") || strstr(symbol, ".cold."));
}

/* Other dots belong to the name, as in Go's main.run or a Fortran submodule's. */
static size_t length_without_suffix(const char *symbol)
{
    static const char *const suffixes[] = {
        "cold",  "part.",   "isra.",    "constprop.", "lto_priv.", "localalias",  "llvm.",
        "_omp_", "omp_",    ".omp_",    "DIR.OMP.",   "__uniq.",   "specialized", "extracted",
        "avx",   "default", "resolver", "arch_",      "sse",       "simdclone.",
    };
    const size_t length = strcspn(symbol, begins(symbol, "_Z") ? ".@" : "@");
    for (size_t at = 1; at < length; at++)
        for (size_t i = 0; symbol[at] == '.' && i < COUNT_OF(suffixes); i++)
            if (isdigit((unsigned char)symbol[at + 1]) || begins(symbol + at + 1, suffixes[i]))
                return *symbol == '.' ? length : at;
    return length ? length : strlen(symbol);
}

/* The last `wanted` before `end` that no bracket encloses, or null. */
static char *last_outside_brackets(char *text, char *end, char wanted, const char *opening,
                                   const char *closing)
{
    for (int depth = 0; end-- > text;) {
        depth += (strchr(closing, *end) != NULL) - (strchr(opening, *end) != NULL);
        if (depth == 0 && *end == wanted)
            return end;
    }
    return NULL;
}

/* Only a template's name has a return type. An operator's own brackets and spaces do not count. */
static const char *after_return_type(char *declaration, char *parameters)
{
    if (parameters[-1] != '>')
        return declaration;
    int depth = 0;
    const char *start = declaration;
    for (const char *at = declaration; at < parameters; at++) {
        if (!depth && begins(at, "operator") && (at == declaration || strchr(": ", at[-1])) &&
            !isalnum((unsigned char)at[8]) && at[8] != '_')
            break;
        depth += (strchr("(<{[", *at) != NULL) - (strchr(")>}]", *at) != NULL);
        /* A local class has its function's qualifiers in its name. */
        if (!depth && *at == ' ' && !begins(at, " const::"))
            start = at + 1;
    }
    return start;
}

enum { LONGEST = 4096 }; /* the demangler's stack follows the length */

static char *class_name(const char *text, size_t length)
{
    int status = 0;
    SCOPED_STRING type = new_string("%.*s", (int)length, text);
    return *type && strchr("NZ123456789", *type)
               ? string_from_malloc(cxa_demangle(type, NULL, NULL, &status))
               : NULL;
}

char *demangled_classes(const char *text)
{
    if (strlen(text) >= LONGEST)
        return NULL;
    const size_t length = strcspn(text, "/");
    SCOPED_STRING first = class_name(text, length);
    if (!first || !text[length])
        return first ? new_string("%s", first) : NULL;
    SCOPED_STRING second = class_name(text + length + 1, strlen(text + length + 1));
    return second ? new_string("%s/%s", first, second) : NULL;
}

static char *cxx_name(const char *symbol, bool in_full)
{
    int status = 0;
    SCOPED_STRING declaration = begins(symbol, "_Z") && strlen(symbol) < LONGEST
                                    ? string_from_malloc(cxa_demangle(symbol, NULL, NULL, &status))
                                    : NULL;
    if (!declaration)
        return NULL;
    for (char *tag, *end; (tag = strstr(declaration, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    char *parameters = last_outside_brackets(declaration, strchr(declaration, '\0'), '(', "(", ")");
    if (!parameters || parameters == declaration)
        return new_string("%s", declaration);
    const char *name = after_return_type(declaration, parameters);
    return new_string("%.*s", (int)(in_full ? strlen(name) : (size_t)(parameters - name)), name);
}

/* flang puts a capital before each part: M and S for modules, F for hosts and P for the procedure.
 */
static char *flang_path(const char *symbol)
{
    char *path = NULL;
    const char *at = symbol + strlen("_Q");
    for (char kind = 0; kind != 'P'; at += strspn(at, LOWER_CASE_NAME)) {
        kind = *at++;
        const int length = kind ? (int)strspn(at, LOWER_CASE_NAME) : 0;
        if (!kind || !strchr("MSFP", kind) || (kind == 'P' && (!length || at[length]))) {
            release(path);
            return NULL;
        }
        if (length)
            string_append(&path, "::", "%.*s", length, at);
    }
    return path;
}

/* Such as "module::host::procedure"; null if the symbol is not Fortran's. */
static char *fortran_path(const char *symbol)
{
    const size_t length = strlen(symbol);
    if (!strcmp(symbol, "MAIN__") || !strcmp(symbol, "MAIN_") || !strcmp(symbol, "_QQmain"))
        return new_string("main program");
    if (begins(symbol, "_Q"))
        return flang_path(symbol);
    if (begins(symbol, "__") && strstr(symbol + 2, "_MOD_"))
        return text_replace(symbol + 2, "_MOD_", "::");
    /* Intel's, and every compiler's external procedures. */
    if (length < 2 || symbol[length - 1] != '_' || symbol[length - 2] == '_')
        return NULL;
    SCOPED_STRING bare = new_string("%.*s", (int)length - 1, symbol);
    SCOPED_STRING in_module = text_replace(bare, "_mp_", "::");
    char *path = text_replace(in_module, "_IP_", "::");
    const char *own = strrchr(path, ':') ? strrchr(path, ':') + 1 : path;
    if (islower((unsigned char)*own) && !own[strspn(own, LOWER_CASE_NAME)])
        return path;
    release(path);
    return NULL;
}

static char *spelled_plainly(const char *symbol, bool in_full)
{
    SCOPED_STRING plain = new_string("%.*s", (int)length_without_suffix(symbol), symbol);
    char *name = cxx_name(plain, in_full);
    if (name)
        return name;
    SCOPED_STRING path = fortran_path(plain);
    const char *last = path && !in_full ? strrchr(path, ':') : NULL;
    return new_string("%s", last && last[1] ? last + 1 : path ? path : plain);
}

/* A library's stub is not the function that it leads to. */
static char *spelled(const char *symbol, bool in_full)
{
    SCOPED_STRING name = spelled_plainly(symbol, in_full);
    const char *version = strchr(symbol + !!*symbol, '@');
    return new_string("%s%s", name, version && !strcmp(version, "@plt") ? version : "");
}

char *demangled(const char *symbol)
{
    return spelled(symbol, false);
}

char *demangled_in_full(const char *symbol)
{
    return spelled(symbol, true);
}
