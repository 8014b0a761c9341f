/* The calls in wrappers/io_table.h, and what the C library's streams do beneath their buffers. */
#pragma once

#include "wrappers/imports.h"

extern bool io_regions_wanted;

/* Null without memory. */
const struct redirection *io_calls_start(void);
