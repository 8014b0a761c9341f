/* An address in the code, in a form that the report can resolve later and elsewhere. */
#pragma once

#include <limits.h>
#include <stddef.h>

enum { CODE_PLACE_SIZE = PATH_MAX + 256 };

/* Writes a place (the object's path, its build id, and the address as the file has it), with a NUL
 * between them, and returns their length. Code outside any object has an empty path. Takes the
 * loader's lock. */
size_t code_place_describe(const void *address, char place[CODE_PLACE_SIZE]);
