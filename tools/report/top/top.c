#include "tools/report/top/top.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/interval.h"
#include "base/run.h"
#include "base/settings.h"
#include "base/version.h"
#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/top/frame.h"
#include "tools/report/top/screen.h"

enum { EXIT_USAGE = 2, GO_ON = -1, FIRST_WAIT_NS = 250000000, USUAL_INTERVAL_NS = 1000000000 };

static const char HELP[] =
    "Usage: perfrt top [DIR] [options]\n"
    "\n"
    "Shows the threads and regions of the processes that run on this host with DIR as\n"
    "their result directory, without stopping them. The default is $PERFRT_OUT, or\n"
    "perfrt.out. Rates are since the last refresh. On a terminal, q quits.\n"
    "\n"
    "  -i, --interval TIME  between refreshes, such as 500ms; the default is 1s\n"
    "  -n, --count N        end after N refreshes\n"
    "  -h, --help           show this help\n"
    "      --version        show the version\n"
    "\n"
    "Exit status: 0, 1 if nothing runs, 2 on bad usage.\n";

struct top_options {
    const char *directory;
    uint64_t interval_ns, count;
};

static bool take_directory(struct top_options *options, const char *word, struct problem *problem)
{
    if (options->directory)
        return problem_set(problem, "%s is a second directory; name only one", word);
    options->directory = word;
    return true;
}

static bool take_option(struct top_options *options, int option, const char *word,
                        struct problem *problem)
{
    switch (option) {
    case 1:
        return take_directory(options, optarg, problem);
    case 'i':
        return interval_read("--interval", optarg, true, &options->interval_ns, problem);
    case 'n':
        return (span_to_number(span_trim(span_of(optarg)), 10, &options->count) &&
                options->count) ||
               problem_set(problem, "--count \"%s\" is not a whole number above 0", optarg);
    case ':':
        return problem_set(problem, "%s needs a value", word);
    default:
        return problem_set(problem, "unknown option %s", word);
    }
}

/* Returns GO_ON or the exit status. */
static int parse_options(struct top_options *options, int argc, char *argv[])
{
    static const struct option known[] = {{"interval", required_argument, NULL, 'i'},
                                          {"count", required_argument, NULL, 'n'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          {0}};
    struct problem problem;
    bool valid = true;
    for (int at = optind, option;
         valid && (option = getopt_long(argc, argv, "-:i:n:h", known, NULL)) != -1; at = optind) {
        if (option == 'h' || option == 'V') {
            fputs(option == 'h' ? HELP : "perfrt " PERFRT_VERSION "\n", stdout);
            return EXIT_SUCCESS;
        }
        valid = take_option(options, option, argv[at], &problem);
    }
    while (valid && optind < argc)
        valid = take_directory(options, argv[optind++], &problem);
    if (!valid)
        complain("%s; see perfrt top --help", problem.text);
    return valid ? GO_ON : EXIT_USAGE;
}

static bool draw(const struct top_reading *reading)
{
    const struct screen_size size = top_screen_size();
    struct builder builder;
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

static int watch(const struct top_options *options, struct top_reading *now)
{
    struct top_reading before = {0};
    uint64_t frames = 0, wait_ns = options->interval_ns;
    int error = 0;
    if (wait_ns > FIRST_WAIT_NS)
        wait_ns = FIRST_WAIT_NS;
    top_screen_open();
    while (now->count && !error && frames < options->count &&
           pause_for(wait_ns, frames ? now : NULL)) {
        top_reading_free(&before);
        before = *now;
        *now = top_read(options->directory, &before);
        if (now->count && !draw(now))
            error = errno;
        frames++;
        wait_ns = options->interval_ns;
    }
    top_screen_close();
    /* The last frame of a counted series would vanish with the terminal's other screen. */
    if (now->count && frames == options->count && top_screen_size().height != UINT32_MAX)
        top_frame_print(stdout, now, top_screen_size().width, UINT32_MAX);
    top_reading_free(&before);
    if (error)
        complain("cannot write to standard output: %s", strerror(error));
    else if (!now->count)
        complain("the job has ended on this host; `perfrt report` shows its results");
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int top_main(int argc, char *argv[])
{
    struct top_options options = {NULL, USUAL_INTERVAL_NS, UINT64_MAX};
    int status = parse_options(&options, argc, argv);
    if (status != GO_ON)
        return status;
    settings_load();
    if (!options.directory)
        options.directory = setting(SETTING_OUT) ? setting(SETTING_OUT) : RUN_DEFAULT_OUT;

    struct top_reading reading = top_read(options.directory, &(struct top_reading){0});
    SCOPED_STRING where = display_shell_words(&options.directory, 1);
    status = EXIT_FAILURE;
    if (reading.count)
        status = watch(&options, &reading);
    else if (reading.unreadable)
        complain("the live records in %s cannot be read; `perfrt report` says why", where);
    else
        complain("nothing runs on this host with its results in %s; start a job with `perfrt run`, "
                 "name its result directory, or go to a host that it runs on",
                 where);
    top_reading_free(&reading);
    return status;
}
