/* The program behind likwid-pin, likwid-perfctr and likwid-mpirun: picks one by its own name. */
#include <string.h>

#include "tools/lib/child.h"
#include "tools/likwid/commands.h"

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {&likwid_pin, &likwid_perfctr, &likwid_mpirun};

    failure_status = EXIT_RUN_FAILED;
    child_reserve_streams();
    for (size_t i = 0; argc && i < COUNT_OF(commands); i++)
        if (!strcmp(path_file_name(argv[0]), commands[i]->name))
            return command_main(commands[i], argv + 1);
    give_up("start this program as likwid-pin, likwid-perfctr or likwid-mpirun, from "
            "libexec/perfrt/likwid");
}
