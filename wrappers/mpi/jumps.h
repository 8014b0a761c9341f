/* A longjmp out of a callback, such as an error handler, ends the MPI call that it leaves. */
#pragma once

#include "wrappers/imports.h"

extern const struct redirection mpi_jumps;
