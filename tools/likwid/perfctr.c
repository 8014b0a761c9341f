/* likwid-perfctr */
#include <stdlib.h>

#include "base/text/text.h"
#include "tools/likwid/commands.h"
#include "tools/likwid/cpus.h"
#include "tools/likwid/job.h"

static struct {
    const char *measured, *pinned, *mask, *timeline, *duration, *output, *pattern, *verbosity;
    uint32_t pid;
    struct strings sets;
    bool list_groups, list_events, explain, info;
    struct likwid_layout layout;
} request;

static const struct option options[] = {
    {"-C", "CPUS", "pin threads to these CPUs, and show them", .text = &request.pinned},
    {"-c", "CPUS", "show the threads that may run on these", .text = &request.measured},
    {"-g, --group", "SET", "a group, or EVENT:COUNTER[:OPTION],...", .texts = &request.sets},
    {"-m, --marker", NULL, "show marked regions", .flag = &request.layout.markers},
    {"-s, --skip", "MASK", "hex mask of new threads to leave unpinned", .text = &request.mask},
    {"-t", "TIME", "a timeline with this interval, as in 100ms", .text = &request.timeline},
    {"-S", "TIME", "count all that runs on the CPUs for this long, without COMMAND",
     .text = &request.duration},
    {"-O", NULL, "print CSV", .flag = &request.layout.csv},
    {"-o, --output", "FILE", "write to FILE; %h host, %p pid, %r rank, %j job",
     .text = &request.output},
    {"--stats", NULL, "print statistics even for one CPU", .flag = &request.layout.stats},
    {"-a", NULL, "list the groups", .flag = &request.list_groups},
    {"-H", NULL, "explain the group of -g", .flag = &request.explain},
    {"-e", NULL, "list the events", .flag = &request.list_events},
    {"-E", "PATTERN", "list the events that match", .text = &request.pattern},
    {"-i, --info", NULL, "describe the CPU, and what it can count", .flag = &request.info},
    {"-V, --verbose", "LEVEL", "above 0, say what the runtime does", .text = &request.verbosity},
    {"-f, --force", NULL, "no effect: the kernel shares the counters", .take = NULL},
    {"-M", "0|1", "no effect: counting goes through perf_event", .take = NULL},
    {"--execpid", NULL, "no effect: only COMMAND is counted anyway", .take = NULL},
    {"--perfpid", "PID", "count in this running process instead", .count = &request.pid},
    {.help = "Refused"},
    {"-T", "TIME", "all groups count at once, and the kernel rotates them; leave it out",
     .take = option_refuse},
    {"-Z", NULL, "what was not measured is never 0; leave it out, and read - as missing",
     .take = option_refuse},
    {"--perfflags", "FLAGS", "perfrt opens the events itself; leave it out", .take = option_refuse},
    {"--outprefix", "TEXT", "lines get no prefix; use -o, or pipe them through sed",
     .take = option_refuse},
    {"-G, -W, -I, -R", NULL, "GPUs are not counted; use their vendor's profiler",
     .take = option_refuse},
    {0},
};

static void add_timeline(struct job *job)
{
    struct problem problem;
    uint64_t nanoseconds;

    if (request.layout.markers)
        give_up("-t and -m exclude each other; leave one out, or use `perfrt run --timeline`");
    if (!interval_read("-t", request.timeline, false, &nanoseconds, &problem))
        give_up("%s", problem.text);
    request.layout.interval = (double)nanoseconds / 1e9;
    job_option(job, "--timeline", request.timeline);
}

static int count_from_outside(char **command)
{
    struct stethoscope job = {.sets = &request.sets, .command = command, .output = request.output};
    const char *cpus = request.pinned ? request.pinned : request.measured;
    struct problem problem;
    const uint32_t pid = request.pid;

    if (request.timeline || request.layout.markers)
        give_up("-S and --perfpid go without -t and -m; for intervals, use `perfrt monitor -i`");
    if (request.duration && command[0])
        give_up("-S goes with no command; leave out one or the other");
    if (request.duration &&
        !interval_read("-S", request.duration, false, &job.duration_ns, &problem))
        give_up("%s", problem.text);
    if (pid && request.pinned)
        give_up("--perfpid pins nothing; write -c in place of -C, or leave it out");
    if (pid && cpus)
        complain("--perfpid counts the process on every CPU, not only on %s", cpus);
    job.pid = (int32_t)pid;
    if (!pid) {
        const struct cpu_list asked = cpus_resolve(cpus ? cpus : "N", false);
        struct cpuset seen = {0};
        for (uint32_t i = 0; i < asked.count; cpuset_add(&seen, asked.cpus[i++]))
            if (!cpuset_has(&seen, asked.cpus[i]) &&
                !cpu_list_add(&request.layout.cpus, asked.cpus[i], &problem))
                give_up("%s", problem.text);
    }
    return stethoscope_listen(&job, &request.layout);
}

static int run(char **command)
{
    static struct job job;

    if (request.list_groups)
        return job_hand_over("groups", NULL);
    if (request.list_events || request.pattern)
        return job_hand_over("events", request.pattern);
    if (request.info)
        return job_hand_over("doctor", NULL);
    if (!request.sets.count)
        give_up("nothing to count; name a group or events with -g, and see -a for the groups");
    if (request.explain)
        return job_hand_over("groups", request.sets.items[0]);

    if (request.duration || request.pid)
        return count_from_outside(command);
    if (request.pinned || request.measured)
        request.layout.cpus =
            cpus_resolve(request.pinned ? request.pinned : request.measured, false);
    job_start(&job, command, request.verbosity);
    event_sets_add(&job, &request.sets);
    if (request.pinned)
        job_pin(&job, request.layout.cpus, request.mask);
    /* A serial region belongs in the first CPU's column. LIKWID moves main at the same moment. */
    if (request.pinned && request.layout.markers)
        job_option(&job, "--pin-main", "marker");
    if (request.timeline)
        add_timeline(&job);
    return results_of_job(&job, &request.layout, request.output);
}

const struct command likwid_perfctr =
    LIKWID_COMMAND("likwid-perfctr", "Counts events in the threads of COMMAND.", options, run);
