/* Launchers' lists and parameter files; and each line as one of their variables. */
#include <unistd.h>

#include "base/launchers/launcher.h"
#include "base/system/memory.h"
#include "tests/fuzz/support/target.h"
#include "tools/perfrt/launchers/launch.h"

static void require_within(struct span part, struct span whole)
{
    REQUIRE(!part.length ||
            (part.at >= whole.at && part.at + part.length <= whole.at + whole.length));
}

static void read_as_variables(struct span rest)
{
    char *entries[16] = {0}, job[64];
    struct rank_place place;
    struct span line;
    char **before = environ;

    for (size_t i = 0; i + 1 < COUNT_OF(entries) && span_next(&rest, '\n', &line); i++)
        entries[i] = (char *)memory_keep_text(line);
    environ = entries;
    launcher_read_place(&place);
    launcher_count_local_ranks(&place);
    REQUIRE(place.local_ranks == -1 || place.local_ranks > place.local_rank);
    launcher_job_id(job, sizeof job);
    launcher_started_this_for_itself();
    environ = before;
}

static void run(struct span input)
{
    require_within(launch_text_parameter(input, "mca_base_env_list"), input);
    require_within(launch_text_variable(input, "LD_PRELOAD"), input);
    require_within(launch_text_assigned(input, ',', "LD_PRELOAD"), input);
    read_as_variables(input);
}

const struct fuzz_target fuzz_target = {
    .seeds = SEEDS("# note\nmca_base_env_list = \"A=1;B\"\n", "-x LD_PRELOAD = a --mca a 'b c'\n",
                   "ALL,'A=1,2',LD_PRELOAD=a", "PERFRT_LAUNCHER=1:2f:0\nPMI_RANK=1",
                   "FLUX_TASK_RANK=5\nFLUX_JOB_SIZE=7\nFLUX_TASK_LOCAL_ID=1\nFLUX_JOB_NNODES=2",
                   "OMPI_COMM_WORLD_RANK=0\nOMPI_PARENT_PORT=p\nPMIX_NAMESPACE=prterun-n-5@3"),
    .run = run,
};
