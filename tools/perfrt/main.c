/* The `perfrt` command: picks the subcommand. */
#include <string.h>
#include <unistd.h>

#include "backends/events/vendor.h"
#include "base/settings/log.h"
#include "base/version.h"
#include "tools/lib/child.h"
#include "tools/lib/installation.h"
#include "tools/lib/options.h"

/* Each is defined in the file or folder of its name. */
extern const struct command run_command, env_command, collect_command, topology_command,
    events_command, groups_command, doctor_command, freq_command, bench_command,
    vendor_names_command;

static const struct subcommand {
    const char *name, *summary;
    const struct command *command;
    const char *program; /* in place of a command, which keeps this one free of libraries */
} subcommands[] = {
    {"run", "run a program with its threads pinned and counted", &run_command, NULL},
    {"env", "print what carries the runtime into a shell or container", &env_command, NULL},
    {"report", "show the results of a run", NULL, INSTALLED_REPORT_TOOL},
    {"diff", "compare two runs, and fail on a regression", NULL, INSTALLED_REPORT_TOOL},
    {"scaling", "make one table of runs on more and more CPUs", NULL, INSTALLED_REPORT_TOOL},
    {"top", "watch the threads and regions of a running job", NULL, INSTALLED_REPORT_TOOL},
    {"monitor", "count on CPUs, on sockets or in a running process", NULL, INSTALLED_MONITOR},
    {"collect", "fetch the records that killed processes left on this host", &collect_command,
     NULL},
    {"topology", "show the machine, and what a CPU expression selects", &topology_command, NULL},
    {"events", "list the events, and which can be counted here", &events_command, NULL},
    {"groups", "list the performance groups, or explain one", &groups_command, NULL},
    {"doctor", "say what can be measured here, and why not the rest", &doctor_command, NULL},
    {"freq", "show CPU frequencies, or set them while a command runs", &freq_command, NULL},
    {"bench", "measure bandwidth, latency and peak FLOP/s, for a roofline", &bench_command, NULL},
};

static void print_help(FILE *out)
{
    fputs("Usage: perfrt COMMAND [ARGUMENT...]\n"
          "       perfrt --help | --version\n"
          "\n"
          "Pins the threads of a program, counts what each one does, and times marked regions.\n"
          "\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(out, "  %-10s%s\n", subcommands[i].name, subcommands[i].summary);
    fputs("\n"
          "Example: perfrt run -c 0-3 ./app && perfrt report\n"
          "`perfrt COMMAND --help` describes a command.\n",
          out);
}

/* The program's first word says what it is to do. */
static int become_program(const struct subcommand *which, char **words)
{
    char path[PATH_MAX];
    struct problem problem;

    words[0] = new_string("perfrt-%s", which->name);
    if (installation_find(path, which->program, &problem) && execv(path, words) != 0)
        problem_set(&problem, "cannot start %s: %s", path, error_text(errno));
    complain("%s", problem.text);
    return strcmp(which->name, "diff") != 0 ? EXIT_FAILURE : EXIT_USAGE; /* 1 is a regression */
}

static int start_subcommand(char **words)
{
    const char *name = words[0];
    struct nearest nearest = {.typed = span_of(name)};

    for (const struct subcommand *which = subcommands; which < subcommands + COUNT_OF(subcommands);
         which++) {
        if (span_is(nearest.typed, which->name))
            return which->command ? command_main(which->command, words + 1)
                                  : become_program(which, words);
        nearest_offer(&nearest, which->name);
    }
    if (name[0] == '-')
        complain("%s comes before any command; options follow it, as in `perfrt run %s ...`", name,
                 name);
    else if (strchr(name, '/'))
        complain("\"%s\" is no command; to measure it, use `perfrt run %s`", name, name);
    else
        complain("unknown command \"%s\"; the nearest is \"%s\", and `perfrt --help` lists all",
                 name, nearest.best);
    return EXIT_USAGE;
}

static int dispatch(char **words)
{
    const struct span first = span_of(words[0]);

    if (span_is(first, "help") && words[1])
        return start_subcommand((char *[]){words[1], "--help", NULL});
    if (!strcmp(words[0], VENDOR_COMMAND))
        return command_main(&vendor_names_command, words + 1);
    if (span_is(first, "help") || span_is(first, "--help") || !strcmp(words[0], "-h"))
        print_help(stdout);
    else if (span_is(first, "--version") || !strcmp(words[0], "-V"))
        puts("perfrt " PERFRT_VERSION);
    else
        return start_subcommand(words);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    child_reserve_streams();
    if (argc >= 2)
        return flush_output(dispatch(argv + 1));
    print_help(stderr);
    return EXIT_USAGE;
}
