/* Numbers as printf writes them, several times as fast: a large report has a hundred million. */
#pragma once

#include <stdint.h>

enum { DIGITS_SIZE = 32 };

/* Both need DIGITS_SIZE bytes, and return the end of the text, which has no NUL. */
char *digits_of_integer(char *text, int64_t integer);

/* As "%.*g", with 1 to 15 significant digits. */
char *digits_of_real(char *text, double real, int significant);
