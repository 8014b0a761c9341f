#include "tools/lib/program.h"

#include "base/settings/log.h"
#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/terminal.h"

int failure_status = EXIT_FAILURE;

void print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_STRING text = display_formatted("\n\t", format, arguments);
    va_end(arguments);
    fputs(text, stdout);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_STRING text = display_message(format, arguments);
    va_end(arguments);
    terminal_clear_progress();
    fprintf(stderr, "perfrt: %s\n", text);
}

int flush_output(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write to standard output: %s", error_text(errno));
    return status ? status : failure_status;
}

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1) != 0)
        give_up("cannot set %s: %s", name, error_text(errno));
}
