/* The bytes that each process read and wrote. */
#include <string.h>

#include "tools/report/sections/sections.h"

static void put_bytes(struct sheet *sheet, const struct tallies *tallies, const char *tally,
                      const char *heading)
{
    const char *const name = tally + strlen("io.");
    put_value(sheet, tally_of(tallies, tally, NULL), QUANTITY_BYTES, .name = name, .csv = name,
              .heading = heading, .optional = true);
}

static void put_io(struct sheet *sheet, const struct tallies *tallies)
{
    put_bytes(sheet, tallies, "io.read_bytes", "Read");
    put_bytes(sheet, tallies, "io.written_bytes", "Written");
    put_bytes(sheet, tallies, "io.storage_read_bytes", "From storage");
    put_bytes(sheet, tallies, "io.storage_written_bytes", "To storage");
}

const struct section io_section = {
    .put_tallies = put_io,
    .table = {.name = "io",
              .title = "I/O",
              .about = "bytes of files, pipes and terminals, and what got past the page cache"},
};
