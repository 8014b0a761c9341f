/* Function names as the source spells them. */
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/read/locations.h"

/* From libstdc++, whose header is for C++ only. */
char *cxa_demangle(const char *mangled, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

/* The last `wanted` in `text` that no bracket encloses, or null. */
static char *last_outside_brackets(char *text, char wanted, const char *opening,
                                   const char *closing)
{
    int depth = 0;
    for (size_t i = strlen(text); i-- > 0;) {
        depth += (strchr(closing, text[i]) != NULL) - (strchr(opening, text[i]) != NULL);
        if (depth == 0 && text[i] == wanted)
            return text + i;
    }
    return NULL;
}

static char *without_signature(char *declaration)
{
    char *parameters = last_outside_brackets(declaration, '(', "(", ")");
    if (!parameters || parameters == declaration)
        return new_string("%s", declaration);
    *parameters = '\0';
    /* Only a template's name has a return type. */
    const char *space =
        parameters[-1] == '>' ? last_outside_brackets(declaration, ' ', "(<{", ")>}") : NULL;
    return new_string("%s", space && space[1] != '<' ? space + 1 : declaration);
}

char *demangled(const char *symbol)
{
    static const char GFORTRAN_MODULE[] = "_MOD_";
    SCOPED_STRING plain = new_string("%.*s", (int)strcspn(symbol, ".@"), symbol);
    int status = 0;
    SCOPED_STRING declaration = strncmp(plain, "_Z", 2) == 0
                                    ? string_from_malloc(cxa_demangle(plain, NULL, NULL, &status))
                                    : NULL;
    if (declaration)
        return without_signature(declaration);
    const char *module_end = strncmp(plain, "__", 2) == 0 ? strstr(plain, GFORTRAN_MODULE) : NULL;
    if (module_end)
        return new_string("%s", module_end + strlen(GFORTRAN_MODULE));
    return new_string("%s", *plain ? plain : symbol);
}
