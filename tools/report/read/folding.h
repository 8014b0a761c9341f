/* Compilers and linkers make one function of equal ones, and keep the lines of only one. */
#pragma once

#include "tools/report/read/code_files.h"

/* A new string, "f or g", if that has happened to the function at the address; else null. */
char *folded_names(struct code_file *file, uint64_t address);
