/* Aligned columns that fit a line. Texts are shortened first; if that is not enough, the columns
 * continue in another block below. A column without any text is left out. Start with {0}. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct grid_column {
    char *heading[2];
    uint32_t least; /* a text's column may be narrowed to this; 0 for numbers */
    uint32_t width;
};

struct grid {
    struct grid_column *columns;
    uint32_t column_count;
    uint32_t keys; /* this many leading columns are repeated in every block */
    char **cells;
    size_t cell_count;
    void *owner; /* of the columns and cells */
};

/* The heading has two lines; either may be empty. */
void grid_column(struct grid *grid, const char *upper, const char *lower, uint32_t least);

/* Adds the next cell, row by row. Any bytes are safe, and null is an empty cell. */
void grid_put(struct grid *grid, const char *text);

/* Prints the grid under its title, and frees it. */
void grid_finish(struct grid *grid, FILE *out, uint32_t width, const char *title);
