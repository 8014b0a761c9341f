/* What only a terminal gets: colour, and a progress line. Both are off until asked for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum colour { COLOUR_PLAIN, COLOUR_TITLE, COLOUR_WARNING, COLOUR_BAD, COLOUR_GOOD };

/* Turns on what suits a report that goes to `out`. A streamed one would run into the progress line
 * if both went to the terminal. */
void terminal_start(FILE *out, bool streamed);

/* The sequence that switches to a colour; empty while colour is off. */
const char *terminal_colour(enum colour colour);

/* The columns that a table on `out` may take. */
uint32_t terminal_width(FILE *out);

/* Shows from a second after the start on. `total` is 0 if it is unknown. */
void terminal_progress(const char *doing, uint32_t done, uint32_t total);
void terminal_clear_progress(void);
