/* Showing text that came from a record. Results are new strings, which the caller frees. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/compiler.h"

/* Valid UTF-8: each byte that is not becomes U+FFFD. */
char *display_valid(const char *text);

/* Valid UTF-8 that cannot steer a terminal: other bytes become \xNN, except those in `keep`. */
char *display_escaped(const char *text, const char *keep);

/* The terminal columns that escaped text takes. */
uint32_t display_width(const char *escaped);

/* Escaped text in at most `width` columns, with "..." for its middle. Indentation stays. */
char *display_shortened(const char *escaped, uint32_t width);

/* The words as one types them into a shell. */
char *display_shell_words(const char *const words[], uint32_t count);

/* Prints `label`, then the escaped text, wrapped at `width` and aligned after the label. */
PRINTF(4, 5)
void display_paragraph(FILE *out, uint32_t width, const char *label, const char *format, ...);

/* One escaped line on stderr. */
PRINTF(1, 2) void complain(const char *format, ...);
