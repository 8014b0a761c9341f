#include "tools/perfrt/series.h"

#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/records/run.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "tools/lib/program.h"
#include "tools/lib/quantity.h"
#include "tools/lib/strings.h"

/* Each run must get the same standard input. */
struct input {
    off_t start; /* in a file; else -1 */
    bool is_stream;
    int watch;   /* tells of reads from a stream; may be -1 */
    int waiting; /* the stream's bytes before the run */
};

/* Shared with the runs' processes. */
static struct series {
    char id[RUN_ID_SIZE];
    uint32_t repeat, repeats;
    int (*run)(const char *id);
    struct input input;
    double times[MOST_REPEATS]; /* of the runs that succeeded */
    uint32_t time_count;
    bool has_told_median;
} * series;

static int bytes_waiting(void)
{
    int count = 0;
    return ioctl(STDIN_FILENO, FIONREAD, &count) == 0 ? count : 0;
}

static struct input watch_input(void)
{
    struct stat file = {0};
    fstat(STDIN_FILENO, &file);
    if (!S_ISFIFO(file.st_mode) && !S_ISSOCK(file.st_mode))
        return (struct input){.start = lseek(STDIN_FILENO, 0, SEEK_CUR), .watch = -1};
    const int watch = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (watch >= 0)
        inotify_add_watch(watch, "/proc/self/fd/0", IN_ACCESS);
    return (struct input){.start = -1, .is_stream = true, .watch = watch};
}

/* A count of bytes alone would miss what came, and was read, during the run. */
static bool input_was_taken(const struct input *input)
{
    int events = 0;
    if (input->watch >= 0)
        ioctl(input->watch, FIONREAD, &events);
    return input->is_stream && (events > 0 || bytes_waiting() < input->waiting);
}

static void rewind_input(struct input *input)
{
    if (input->start >= 0)
        lseek(STDIN_FILENO, input->start, SEEK_SET);
    if (input->is_stream)
        input->waiting = bytes_waiting();
}

static bool is_quiet(void)
{
    return span_is(span_of(setting(SETTING_LOG)), "quiet");
}

static int shortest_first(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

static void tell_median(void)
{
    double *times = series->times;
    const uint32_t count = series->time_count;

    if (series->has_told_median || count < 2 || is_quiet())
        return;
    series->has_told_median = true;
    qsort(times, count, sizeof *times, shortest_first);
    complain("median of %u runs: %s (%s to %s)", count,
             quantity_time((times[(count - 1) / 2] + times[count / 2]) / 2).text,
             quantity_time(times[0]).text, quantity_time(times[count - 1]).text);
}

bool series_note_run(const struct child_result *result, uint64_t start_ns)
{
    if (!series || !result->started)
        return true;
    const double seconds = (double)(result->end_ns - start_ns) / 1e9;
    const bool failed = result->wait_status != 0;

    if (!failed)
        series->times[series->time_count++] = seconds;
    if (!is_quiet())
        complain("run %u of %u: %s%s", series->repeat, series->repeats,
                 failed ? "failed after " : "", quantity_time(seconds).text);
    if (!failed && series->repeat < series->repeats)
        return false;
    tell_median();
    return true;
}

static int make_run(void)
{
    set_variable(setting_name(SETTING_SERIES),
                 new_string("%u %u %s", series->repeat, series->repeats, series->id));
    return series->run(new_string("%s-%u", series->id, series->repeat));
}

/* Returns a wait status. */
static int make_runs(char *const words[])
{
    for (series->repeat = 1;; series->repeat++) {
        rewind_input(&series->input);
        const struct child_result result = child_call(make_run, words);
        if (result.wait_status || series->repeat == series->repeats)
            return result.wait_status;
        if (result.told_to_end)
            return W_EXITCODE(0, result.told_to_end);
        if (input_was_taken(&series->input)) {
            complain("run %u has read its input from a pipe, so the next would not get the same; "
                     "give it from a file, as in `< FILE`, or give none with `< /dev/null`",
                     series->repeat);
            return W_EXITCODE(EXIT_RUN_FAILED, 0);
        }
    }
}

int series_run(uint32_t repeats, char *const words[], int (*run)(const char *id))
{
    series = mmap(NULL, sizeof *series, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (series == MAP_FAILED)
        give_up("cannot repeat the run: %s", error_text(errno));
    *series = (struct series){.repeats = repeats, .run = run, .input = watch_input()};
    run_make_id(series->id, setting(SETTING_RUN));
    if (!setting(SETTING_RUN))
        set_variable(setting_name(SETTING_RUN), series->id);

    const int wait_status = make_runs(words);
    tell_median();
    if (series->repeat < repeats && series->time_count && !is_quiet())
        complain("stopped after %u of %u runs", series->repeat, repeats);
    return child_end_alike(wait_status);
}
