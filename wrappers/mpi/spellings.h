/* The names under which C and Fortran know MPI's calls. */
#pragma once

#include "base/elf/symbols.h"
#include "wrappers/mpi/stubs.h"

struct mpi_spelling {
    const struct mpi_function *function; /* null if it is no call that is wrapped */
    uint32_t number;                     /* of its line in the table */
    bool is_fortran, is_profiling, is_large;
};

extern __attribute__((visibility("hidden"))) const uint32_t mpi_function_count;

const struct mpi_function *mpi_function_at(uint32_t number);

struct mpi_spelling mpi_spelling_of(const char *symbol);

/* Whether the object defines the call for Fortran, as a binding or a tool does. */
bool mpi_is_binding(const object *loaded, const struct mpi_function *function);
