/* Messages, one line each, on the standard error that the process started with. Writing one keeps
 * errno, raises no signal and is no cancellation point. */
#pragma once

#include <stdbool.h>

#include "base/compiler.h"
#include "base/text/text.h"

enum log_level { LOG_QUIET, LOG_WARN, LOG_DEBUG };

/* Notes which file is standard error; only the first call counts. */
void log_note_stderr(void);

/* Does that too, and takes the level from PERFRT_LOG. Needs settings_load(). Returns false for a
 * bad value, and then uses the default. */
bool log_start(struct problem *problem);

/* Hands each warning to `keep` too, whatever the level. */
void log_keep_warnings(void (*keep)(const char *message));

/* Stops printing, as when an ancestor has given the same messages. Returns the earlier state. */
bool log_mute(bool muted);

PRINTF(1, 2) void log_notice(const char *format, ...);
PRINTF(1, 2) void log_warn(const char *format, ...);
PRINTF(1, 2) void log_debug(const char *format, ...);

/* One warning from this place in the code, however often it is reached. */
#define log_warn_once(...)                                                                         \
    do {                                                                                           \
        static bool warned;                                                                        \
        if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))                                 \
            log_warn(__VA_ARGS__);                                                                 \
    } while (0)

/* Once in a process, whichever allocation failed. */
void log_warn_of_memory(void);

/* strerror() without its locale look-up, which takes locks and allocates. */
const char *error_text(int error);
