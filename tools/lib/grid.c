#include "tools/lib/grid.h"

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/terminal.h"

enum { GAP = 2, WIDEST_HEADING = 40 };

void grid_column(struct grid *grid, const char *upper, const char *lower, uint32_t least)
{
    if (!grid->owner)
        grid->owner = new_owner();
    OWNED_BY(grid->owner)
        *APPEND(grid->columns, grid->column_count) = (struct grid_column){
            .heading = {display_escaped(upper, ""), display_escaped(lower, "")}, .least = least};
}

void grid_put(struct grid *grid, const char *text)
{
    OWNED_BY(grid->owner)
        *APPEND(grid->cells, grid->cell_count) = display_escaped(text ? text : "", "");
}

static void widen(struct grid_column *column, uint32_t width)
{
    if (width > column->width)
        column->width = width;
}

static void measure(struct grid *grid)
{
    for (uint32_t c = 0; c < grid->column_count; c++) {
        struct grid_column *column = &grid->columns[c];
        for (size_t i = c; i < grid->cell_count; i += grid->column_count)
            widen(column, display_width(grid->cells[i]));
        for (int line = 0; line < 2 && column->width; line++) {
            const uint32_t width = display_width(column->heading[line]);
            widen(column, width < WIDEST_HEADING ? width : WIDEST_HEADING);
        }
    }
}

static uint32_t room_for(const struct grid *grid, uint32_t first, uint32_t end)
{
    uint32_t room = 0;
    for (uint32_t c = first; c < end; c++)
        room += grid->columns[c].width ? GAP + grid->columns[c].width : 0;
    return room;
}

static void narrow(struct grid *grid, uint32_t width)
{
    for (uint32_t c = 0; c < grid->column_count; c++)
        if (grid->columns[c].width > width)
            grid->columns[c].width = width;
    while (room_for(grid, 0, grid->column_count) > width) {
        struct grid_column *widest = NULL;
        for (uint32_t c = 0; c < grid->column_count; c++) {
            struct grid_column *column = &grid->columns[c];
            if (column->least && column->width > column->least &&
                (!widest || column->width > widest->width))
                widest = column;
        }
        if (!widest)
            return;
        widest->width--;
    }
}

/* Prints the keys and the columns from `first` to `end`, unless they are all empty. */
static void print_line(const struct grid *grid, FILE *out, char *const texts[], uint32_t first,
                       uint32_t end)
{
    uint32_t spaces = 0;
    bool printed = false;
    for (uint32_t c = 0; c < end; c++) {
        const struct grid_column *column = &grid->columns[c];
        if (!column->width || (c >= grid->keys && c < first))
            continue;
        SCOPED_STRING text = display_shortened(texts[c], column->width);
        const uint32_t used = display_width(text);
        const uint32_t padding = used < column->width ? column->width - used : 0;
        spaces += GAP + (column->least ? 0 : padding);
        if (*text) {
            fprintf(out, "%*s%s", (int)spaces, "", text);
            spaces = 0;
            printed = true;
        }
        spaces += column->least ? padding : 0;
    }
    if (printed)
        fputc('\n', out);
}

static void print_block(const struct grid *grid, FILE *out, uint32_t first, uint32_t end)
{
    SCOPED char **headings = new_array(grid->column_count, sizeof *headings);
    for (int line = 0; line < 2; line++) {
        for (uint32_t c = 0; c < grid->column_count; c++)
            headings[c] = grid->columns[c].heading[line];
        print_line(grid, out, headings, first, end);
    }
    for (size_t i = 0; i < grid->cell_count; i += grid->column_count)
        print_line(grid, out, &grid->cells[i], first, end);
}

void grid_finish(struct grid *grid, FILE *out, uint32_t width, const char *title)
{
    measure(grid);
    narrow(grid, width);
    const uint32_t key_room = room_for(grid, 0, grid->keys);
    for (uint32_t first = grid->keys, end; room_for(grid, first, grid->column_count); first = end) {
        end = first + 1;
        while (end < grid->column_count &&
               (!room_for(grid, first, end) || key_room + room_for(grid, first, end + 1) <= width))
            end++;
        if (title)
            fprintf(out, "\n%s%s%s%s\n", terminal_colour(COLOUR_TITLE), title,
                    first > grid->keys ? ", continued" : "", terminal_colour(COLOUR_PLAIN));
        print_block(grid, out, first, end);
    }
    release(grid->owner);
}
