/* Characters that editors, web pages and keyboards put into text, and that nobody sees there. */
#pragma once

#include "base/text/text.h"

/* How many bytes at the start of `text` are one that looks like a blank or like nothing; or 0. */
size_t invisible_length(struct span text);

/* Makes terminated text what it looks like: a no-break space becomes a blank, and a byte-order mark
 * goes. Returns the new length. */
size_t text_make_plain(char *text);

/* For a message in a buffer of `size` bytes: writes each out, as in <U+00A0 no-break space>. What
 * no longer fits is cut. */
void text_show_invisible(char *text, size_t size);

/* The most that it makes of a byte. */
enum { INVISIBLE_GROWTH = 16 };
