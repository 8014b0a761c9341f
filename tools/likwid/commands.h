/* LIKWID's commands. */
#pragma once

#include "tools/lib/options.h"

extern const struct command likwid_pin, likwid_perfctr, likwid_mpirun;

#define LIKWID_COMMAND(called, purpose, table, function)                                           \
    {                                                                                              \
        .name = (called), .product = called " -- perfrt",                                          \
        .usage = "[OPTION...] COMMAND [ARGUMENT...]\n\n" purpose                                   \
                 "\nThis is perfrt's stand-in for LIKWID's command.\n",                            \
        .options = (table), .run = (function), .takes_command = true, .whole_words = true,         \
        .bad_usage = EXIT_RUN_FAILED,                                                              \
    }
