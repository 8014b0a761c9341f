#include "tools/lib/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/text/text.h"
#include "tools/lib/quantity.h"

static const double FIRST_PROGRESS_SECONDS = 1, PROGRESS_INTERVAL_SECONDS = 0.1;

static bool coloured, progress_wanted, progress_shown;
static double next_progress;

static double now(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC) / 1e9;
}

void terminal_start(FILE *out, bool streamed)
{
    const bool capable = !span_is(span_of(getenv("TERM")), "dumb");
    const bool to_terminal = isatty(fileno(out));
    coloured = capable && to_terminal && !span_of(getenv("NO_COLOR")).length;
    progress_wanted = capable && isatty(STDERR_FILENO) && !(streamed && to_terminal);
    if (next_progress == 0)
        next_progress = now() + FIRST_PROGRESS_SECONDS;
}

const char *terminal_colour(enum colour colour)
{
    static const char *const sequences[] = {
        [COLOUR_PLAIN] = "\033[0m", [COLOUR_TITLE] = "\033[1m", [COLOUR_WARNING] = "\033[33m",
        [COLOUR_BAD] = "\033[31m",  [COLOUR_GOOD] = "\033[32m",
    };
    return coloured ? sequences[colour] : "";
}

uint32_t terminal_width(FILE *out)
{
    enum { NARROWEST = 80, USUAL = 100, WIDEST = 1000 };
    struct winsize window;
    uint64_t width = USUAL;
    if (!span_to_number(span_trim(span_of(getenv("COLUMNS"))), 10, &width))
        width = ioctl(fileno(out), TIOCGWINSZ, &window) == 0 ? window.ws_col : USUAL;
    return width < NARROWEST ? NARROWEST : width > WIDEST ? WIDEST : (uint32_t)width;
}

void terminal_progress(const char *doing, uint32_t done, uint32_t total)
{
    if (!progress_wanted || now() < next_progress)
        return;
    next_progress = now() + PROGRESS_INTERVAL_SECONDS;
    progress_shown = true;
    fprintf(stderr, "\r\033[Kperfrt: %s records: %s%s%s", doing, quantity_count(done).text,
            total ? " of " : "", total ? quantity_count(total).text : "");
}

void terminal_clear_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}
