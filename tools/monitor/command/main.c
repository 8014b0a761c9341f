/* The program behind `perfrt monitor`. It uses only the public calls of libperfrt-monitor. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "tools/lib/child.h"
#include "tools/lib/interval_loop.h"
#include "tools/lib/program.h"
#include "tools/monitor/command/rows.h"

struct output {
    struct rows rows;
    bool failed;
};

static bool show(void *context)
{
    struct output *const output = context;
    const int error = rows_print(&output->rows);
    if (error) {
        const char *const file = output->rows.arguments->output;
        complain("cannot write %s: %s", file ? file : "the counts", error_text(error));
    }
    output->failed = error;
    return !error;
}

static int open_monitor(perfrt_monitor_t **monitor, const struct arguments *given)
{
    if (given->pid)
        return perfrt_monitor_open_pid(monitor, given->groups, given->events, given->pid);
    if (given->sockets)
        return perfrt_monitor_open_sockets(monitor, given->groups, given->events, given->sockets);
    return perfrt_monitor_open_cpus(monitor, given->groups, given->events, given->cpus);
}

/* Else a counter would get a closed stream's number, and be written to or closed as that. */
static void occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return;
}

static int monitor_as_told(const struct arguments *arguments)
{
    perfrt_monitor_t *monitor;
    occupy_closed_streams();
    watch_raise_file_limit();
    const int error = open_monitor(&monitor, arguments);
    if (error) {
        complain("%s", perfrt_monitor_error());
        return arguments->command ? EXIT_RUN_FAILED : error == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
    }
    FILE *const out = arguments->output    ? fopen(arguments->output, "we")
                      : arguments->command ? stderr
                                           : stdout;
    if (!out) {
        complain("cannot write %s: %s", arguments->output, error_text(errno));
        perfrt_monitor_close(monitor);
        return arguments->command ? EXIT_RUN_FAILED : EXIT_FAILURE;
    }

    struct output output = {0};
    rows_start(&output.rows, monitor, arguments, out);
    const int status =
        watch_run(&(struct watch){monitor, arguments->pid, arguments->duration_ns,
                                  arguments->interval_ns, arguments->command, show, &output});
    if (arguments->output)
        fclose(out);
    rows_free(&output.rows);
    perfrt_monitor_close(monitor);
    return output.failed && !arguments->command ? EXIT_FAILURE : child_end_alike(status);
}

/* After a bad option, only `--` shows that a command follows. */
static bool has_separator(char **argv)
{
    while (*argv && !span_is(span_of(*argv), "--"))
        argv++;
    return *argv;
}

int main(int argc, char **argv)
{
    static struct arguments arguments;
    struct problem problem;
    child_reserve_streams();
    if (!arguments_read(&arguments, argc, argv, &problem)) {
        complain("%s", problem.text);
        return has_separator(argv) ? EXIT_RUN_FAILED : EXIT_USAGE;
    }
    if (arguments.help)
        return fputs(monitor_usage, stdout) < 0 || fflush(stdout) != 0;
    return monitor_as_told(&arguments);
}
