/* Memory straight from the kernel. The application's malloc may be unready, locked by the caller
 * or itself marked with regions. Everything comes zeroed, or null. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/text/text.h"

/* Aligned to a cache line, and zeroed again in a forked child, where it must not be given back. */
void *memory_take(size_t size);
void memory_give(void *block, size_t size);

/* Lasts for the life of the process, and a forked child inherits it. */
void *memory_keep(size_t size);
char *memory_keep_text(struct span text);

/* Whether any of these has returned null, so that one cause gets one warning. */
bool memory_has_failed(void);

size_t memory_page_size(void);

/* For work that may need more stack than a signal handler, a fiber or a minimal thread has. */

/* Needs the lock: a signal would find the stack pointer off its alternate stack, and start over at
 * the top. Without memory it uses the caller's stack. */
void run_on_own_stack(void (*function)(void));
