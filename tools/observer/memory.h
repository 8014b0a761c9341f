/* Allocation for the sampler. Without memory only the sampler ends, and what it wrote stays valid.
 */
#pragma once

#include <stddef.h>

void *sampler_resize(void *array, size_t count, size_t size);
