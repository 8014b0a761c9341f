/* The `perfrt` command: picks the subcommand. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/event_vendor_outside.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "tools/lib/child.h"
#include "tools/lib/installation.h"
#include "tools/perfrt/commands.h"

struct command {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *summary;
};

/* Becomes another program, which keeps this one free of libraries. `name` says what it is to do. */
static int start_program(const char *file, char *name, char **argv, int failure)
{
    char path[PATH_MAX];
    struct problem problem;

    argv[0] = name;
    if (installation_find(path, file, &problem) && execv(path, argv) != 0)
        problem_set(&problem, "cannot start %s: %s", path, error_text(errno));
    complain("%s", problem.text);
    return failure;
}

static int command_report(int argc __attribute__((unused)), char **argv)
{
    return start_program(INSTALLED_REPORT_TOOL, "perfrt-report", argv, EXIT_FAILURE);
}

static int command_diff(int argc __attribute__((unused)), char **argv)
{
    return start_program(INSTALLED_REPORT_TOOL, "perfrt-diff", argv, EXIT_USAGE);
}

static int command_top(int argc __attribute__((unused)), char **argv)
{
    return start_program(INSTALLED_REPORT_TOOL, "perfrt-top", argv, EXIT_FAILURE);
}

static int command_monitor(int argc __attribute__((unused)), char **argv)
{
    return start_program(INSTALLED_MONITOR, "perfrt-monitor", argv, EXIT_FAILURE);
}

static const struct command commands[] = {
    {"run", command_run, "run a program with its threads pinned and counted"},
    {"env", command_env, "print what carries the runtime into a shell or container"},
    {"report", command_report, "show the results of a run"},
    {"diff", command_diff, "compare two runs, and fail on a regression"},
    {"top", command_top, "watch the threads and regions of a running job"},
    {"monitor", command_monitor, "count on CPUs, on sockets or in a running process"},
    {"collect", command_collect, "fetch the records that killed processes left on this host"},
    {"topology", command_topology, "show the machine, and what a CPU expression selects"},
    {"events", command_events, "list the events, and which can be counted here"},
    {"groups", command_groups, "list the performance groups, or explain one"},
    {"doctor", command_doctor, "say what can be measured here, and why not the rest"},
    {"freq", command_freq, "show CPU frequencies, or set them while a command runs"},
    {"bench", command_bench, "measure bandwidth, latency and peak FLOP/s, for a roofline"},
};

void complain(const char *format, ...)
{
    char message[8192];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "perfrt: %s\n", message);
}

void print_version(void)
{
    puts("perfrt " PERFRT_VERSION);
}

static void print_help(FILE *out)
{
    fputs("Usage: perfrt COMMAND [ARGUMENT...]\n"
          "       perfrt --help | --version\n"
          "\n"
          "Pins the threads of a program, counts what each one does, and times marked regions.\n"
          "\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
    fputs("\n"
          "Example: perfrt run -c 0-3 ./app && perfrt report\n"
          "`perfrt COMMAND --help` describes a command.\n",
          out);
}

static int start_command(int argc, char **argv)
{
    struct nearest nearest = {.typed = span_of(argv[0])};

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (span_is(nearest.typed, commands[i].name))
            return commands[i].main(argc, argv);
        nearest_offer(&nearest, commands[i].name);
    }
    if (argv[0][0] == '-')
        complain("%s comes before any command; options follow it, as in `perfrt run %s ...`",
                 argv[0], argv[0]);
    else if (strchr(argv[0], '/'))
        complain("\"%s\" is no command; to measure it, use `perfrt run %s`", argv[0], argv[0]);
    else
        complain("unknown command \"%s\"; the nearest is \"%s\", and `perfrt --help` lists all",
                 argv[0], nearest.best);
    return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }

    const struct span first = span_of(argv[1]);
    if (span_is(first, "help") && argc > 2)
        return start_command(2, (char *[]){argv[2], "--help", NULL});
    if (span_is(first, "help") || span_is(first, "--help") || !strcmp(argv[1], "-h")) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (span_is(first, "--version") || !strcmp(argv[1], "-V")) {
        print_version();
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], VENDOR_COMMAND))
        return command_vendor_names(argc - 1, argv + 1);
    return start_command(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    child_reserve_streams();
    const int status = dispatch(argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write to standard output: %s", error_text(errno));
        return status ? status : EXIT_FAILURE;
    }
    return status;
}
