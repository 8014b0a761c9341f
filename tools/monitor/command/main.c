/* The program behind `perfrt monitor`. It uses only the public calls of libperfrt-monitor. */
#include <errno.h>
#include <stdlib.h>

#include "base/settings/log.h"
#include "tools/lib/child.h"
#include "tools/lib/interval_loop.h"
#include "tools/lib/options.h"
#include "tools/monitor/command/rows.h"

struct output {
    perfrt_monitor_t *monitor;
    struct rows rows;
    bool failed;
};

static bool poll_monitor(void *output)
{
    return perfrt_monitor_poll(((struct output *)output)->monitor) != PERFRT_MONITOR_ENDED;
}

static bool read_and_show(void *context)
{
    struct output *const output = context;
    const bool ended = perfrt_monitor_read(output->monitor) == PERFRT_MONITOR_ENDED;
    const int error = rows_print(&output->rows);
    if (error) {
        const char *const file = output->rows.arguments->output;
        complain("cannot write %s: %s", file ? file : "the counts", error_text(error));
    }
    output->failed = error;
    return !error && !ended;
}

static int open_monitor(perfrt_monitor_t **monitor, const struct arguments *arguments)
{
    if (arguments->pid)
        return perfrt_monitor_open_pid(monitor, arguments->groups, arguments->events,
                                       (int32_t)arguments->pid);
    if (arguments->sockets)
        return perfrt_monitor_open_sockets(monitor, arguments->groups, arguments->events,
                                           arguments->sockets);
    return perfrt_monitor_open_cpus(monitor, arguments->groups, arguments->events, arguments->cpus);
}

static int monitor_as_told(const struct arguments *arguments)
{
    perfrt_monitor_t *monitor;
    interval_loop_raise_file_limit();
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

    struct output output = {.monitor = monitor};
    rows_start(&output.rows, monitor, arguments, out);
    const int status = interval_loop_run(&(struct interval_loop){
        (int32_t)arguments->pid, arguments->duration_ns, arguments->interval_ns, arguments->command,
        poll_monitor, read_and_show, &output});
    if (arguments->output)
        fclose(out);
    rows_free(&output.rows);
    perfrt_monitor_close(monitor);
    return output.failed && !arguments->command ? EXIT_FAILURE : child_end_alike(status);
}

enum { LEVEL_NOT_GIVEN = PERFRT_MONITOR_TOTAL + 1 };

static struct arguments given = {.finest = (perfrt_monitor_level_t)LEVEL_NOT_GIVEN};

static void take_target(const struct option_use *use)
{
    static bool taken;

    option_refuse_blank(use);
    if (taken)
        bad_usage("give only one of --cpus, --sockets and --pid, and once");
    taken = true;
}

static void take_names(const struct option_use *use)
{
    const char **list = use->option->number == 'g' ? &given.groups : &given.events;
    SCOPED_STRING before = (char *)*list;

    option_refuse_blank(use);
    *list = text_join(before, ",", use->value);
}

static int run(char **command)
{
    given.command = *command ? command : NULL;
    if ((int)given.finest == LEVEL_NOT_GIVEN)
        given.finest = given.cpus ? PERFRT_MONITOR_CPU : PERFRT_MONITOR_SOCKET;
    if (given.pid && given.finest == PERFRT_MONITOR_CPU)
        bad_usage("a process is counted as a whole; leave out --per cpu");
    if (*command && given.duration_ns)
        bad_usage(
            "'%s' would be a command to run, and --duration says when to stop too; leave out one",
            *command);
    return monitor_as_told(&given);
}

static const struct option options[] = {
    {"-c, --cpus", "EXPR", "these CPUs, such as 0-3,8 or S1, of the whole machine",
     .text = &given.cpus, .take = take_target},
    {"-S, --sockets", "LIST", "these sockets, such as 0-1 or all", .text = &given.sockets,
     .take = take_target},
    {"-p, --pid", "PID", "all threads of this process, also later ones", .count = &given.pid,
     .take = take_target},
    {"-g, --group", "GROUPS", "groups or group files; `perfrt groups` lists them",
     .take = take_names, .number = 'g'},
    {"-e, --events", "EVENTS", "events; `perfrt events` lists them", .take = take_names},
    {"-d, --duration", "TIME", "stop after this time, such as 10s or 5min",
     .ns = &given.duration_ns},
    {"-i, --interval", "TIME", "print the counts of each such interval", .ns = &given.interval_ns},
    {"--per", "cpu|socket|total", "the finest rows; by default cpu with -c, and else socket",
     .choice = &given.finest},
    {"--format", "table|csv|json",
     "the output's format; table by default, and json is one object a line",
     .choice = &given.format},
    {"-o, --output", "FILE", "in place of standard output, or around COMMAND standard error",
     .text = &given.output, .take = option_refuse_blank},
    {0},
};

int main(int argc, char **argv)
{
    static struct command command = {
        .name = "perfrt monitor",
        .usage =
            "[OPTION...] [[--] COMMAND...]\n\n"
            "Counts on CPUs, on sockets or in a running process: for a duration, while COMMAND\n"
            "runs, or until interrupted. Pins and preloads nothing. Without -c, -S or -p, counts\n"
            "on all CPUs.\n",
        .notes = "Example: perfrt monitor -g MEM,ENERGY -i 1s\n",
        .options = options,
        .run = run,
        .takes_command = true,
    };

    child_reserve_streams();
    /* After a bad option, only `--` shows that a command follows. */
    for (int i = 1; i < argc; i++)
        if (span_is(span_of(argv[i]), "--"))
            command.bad_usage = EXIT_RUN_FAILED;
    return command_main(&command, argv + (argc > 0));
}
