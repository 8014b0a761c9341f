/* What DWARF declares of a function, for those that have no linkage name: compilers give none to
 * what only its own file can call. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

enum { DEEPEST = 128 };

/* An attribute, of the entry or of its declaration; null or 0 without it. */
const char *die_text(Dwarf_Die *die, unsigned name);
uint32_t die_number(Dwarf_Die *die, unsigned name);

bool is_class_tag(int tag);

/* The entry that all copies and clones of a function lead to. */
Dwarf_Die declaration_of(Dwarf_Die function);

/* The entries around a function's declaration, outermost first. Returns how many. */
uint32_t find_enclosing(Dwarf_Die function, Dwarf_Die around[DEEPEST]);

/* A new string, such as "main::{lambda#2}::operator()". */
char *declared_name(Dwarf_Die *die);

/* A new string, such as "(int, double*) const &". */
char *declared_parameters(Dwarf_Die *function);
