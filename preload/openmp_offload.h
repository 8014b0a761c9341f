/* Notices that a target region has run on a device. Its constructs are not seen there, and the
 * host's wait for it would pass for serial work. One that falls back to the host is measured. */
#pragma once

#include "wrappers/imports.h"

/* The calls by which clang's code launches one. */
extern const struct redirection openmp_offload;

/* After GCC's code has launched `body` through the runtime's function `entry`. */
void openmp_offload_check_gomp(const void *entry, int device, const void *body);
