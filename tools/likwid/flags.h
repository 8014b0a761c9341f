/* LIKWID's command lines: whole words with one dash or two, which getopt would take apart. */
#pragma once

#include <stdint.h>

#include "tools/lib/strings.h"

struct flag {
    const char *names;    /* as in "-s --skip"; any number of dashes is accepted */
    const char *argument; /* its name in the help, or null if it takes none */
    const char *help;     /* or why it is refused, with the alternative */
    /* Where it goes: at most one of these. A flag with none has no effect. */
    bool *given;
    const char **value;
    struct words *values;
    bool refused;
};

/* Returns the words after the flags. Ends the program for --help, --version and a fault. `flags`
 * ends with {0}. */
char **flags_read(const char *command, const char *purpose, const struct flag flags[],
                  char **words);

/* A number from 1 up; `flag` is for the message. */
uint32_t flag_count(const char *flag, const char *value);
