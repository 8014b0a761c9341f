#include "base/system/environment.h"

#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/system/memory.h"

/* The name ends at a "=" too. */
static char **find_entry(const char *name)
{
    const size_t length = (size_t)(strchrnul(name, '=') - name);
    for (char **entry = environ; entry && *entry; entry++)
        if ((*entry)[0] == name[0] && !strncmp(*entry, name, length) && (*entry)[length] == '=')
            return entry;
    return NULL;
}

const char *environment_get(const char *name)
{
    char **const entry = find_entry(name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

enum { AUXILIARY_TYPES = 64 };

/* Some programs find the auxiliary vector by walking past the environment's end. */
static void copy_auxiliary_vector(unsigned long *pairs)
{
    KEEP_ERRNO;
    for (unsigned long type = 1; type < AUXILIARY_TYPES; type++) {
        errno = 0;
        const unsigned long value = getauxval(type);
        if (value || !errno) {
            *pairs++ = type;
            *pairs++ = value;
        }
    }
}

bool environment_set(const char *name, const char *value)
{
    const size_t size = strlen(name) + strlen(value) + 2;
    char *text = memory_keep(size);
    if (!text)
        return false;
    snprintf(text, size, "%s=%s", name, value);
    return environment_put(text);
}

/* Without `dropped`, and with `added`; either may be null. */
static bool copy_environment(char *const *dropped, char *added)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **copy = memory_keep((count + 2 + 2 * (size_t)AUXILIARY_TYPES) * sizeof *copy);
    if (!copy)
        return false;
    for (size_t i = 0; i < count; i++)
        if (&environ[i] != dropped)
            copy[kept++] = environ[i];
    if (added)
        copy[kept++] = added;
    copy_auxiliary_vector((unsigned long *)(copy + kept + 1));
    environ = copy;
    return true;
}

bool environment_put(char *text)
{
    char **const entry = find_entry(text);
    if (entry)
        *entry = text;
    return entry || copy_environment(NULL, text);
}

bool environment_unset(const char *name)
{
    char **const entry = find_entry(name);
    return !entry || copy_environment(entry, NULL);
}
