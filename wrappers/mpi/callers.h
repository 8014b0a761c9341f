/* From a return address to the application's line. Both take the loader's lock. */
#pragma once

#include "wrappers/mpi/stubs.h"

/* An address within the instruction that has made the call which returns to `caller`. That lies in
 * another function if the call was that one's last act. Null if it cannot be told. */
const void *mpi_calling_instruction(const void *caller, const struct mpi_function *function);

/* For a hook that was called from `caller`: where the application's call returns to, past bindings
 * and tools. Null if it cannot be told. */
const void *mpi_caller_of_hook(const void *caller, const struct mpi_function *function);
