/* The program behind likwid-pin, likwid-perfctr and likwid-mpirun: picks one by its own name. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "tools/lib/child.h"
#include "tools/lib/program.h"
#include "tools/likwid/commands.h"

void give_up(const char *format, ...)
{
    char message[8192];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    complain("%s", message);
    exit(EXIT_RUN_FAILED);
}

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1) != 0)
        give_up("no memory to set %s", name);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*main)(char **words);
    } commands[] = {{"likwid-pin", likwid_pin},
                    {"likwid-perfctr", likwid_perfctr},
                    {"likwid-mpirun", likwid_mpirun}};

    child_reserve_streams();
    settings_load();
    for (size_t i = 0; argc && i < COUNT_OF(commands); i++)
        if (!strcmp(path_file_name(argv[0]), commands[i].name))
            return commands[i].main(argv + 1);
    give_up("start this program as likwid-pin, likwid-perfctr or likwid-mpirun, from "
            "libexec/perfrt/likwid");
}
