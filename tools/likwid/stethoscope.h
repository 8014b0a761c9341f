/* -S and --perfpid: counting from outside, through the monitor library. */
#pragma once

#include "tools/lib/strings.h"
#include "tools/report/likwid/likwid.h"

struct stethoscope {
    const struct strings *sets;
    int32_t pid;          /* 0 for the layout's CPUs */
    uint64_t duration_ns; /* 0 for the length of the command, or else of the process */
    char **command;       /* may be empty */
    const char *output;   /* the value of -o, or null */
};

/* Returns the exit status. */
int stethoscope_listen(const struct stethoscope *request, struct likwid_layout *layout);
