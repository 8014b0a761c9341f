/* What the C library's streams still hold, which exit() writes after every handler has run. */
#pragma once

#include <stddef.h>

/* Takes no lock and writes nothing. Under musl it finds only stdout and stderr. */
void streams_each_unwritten(void (*visit)(int fd, size_t bytes, void *context), void *context);
