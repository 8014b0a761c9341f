/* For the commands and the modules, not for the runtime: it uses stdio and malloc(). */
#pragma once

#include "base/text/text.h"

/* All of a file that a user may have written, as text_make_plain() leaves it and with \n at the
 * lines' ends. The caller frees it. Null on failure; `cause` does not name the file. */
char *text_file_read(const char *path, struct problem *cause);
