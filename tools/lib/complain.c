#include <stdarg.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/terminal.h"

void complain(const char *format, ...)
{
    struct builder raw;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(builder_start(&raw), format, arguments);
    va_end(arguments);
    SCOPED_STRING text = builder_finish(&raw);
    SCOPED_STRING escaped = display_escaped(text, "");
    terminal_clear_progress();
    fprintf(stderr, "perfrt: %s\n", escaped);
}
