#include "tools/monitor/command/arguments.h"

#include <getopt.h>
#include <stdlib.h>

#include "base/interval.h"
#include "tools/lib/memory.h"

const char monitor_usage[] =
    "Usage: perfrt monitor [OPTION...] [[--] COMMAND...]\n"
    "\n"
    "Counts on CPUs, on sockets or in a running process: for a duration, while COMMAND runs, or\n"
    "until interrupted. Pins and preloads nothing. Without -c, -S or -p, counts on all CPUs.\n"
    "\n"
    "  -c, --cpus EXPR       these CPUs, such as 0-3,8 or S1, of the whole machine\n"
    "  -S, --sockets LIST    these sockets, such as 0-1 or all\n"
    "  -p, --pid PID         all threads of this process, also later ones\n"
    "  -g, --group NAMES     groups or group files; `perfrt groups` lists them\n"
    "  -e, --events EVENTS   events; `perfrt events` lists them\n"
    "  -d, --duration TIME   stop after this time, such as 10s or 5min\n"
    "  -i, --interval TIME   print the counts of each such interval\n"
    "      --per LEVEL       the finest rows: cpu (with -c), socket (otherwise) or total\n"
    "      --format FORMAT   table (the default), csv, or json for one object a line\n"
    "  -o, --output FILE     in place of standard output, or around COMMAND standard error\n"
    "  -h, --help            show this text\n"
    "\n"
    "Example: perfrt monitor -g MEM,ENERGY -i 1s\n";

static void join(char **list, const char *more)
{
    SCOPED_STRING before = *list;
    *list = new_string("%s%s%s", before ? before : "", before ? "," : "", more);
}

static bool read_level(struct span word, perfrt_monitor_level_t *level, struct problem *problem)
{
    if (span_is(word, "cpu"))
        *level = PERFRT_MONITOR_CPU;
    else if (span_is(word, "socket"))
        *level = PERFRT_MONITOR_SOCKET;
    else if (span_is(word, "total"))
        *level = PERFRT_MONITOR_TOTAL;
    else
        return problem_set(problem, "--per is '%.*s'; use cpu, socket or total", SPAN_ARGS(word));
    return true;
}

static bool read_format(struct span word, enum format *format, struct problem *problem)
{
    if (span_is(word, "table"))
        *format = FORMAT_TABLE;
    else if (span_is(word, "csv"))
        *format = FORMAT_CSV;
    else if (span_is(word, "json") || span_is(word, "jsonl"))
        *format = FORMAT_JSON;
    else
        return problem_set(problem, "--format is '%.*s'; use table, csv or json", SPAN_ARGS(word));
    return true;
}

static bool read_pid(struct span word, int32_t *pid, struct problem *problem)
{
    uint64_t number;
    if (!span_to_number(word, 10, &number) || !number || number > INT32_MAX)
        return problem_set(problem, "--pid is '%.*s'; give the number of one process",
                           SPAN_ARGS(word));
    *pid = (int32_t)number;
    return true;
}

static bool apply(struct arguments *arguments, int key, struct problem *problem)
{
    const struct span value = span_trim(span_of(optarg));
    if ((key == 'c' || key == 'S' || key == 'p') &&
        (arguments->cpus || arguments->sockets || arguments->pid))
        return problem_set(problem, "give only one of --cpus, --sockets and --pid, and once");
    switch (key) {
    case 'c':
        arguments->cpus = optarg;
        return true;
    case 'S':
        arguments->sockets = optarg;
        return true;
    case 'p':
        return read_pid(value, &arguments->pid, problem);
    case 'g':
    case 'e':
        join(key == 'g' ? &arguments->groups : &arguments->events, optarg);
        return true;
    case 'd':
        return interval_read("--duration", optarg, true, &arguments->duration_ns, problem);
    case 'i':
        return interval_read("--interval", optarg, true, &arguments->interval_ns, problem);
    case 'l':
        return read_level(value, &arguments->finest, problem);
    case 'f':
        return read_format(value, &arguments->format, problem);
    case 'o':
        arguments->output = optarg;
        return true;
    default:
        arguments->help = true;
        return true;
    }
}

bool arguments_read(struct arguments *arguments, int argc, char **argv, struct problem *problem)
{
    static const struct option options[] = {
        {"cpus", required_argument, NULL, 'c'},     {"sockets", required_argument, NULL, 'S'},
        {"pid", required_argument, NULL, 'p'},      {"group", required_argument, NULL, 'g'},
        {"events", required_argument, NULL, 'e'},   {"duration", required_argument, NULL, 'd'},
        {"interval", required_argument, NULL, 'i'}, {"per", required_argument, NULL, 'l'},
        {"format", required_argument, NULL, 'f'},   {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},           {0},
    };
    bool has_level = false;
    for (;;) {
        const char *const word = argv[optind];
        const int key = getopt_long(argc, argv, "+:c:S:p:g:e:d:i:o:h", options, NULL);
        if (key == -1)
            break;
        if (key == '?')
            return problem_set(problem, "unknown option %s; see `perfrt monitor --help`", word);
        if (key == ':' || (key != 'h' && !span_trim(span_of(optarg)).length))
            return problem_set(problem, "%s needs a value", word);
        if (!apply(arguments, key, problem))
            return false;
        has_level |= key == 'l';
    }
    arguments->command = optind < argc ? argv + optind : NULL;
    if (!has_level)
        arguments->finest = arguments->cpus ? PERFRT_MONITOR_CPU : PERFRT_MONITOR_SOCKET;
    if (arguments->pid && arguments->finest == PERFRT_MONITOR_CPU)
        return problem_set(problem, "a process is counted as a whole; leave out --per cpu");
    if (arguments->command && arguments->duration_ns)
        return problem_set(problem,
                           "'%s' would be a command to run, and --duration says when to "
                           "stop too; leave out one",
                           arguments->command[0]);
    return true;
}
