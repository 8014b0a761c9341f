#include "tools/lib/brief_names.h"

#include <ctype.h>
#include <string.h>

#include "tools/lib/strings.h"

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* "libm.so.6+0x2f0" becomes "libm+0x2f0", and a Python module loses its tags too. */
static char *without_library_version(const char *text)
{
    const char *offset = strstr(text, "+0x");
    offset = offset ? offset : strpbrk(text, " /") ? text : strchr(text, '\0');
    const char *suffix = memmem(text, (size_t)(offset - text), ".so", 3);
    if (suffix && suffix + 3 + strspn(suffix + 3, ".0123456789") != offset)
        suffix = NULL;
    const char *tags = suffix ? memmem(text, (size_t)(suffix - text), ".cpython-", 9) : NULL;
    return suffix ? new_string("%.*s%s", (int)((tags ? tags : suffix) - text), text, offset)
                  : new_string("%s", text);
}

/* 1 for a bracket that opens template arguments or parameters, -1 for one that closes them. */
static int bracket_at(const char *text, const char *at)
{
    static const char OPERATOR[] = "operator";
    if (!strchr("<>()", *at))
        return 0;
    const char *signs = at;
    while (signs > text && at - signs < 2 && strchr(*at == ')' ? "(" : "<>=-", signs[-1]))
        signs--;
    if ((size_t)(signs - text) >= strlen(OPERATOR) &&
        strncmp(signs - strlen(OPERATOR), OPERATOR, strlen(OPERATOR)) == 0 &&
        (*at != '(' || signs == at))
        return 0;
    return *at == '<' || *at == '(' ? 1 : -1;
}

static bool is_balanced(const char *text)
{
    int depth = 0;
    for (const char *at = text; *at && depth >= 0; at++)
        depth += bracket_at(text, at);
    return depth == 0;
}

/* "f<std::vector<int> >" becomes "f<vector<int> >". */
static char *without_inner_scopes(const char *text)
{
    char *const result = new_array(strlen(text) + 1, 1), *end = result;
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += bracket_at(text, at);
        if (depth && at[0] == ':' && at[1] == ':' && end > result && is_in_word(end[-1])) {
            while (end > result && is_in_word(end[-1]))
                end--;
            at++;
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
    return result;
}

/* Brackets within `most` others lose their contents, unless those are short. Only those that follow
 * a name are arguments: not "(kernel)", nor a label's "(file.c)". */
static char *without_arguments(const char *text, int most)
{
    enum { SHORT = 6 };
    char *const result = new_array(strlen(text) + 1, 1), *end = result, *opened = NULL;
    int depth = 0;
    for (const char *at = text; *at; at++) {
        const int bracket = bracket_at(text, at);
        depth += bracket;
        if (bracket < 0 && depth == most && opened && end - opened > SHORT)
            end = stpcpy(opened, "...");
        *end++ = *at;
        if (bracket > 0 && depth == most + 1)
            opened = at > text && (is_in_word(at[-1]) || strchr(">)]", at[-1])) ? end : NULL;
    }
    *end = '\0';
    return result;
}

/* Keeps the last `kept` parts of "a::b::c". A lambda is no name without its function. */
static char *without_outer_scopes(const char *text, int kept)
{
    const char *start = text + strspn(text, " ");
    const size_t word = strspn(start, "abcdefghijklmnopqrstuvwxyz"); /* such as "omp" */
    start += start[word] == ' ' ? word + 1 : 0;
    int depth = 0;
    for (const char *at = strchr(text, '\0'); --at > start + strlen("...");) {
        depth -= bracket_at(text, at);
        const bool is_lambda = at[1] == '{' || strncmp(at + 1, "operator()", 10) == 0;
        if (!depth && at[0] == ':' && at[-1] == ':' && !is_lambda && --kept == 0)
            return new_string("%.*s...%s", (int)(start - text), text, at + 1);
    }
    return new_string("%s", text);
}

/* "omp solve solver.c:12" becomes "omp solve:12". */
static char *without_source_file(const char *text)
{
    const char *name = text + strspn(text, " "), *colon = strrchr(text, ':');
    const char *space = colon ? memrchr(text, ' ', (size_t)(colon - text)) : NULL;
    return strncmp(name, "omp ", 4) == 0 && space && space > name + 4 &&
                   isdigit((unsigned char)colon[1])
               ? new_string("%.*s%s", (int)(space - text), text, colon)
               : new_string("%s", text);
}

char *name_made_briefer(const char *text, uint32_t step)
{
    if (step == 0)
        return without_library_version(text);
    if (!is_balanced(text))
        return new_string("%s", text);
    switch (step) {
    case 1:
        return without_inner_scopes(text);
    case 2:
        return without_outer_scopes(text, 2);
    case 3:
        return without_arguments(text, 2);
    case 4:
        return without_arguments(text, 1);
    case 5:
        return without_source_file(text);
    case 6:
        return without_arguments(text, 0);
    case 7:
        return text_replace(text, "::operator()", "");
    default:
        return without_outer_scopes(text, 1);
    }
}
