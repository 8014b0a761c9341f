/* What launchers' variables say. Criterion gives each test a process of its own. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/launchers/launcher.h"
#include "base/text/text.h"

#define SLURM_STEP                                                                                 \
    "SLURM_JOB_ID=7 SLURM_STEP_ID=2 SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=9 SLURM_LOCALID=1 "        \
    "SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE=2(x3),3 "
#define OPEN_MPI                                                                                   \
    "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=1 "                  \
    "OMPI_COMM_WORLD_LOCAL_SIZE=2 PMIX_RANK=3 PMIX_NAMESPACE=42 "
#define FLUX "FLUX_TASK_RANK=5 FLUX_JOB_SIZE=7 FLUX_TASK_LOCAL_ID=1 FLUX_JOB_ID=f "
#define HYDRA "PMI_RANK=2 PMI_SIZE=6 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=3 "

static void use_environment(const char *variables)
{
    static char copy[1024];
    clearenv();
    strcpy(copy, variables);
    for (char *entry = strtok(copy, " "); entry; entry = strtok(NULL, " "))
        putenv(entry);
}

Test(base_launcher, variables_give_place_and_job)
{
    static const char *const cases[][2] = {
        {"", "-1/-1 -1/-1"},
        {OPEN_MPI, "3/4 1/2 openmpi-42"},
        {OPEN_MPI "OMPI_MCA_orte_precondition_transports=a-b", "3/4 1/2 openmpi-42-a-b"},
        {HYDRA, "2/6 0/3"},
        {HYDRA "I_MPI_HYDRA_UUID=9d", "2/6 0/3 hydra-9d"},
        {"PMI_ID=1 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2", "1/-1 1/2"},
        {SLURM_STEP, "5/9 1/2 slurm-7-2"},
        {SLURM_STEP "SLURM_NODEID=3 SLURM_RESTART_COUNT=1", "5/9 1/3 slurm-7-2-1"},
        {SLURM_STEP "SLURM_NODEID=4", "5/9 1/-1 slurm-7-2"},
        {SLURM_STEP "SLURM_STEP_TASKS_PER_NODE=2(x", "5/9 1/-1 slurm-7-2"},
        {SLURM_STEP "PMI_RANK=5 PMI_SIZE=9 PMIX_RANK=5", "5/9 1/2 slurm-7-2"},
        {SLURM_STEP OPEN_MPI, "3/4 1/2 openmpi-42"},
        {SLURM_STEP HYDRA "PMIX_RANK=5", "2/6 0/3"},
        {"SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NTASKS=8", "-1/-1 -1/-1"},
        {SLURM_STEP "SLURM_STEP_ID=4294967290", "-1/-1 -1/-1"},
        {SLURM_STEP "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 SLURM_PTY_PORT=1", "-1/-1 -1/-1"},
        {"PMIX_RANK=1 PMIX_NAMESPACE=n", "1/-1 -1/-1 pmix-n"},
        {"PALS_RANKID=4 PALS_LOCAL_RANKID=0 PALS_LOCAL_SIZE=4 PALS_APID=a", "4/-1 0/4 pals-a"},
        {"FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2 FLUX_TASK_LOCAL_ID=1 FLUX_JOB_ID=f", "1/2 1/-1 flux-f"},
        {FLUX "FLUX_JOB_NNODES=1", "5/7 1/7 flux-f"},
        {FLUX "FLUX_JOB_NNODES=2", "5/7 1/3 flux-f"},
        {FLUX "FLUX_JOB_NNODES=2 FLUX_TASK_RANK=1", "1/7 1/4 flux-f"},
        {FLUX "FLUX_JOB_NNODES=2 FLUX_TASK_RANK=6", "6/7 1/-1 flux-f"},
        {FLUX "FLUX_JOB_NNODES=7 FLUX_TASK_LOCAL_ID=0", "5/7 0/1 flux-f"},
        {"JSM_NAMESPACE_RANK=3 JSM_NAMESPACE_SIZE=8 JSM_NAMESPACE_LOCAL_RANK=1 "
         "JSM_NAMESPACE_LOCAL_SIZE=2 LSB_JOBID=9 PMIX_RANK=3 PMIX_NAMESPACE=2",
         "3/8 1/2 jsm-9-2"},
        {OPEN_MPI "OMPI_PARENT_PORT=p PMIX_NAMESPACE=131075", "3/4 1/2 openmpi-131073"},
        {OPEN_MPI "OMPI_PARENT_PORT=p PMIX_NAMESPACE=prterun-n-5@3",
         "3/4 1/2 openmpi-prterun-n-5@1"},
        {"MV2_COMM_WORLD_RANK=1 MV2_COMM_WORLD_SIZE=2 MPIRUN_ID=8", "1/2 -1/-1 mvapich-8"},
        {OPEN_MPI "OMPI_COMM_WORLD_LOCAL_SIZE=0 OMPI_COMM_WORLD_SIZE=x", "3/-1 1/-1 openmpi-42"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rank_place place;
        char seen[200] = "", job[100];
        use_environment(cases[i][0]);
        launcher_read_place(&place);
        launcher_count_local_ranks(&place);
        text_append(seen, sizeof seen, "%d/%d %d/%d", place.rank, place.ranks, place.local_rank,
                    place.local_ranks);
        if (launcher_job_id(job, sizeof job))
            text_append(seen, sizeof seen, " %s", job);
        cr_expect_str_eq(seen, cases[i][1], "%s gave %s", cases[i][0], seen);
    }
}

Test(base_launcher, slurms_masks_are_the_jobs_cpus)
{
    struct cpuset all, one = {0}, job;
    cr_assert_eq(affinity_reachable(&all), 0);
    if (!cpuset_has(&all, 0) || !cpuset_has(&all, 1))
        cr_skip_test("needs CPUs 0 and 1");
    cpuset_add(&one, 0);
    cr_assert_eq(affinity_set(0, &one), 0);

    use_environment(SLURM_STEP);
    launcher_job_cpus(&job);
    cr_expect(cpuset_equal(&job, &all));
    use_environment(SLURM_STEP "SLURM_CPU_BIND_TYPE=mask_cpu: SLURM_CPU_BIND_LIST=0x02,0x02");
    launcher_job_cpus(&job);
    cr_expect(cpuset_count(&job) == 1 && cpuset_has(&job, 1));
    use_environment("");
    launcher_job_cpus(&job);
    cr_expect(cpuset_equal(&job, &one));
}

Test(base_launcher, only_whole_names_are_launchers)
{
    cr_expect_eq(launcher_kind_of_program("/usr/bin/orted"), LAUNCHER_OPEN_MPI);
    cr_expect_eq(launcher_kind_of_program("mpirun-benchmark"), LAUNCHER_NONE);
    cr_expect_eq(launcher_kind_of_program("/srun/app"), LAUNCHER_NONE);
    cr_expect_not(launcher_is_this_process());
}
