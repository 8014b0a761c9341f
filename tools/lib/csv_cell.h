/* Cells that stay text in a spreadsheet. */
#pragma once

#include <stdio.h>

/* The last cell of a row is written with `end` "\r\n", the others with ",". */
void csv_put_cell(FILE *out, const char *text, const char *end);
