/* Showing text that came from a user, a file or a record. Results are new strings, which the caller
 * releases. */
#pragma once

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include "tools/lib/program.h"

/* Valid UTF-8: each byte that is not becomes U+FFFD. */
char *display_valid(const char *text);

/* Valid UTF-8 that cannot steer a terminal: other bytes become \xNN, except those in `keep`. */
char *display_escaped(const char *text, const char *keep);

PRINTF(2, 0) char *display_formatted(const char *keep, const char *format, va_list arguments);

/* Likewise on one line, and with invisible characters written out: they may be what is wrong. */
PRINTF(1, 0) char *display_message(const char *format, va_list arguments);

/* The terminal columns that escaped text takes. */
uint32_t display_width(const char *escaped);

/* Escaped text in at most `width` columns, with "..." for a name's outer scopes and arguments, or
 * else for its middle. Indentation stays. */
char *display_shortened(const char *escaped, uint32_t width);

/* The words as one types them into a shell. */
char *display_shell_words(const char *const words[], uint32_t count);

/* One word that a POSIX shell reads back exactly, and that cannot steer a terminal either. */
char *display_for_shell(const char *word);

/* Prints `label`, then the escaped text, wrapped at `width` and aligned after the label. */
PRINTF(4, 5)
void display_paragraph(FILE *out, uint32_t width, const char *label, const char *format, ...);

/* A cell that stays text in a spreadsheet; empty for null. The second call writes it, and then
 * `end`: a comma, or "\r\n" after the last of a row. */
char *display_csv_cell(const char *text);
void csv_put_cell(FILE *out, const char *text, const char *end);
