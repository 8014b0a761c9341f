/* `perfrt top` */
#include "tools/report/top/top.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/clock.h"
#include "tools/lib/display.h"
#include "tools/lib/options.h"
#include "tools/report/read/catalog.h"

enum { FIRST_WAIT_NS = 250000000, USUAL_INTERVAL_NS = 1000000000 };

static uint64_t interval_ns = USUAL_INTERVAL_NS;
static uint32_t frames_wanted; /* 0 for no end */

static bool draw(const struct top_reading *reading)
{
    const struct screen_size size = top_screen_size();
    SCOPED void *owner = new_owner();
    struct builder builder;
    OWNED_BY(owner)
        top_frame_print(builder_start(&builder), reading, size.width, size.height);
    SCOPED_STRING frame = builder_finish(&builder);
    return top_screen_show(frame);
}

/* False if the user quits. `shown` is null before the first frame. */
static bool pause_for(uint64_t ns, const struct top_reading *shown)
{
    const uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + ns;
    enum screen_wake wake;
    while ((wake = top_screen_wait(deadline)) == WAKE_REDRAW)
        if (shown)
            draw(shown);
    return wake == WAKE_DUE;
}

static int watch(const char *directory, struct top_reading *now)
{
    struct top_reading before = {0};
    uint64_t frames = 0, wait_ns = interval_ns;
    int error = 0;
    if (wait_ns > FIRST_WAIT_NS)
        wait_ns = FIRST_WAIT_NS;
    top_screen_open();
    while (now->count && !error && (!frames_wanted || frames < frames_wanted) &&
           pause_for(wait_ns, frames ? now : NULL)) {
        release(before.owner);
        before = *now;
        *now = top_read(directory, &before, interval_ns);
        if (now->count && !draw(now))
            error = errno;
        frames++;
        wait_ns = interval_ns;
    }
    top_screen_close();
    /* The last frame of a counted series would vanish with the terminal's other screen. */
    if (now->count && frames && frames == frames_wanted && top_screen_size().height != UINT32_MAX)
        top_frame_print(stdout, now, top_screen_size().width, UINT32_MAX);
    if (error)
        complain("cannot write to standard output: %s", strerror(error));
    else if (!now->count)
        complain("the job has ended on this host; `perfrt report` shows its results");
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(char **operands)
{
    const char *directory = *operands ? *operands : run_default_directory();
    struct top_reading reading = top_read(directory, &(struct top_reading){0}, interval_ns);
    SCOPED_STRING where = display_shell_words(&directory, 1);
    int status = EXIT_FAILURE;
    if (reading.count)
        status = watch(directory, &reading);
    else if (reading.unreadable)
        complain("the live records in %s cannot be read; `perfrt report` says why", where);
    else
        complain("nothing runs on this host with its results in %s; start a job with `perfrt run`, "
                 "name its result directory, or go to a host that it runs on",
                 where);
    return status;
}

static const struct option options[] = {
    {"-i, --interval", "TIME", "between refreshes, such as 500ms; 1s by default",
     .ns = &interval_ns},
    {"-n, --count", "N", "end after N refreshes", .count = &frames_wanted},
    {0},
};

const struct command top_command = {
    .name = "perfrt top",
    .usage = "[DIR] [OPTION...]\n\n"
             "Shows the threads, regions and functions of the processes that run on this host\n"
             "with DIR as their result directory, without stopping them. The default is\n"
             "$PERFRT_OUT, or perfrt.out. Rates and functions are since the last refresh. On a\n"
             "terminal, q quits.\n",
    .notes = "Exit status: 0, 1 if nothing runs, 2 on bad usage.\n",
    .options = options,
    .run = run,
    .most_operands = 1,
    .if_too_many = "name only one directory",
};
