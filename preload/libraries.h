/* Keeps the wrappers in step with the libraries that are loaded. */
#pragma once

#include <stdbool.h>

/* As MPI starts, without the lock. False if its calls are not to be measured. */
bool libraries_wrap_mpi(void);
