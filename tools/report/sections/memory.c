/* The most memory that each process had, and signs that it was short of it. */
#include "tools/report/sections/sections.h"

static void put_memory(struct sheet *sheet, const struct tallies *tallies)
{
    put_value(sheet, tally_of(tallies, "memory.peak_bytes", NULL), QUANTITY_BYTES,
              .name = "peak_bytes", .csv = "peak_bytes", .heading = "Peak memory",
              .optional = true);
    put_value(sheet, tally_of(tallies, "memory.swapped_bytes", NULL), QUANTITY_BYTES,
              .name = "swapped_bytes", .csv = "swapped_bytes", .heading = "In swap",
              .detail = "at the end", .optional = true);
    put_value(sheet, tally_of(tallies, "memory.major_faults", NULL), QUANTITY_COUNT,
              .name = "major_faults", .csv = "major_faults", .heading = "Major faults",
              .optional = true);
}

const struct section memory_section = {
    .put_tallies = put_memory,
    .table = {.name = "memory",
              .title = "Memory",
              .about = "the most that one process had resident"},
};
