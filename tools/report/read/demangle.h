/* Function names as the source spells them, from compilers' symbols. */
#pragma once

#include <stdbool.h>

/* A new string without parameters, return type, Fortran module or a suffix such as ".cold". */
char *demangled(const char *symbol);

/* The same with what tells namesakes apart: C++'s parameters, or Fortran's module and host. */
char *demangled_in_full(const char *symbol);

/* A class as typeid() spells it, or two with a slash between. Null for any other text. */
char *demangled_classes(const char *text);

/* The body of an OpenMP construct, which the compiler made a function of. Takes null. */
bool symbol_is_outlined(const char *symbol);

/* That, or another piece of a function that the function itself calls. */
bool symbol_is_piece(const char *symbol);
