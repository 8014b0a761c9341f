#include "base/machine/machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/settings/settings.h"
#include "base/system/file.h"

static PRINTF(2, 0) bool format_path(char *path, const char *format, va_list arguments)
{
    const char *root = setting(SETTING_SYSROOT);
    path[0] = '\0';
    if (root && !text_append(path, SYSROOT_PATH_SIZE, "%s", root))
        return false;
    const size_t used = strlen(path);
    return (size_t)vsnprintf(path + used, SYSROOT_PATH_SIZE - used, format, arguments) <
           SYSROOT_PATH_SIZE - used;
}

bool sysroot_path(char path[SYSROOT_PATH_SIZE], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const bool fits = format_path(path, format, arguments);
    va_end(arguments);
    return fits;
}

bool sysroot_read(char *text, size_t size, const char *format, ...)
{
    char path[SYSROOT_PATH_SIZE];
    va_list arguments;
    va_start(arguments, format);
    const bool fits = format_path(path, format, arguments);
    va_end(arguments);
    const bool found = fits && file_read_text(path, text, size) >= 0;
    const struct span trimmed = span_trim(span_of(found ? text : NULL));
    memmove(text, trimmed.at, trimmed.length);
    text[trimmed.length] = '\0';
    return found;
}

bool sysroot_number(uint64_t *number, const char *format, ...)
{
    char path[SYSROOT_PATH_SIZE], text[32];
    va_list arguments;
    va_start(arguments, format);
    const bool found =
        format_path(path, format, arguments) && file_read_text(path, text, sizeof text) >= 0;
    va_end(arguments);
    return found && span_to_number(span_trim((struct span){text, strcspn(text, ",-")}), 10, number);
}

void sysroot_each(const char *directory, void (*visit)(const char *name, void *context),
                  void *context)
{
    char path[SYSROOT_PATH_SIZE];
    if (sysroot_path(path, "%s", directory))
        directory_each(path, visit, context);
}

bool name_is_numbered(const char *name, const char *prefix, uint64_t *number)
{
    struct span rest = span_of(name);
    return span_skip(&rest, prefix) && span_to_number(rest, 10, number);
}
