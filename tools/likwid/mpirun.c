/* likwid-mpirun */
#include <stdlib.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/launcher_line.h"
#include "tools/likwid/commands.h"
#include "tools/likwid/cpus.h"
#include "tools/likwid/job.h"

static struct {
    struct rank_flags ranks;
    const char *mask, *mpi, *hostfile, *output;
    struct strings sets, variables, options;
    bool debug;
    struct likwid_layout layout;
} request = {.layout.by_rank = true};

static const struct option options[] = {
    {"-n, -np", "COUNT", "the number of ranks", .text = &request.ranks.ranks},
    {"-nperdomain", "TYPE:N[:T]", "N ranks of T threads in each domain, as in S:1:8",
     .text = &request.ranks.per_domain},
    {"-pin", "CPUS_CPUS", "the CPUs of each rank of a node", .text = &request.ranks.pin},
    {"-t, -tpp", "COUNT", "threads a rank", .text = &request.ranks.threads},
    {"--dist", "N[:close]", "CPUs from one rank's first to the next one's",
     .text = &request.ranks.distance},
    {"-s, --skip", "MASK", "hex mask of threads to skip; helpers by default",
     .text = &request.mask},
    {"-mpi", "NAME", "openmpi, intelmpi, mvapich2, mpich or slurm", .text = &request.mpi},
    {"-hostfile", "FILE", "the hosts, in the launcher's format", .text = &request.hostfile},
    {"--mpiopts", "WORDS", "more options for the launcher", .texts = &request.options},
    {"-e, --env", "NAME=VALUE", "set a variable in the ranks", .texts = &request.variables},
    {"-g, -group", "SET", "a group, or EVENT:COUNTER[:OPTION],...", .texts = &request.sets},
    {"-m, -marker", NULL, "show marked regions", .flag = &request.layout.markers},
    {"-O", NULL, "print CSV", .flag = &request.layout.csv},
    {"-o, --output", "FILE", "write to FILE; %h host, %p pid, %j job", .text = &request.output},
    {"--stats", NULL, "print statistics even for one CPU", .flag = &request.layout.stats},
    {"-d, --debug", NULL, "print the CPUs and the launcher's command", .flag = &request.debug},
    {"-omp", "NAME", "no effect: the OpenMP runtime is recognised", .take = NULL},
    {"-f", NULL, "no effect: the kernel shares the counters", .take = NULL},
    {.help = "Refused"},
    {"--ld", NULL, "there are no scripts on the nodes to debug; use -d, or PERFRT_LOG=debug",
     .take = option_refuse},
    {0},
};

static const char *find_launcher(const char *mpi)
{
    static const char *const launchers[][2] = {
        {"", "mpirun mpiexec srun"},
        {"openmpi", "mpirun mpiexec mpirun.openmpi"},
        {"intelmpi", "mpiexec.hydra mpirun mpiexec"},
        {"mvapich2", "mpiexec.hydra mpirun mpiexec"},
        {"mpich", "mpiexec.hydra mpirun mpiexec"},
        {"slurm", "srun"},
    };
    size_t i = 0;

    while (i < COUNT_OF(launchers) && !span_is(span_trim(span_of(mpi)), launchers[i][0]))
        i++;
    if (i == COUNT_OF(launchers))
        give_up("-mpi has '%s'; use openmpi, intelmpi, mvapich2, mpich or slurm", mpi);
    const bool any = i == 0, open_mpi = !strcmp(launchers[i][0], "openmpi");
    for (struct span rest = span_of(launchers[i][1]), name; span_next(&rest, ' ', &name);) {
        const char *command = new_string("%.*s", SPAN_ARGS(name));
        const enum launcher_kind kind = launch_kind_of_command(command);

        if (kind != LAUNCHER_NONE && (any || open_mpi == (kind == LAUNCHER_OPEN_MPI)))
            return command;
    }
    give_up("no fitting launcher is on PATH (%s); load the MPI's module, or choose with -mpi",
            launchers[i][1]);
}

static void add_pair(struct strings *line, const char *option, const char *value)
{
    strings_add(line, option);
    strings_add(line, value);
}

static void add_counts(struct strings *line, enum launcher_kind kind,
                       const struct rank_layout *layout, const char *hostfile)
{
    const bool one_host = !hostfile && !getenv("SLURM_JOB_ID") && !getenv("PBS_NODEFILE");
    const uint32_t ranks = layout->ranks || !one_host ? layout->ranks : layout->per_node;

    if (ranks)
        add_pair(line, "-n", new_string("%u", ranks));
    if (hostfile)
        add_pair(line,
                 kind == LAUNCHER_SLURM      ? "--nodefile"
                 : kind == LAUNCHER_OPEN_MPI ? "--hostfile"
                                             : "-f",
                 hostfile);
    if (kind == LAUNCHER_SLURM) /* else the step owns only one CPU a rank */
        strings_add(line, "--whole");
    if (!layout->per_node)
        return;
    if (one_host && ranks > layout->per_node)
        give_up("%u ranks do not fit: a node takes %u of them; add hosts with -hostfile", ranks,
                layout->per_node);
    if (kind == LAUNCHER_OPEN_MPI) /* it counts cores, and a rank may take a hardware thread */
        add_pair(line, "--map-by", new_string("ppr:%u:node:OVERSUBSCRIBE", layout->per_node));
    else
        add_pair(line, kind == LAUNCHER_SLURM ? "--ntasks-per-node" : "-ppn",
                 new_string("%u", layout->per_node));
}

/* Only Open MPI keeps the environment from ranks on other hosts. */
static void add_variables(struct strings *line, enum launcher_kind kind, uint32_t threads)
{
    struct strings names = {0};

    job_overrule_openmp();
    strings_add(&names, "KMP_AFFINITY");
    for (size_t i = 0; i < request.variables.count; i++) {
        struct span value = span_of(request.variables.items[i]), name;

        if (!span_next(&value, '=', &name) || !name.length || !value.at)
            give_up("-e has '%s'; write NAME=VALUE", request.variables.items[i]);
        strings_add(&names, new_string("%.*s", SPAN_ARGS(name)));
        set_variable(names.items[names.count - 1], value.at);
    }
    if (threads && !getenv("OMP_NUM_THREADS"))
        set_variable("OMP_NUM_THREADS", new_string("%u", threads));
    if (getenv("OMP_NUM_THREADS"))
        strings_add(&names, "OMP_NUM_THREADS");
    for (size_t i = 0; kind == LAUNCHER_OPEN_MPI && i < names.count; i++)
        add_pair(line, "-x", names.items[i]);
}

static char **launcher_line(const struct rank_layout *layout, char **program)
{
    const char *launcher = find_launcher(request.mpi);
    const enum launcher_kind kind = launch_kind_of_command(launcher);
    struct strings line = {0};

    strings_add(&line, launcher);
    add_counts(&line, kind, layout, request.hostfile);
    add_variables(&line, kind, layout->threads);
    for (size_t i = 0; i < request.options.count; i++)
        for (struct span rest = span_of(request.options.items[i]), word;
             span_next(&rest, ' ', &word);)
            if (word.length)
                strings_add(&line, text_of_span(word));
    strings_add_all(&line, program, strings_count(program));
    return line.items;
}

static int run(char **program)
{
    static struct job job;

    if (!*program)
        give_up("no command to run; name one after the options");
    if (request.layout.markers && !request.sets.count)
        give_up("-m has nothing to count; name a group or events with -g");
    const struct rank_layout layout = rank_layout_of(&request.ranks);
    char **line = launcher_line(&layout, program);
    if (request.debug)
        complain("perfrt run -c %s -- %s", display_shell_words(&layout.expression, 1),
                 display_shell_words((const char **)line, (uint32_t)strings_count(line)));

    job_start(&job, line, NULL);
    job_option(&job, "--pin", layout.expression);
    if (request.mask)
        job_option(&job, "--skip", request.mask);
    if (!request.sets.count) {
        job_option(&job, "--group", "TIME");
        return job_end(job_run(&job));
    }
    event_sets_add(&job, &request.sets);
    if (request.layout.markers)
        job_option(&job, "--pin-main", "marker");
    return results_of_job(&job, &request.layout, request.output);
}

const struct command likwid_mpirun = LIKWID_COMMAND(
    "likwid-mpirun", "Starts COMMAND as MPI ranks, pinned and, with -g, counted.", options, run);
