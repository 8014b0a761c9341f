#include "tools/perfrt/run_setup.h"

#include <string.h>

#include "base/records/run.h"
#include "base/settings/settings.h"

struct container_options container_options;

/* By setting: the option that set it, as it was spelled. */
static const char *set_by[SETTING_COUNT];

static void set_to(const struct option_use *use, const char *value)
{
    set_variable(setting_name(use->option->number), value);
    set_by[use->option->number] = use->name;
}

static void set(const struct option_use *use)
{
    set_to(use, use->value ? use->value : "1");
}

static void set_log(const struct option_use *use)
{
    set_to(use, strchr(use->name, 'q') ? "quiet" : "debug");
}

/* Its first use replaces what the environment has. */
static void add(const struct option_use *use)
{
    const enum setting which = use->option->number;
    SCOPED_STRING list = text_join(set_by[which] ? getenv(setting_name(which)) : NULL,
                                   which == SETTING_WRAP ? ";" : ",", use->value);
    set_to(use, list);
}

#define SETS(which) " (PERFRT_" #which ")", .take = set, .number = SETTING_##which
#define ADDS_TO(which)                                                                             \
    "; may be repeated (PERFRT_" #which ")", .take = add, .number = SETTING_##which

const struct option run_options[] = {
    {"-c, --pin", "CPUS", "pin threads to these CPUs, such as 0-3,8" SETS(PIN), .once = true},
    {"-s, --skip", "MASK", "hex mask of new threads to leave unpinned" SETS(SKIP)},
    {"--pin-main", "late|marker|early",
     "when the main thread moves; late by default" SETS(PIN_MAIN)},
    {"--mem", "bind|interleave", "take memory from the CPUs' NUMA nodes" SETS(MEM)},
    {"--gpus", "near", "give each rank its share of the GPUs, and CPUs near them" SETS(GPUS)},
    {"-g, --group", "GROUPS", "count these groups; TIME only times" ADDS_TO(GROUP)},
    {"-e, --events", "EVENTS", "count these, named as in `perf stat -e`" ADDS_TO(EVENTS)},
    {"--stacks", NULL, "name the code that made each thread" SETS(STACKS)},
    {"--regions", "LIST", "any of omp,mpi,io,kokkos,nvtx; or none" ADDS_TO(REGIONS)},
    {"--wrap", "PROTOTYPE", "measure this function of a shared library" ADDS_TO(WRAP)},
    {"--profile", "on|off|RATE",
     "sample call stacks, at most this often, such as 999Hz" SETS(PROFILE)},
    {"--timeline", "TIME", "have `perfrt run` sample each thread this often" SETS(TIMELINE)},
    {"-o, --output", "DIR", "the result directory; " RUN_DEFAULT_OUT " by default" SETS(OUT)},
    {"--name", "NAME", "name the run" SETS(RUN)},
    {"--tag", "KEY=VALUE", "label the run; may be repeated (PERFRT_TAGS)", .take = tag_option_take},
    {"-q, --quiet", NULL, "print no summary and no warnings (PERFRT_LOG)", .take = set_log,
     .number = SETTING_LOG},
    {"-v, --verbose", NULL, "say what the runtime does (PERFRT_LOG)", .take = set_log,
     .number = SETTING_LOG},
    {.help = "Containers"},
    {"--allow-counters", "[=PROFILE]",
     "for Docker and Podman, use a copy of the seccomp profile that allows perf_event_open; Docker "
     "needs the PROFILE",
     .flag = &container_options.allow_counters, .text = &container_options.profile},
    {"--any-user", NULL, "let any user in the container write results",
     .flag = &container_options.any_user},
    {0},
};

const char *run_options_reworded(const struct problem *problem)
{
    const struct span first = {problem->text, strcspn(problem->text, " :")};

    for (enum setting which = 0; which < SETTING_COUNT; which++)
        if (set_by[which] && span_is(first, setting_name(which)))
            return new_string("%s%s", set_by[which], problem->text + first.length);
    return problem->text;
}
