/* Finds the code that calls a function or takes its address. Only that ties a body which clang has
 * outlined to the function that holds the construct. */
#pragma once

#include "tools/report/read/code_files.h"

/* An address within such an instruction: the nearest before the function, or else after it. 0 if
 * there is none. */
uint64_t code_reference_to(struct code_file *file, uint64_t function);

/* Where the direct call or jump that ends there leads; 0 if it is none. */
uint64_t code_branch_target(struct code_file *file, uint64_t end);
