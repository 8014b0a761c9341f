/* Which run a process joins. Joining again stands for a descendant, which has the same variables.
 */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/records/run.h"
#include "base/settings/settings.h"

static void start_in_root(void)
{
    clearenv();
    cr_assert_eq(chdir("/"), 0);
}

TestSuite(base_run, .init = start_in_root);

static struct run join(void)
{
    struct run run;
    settings_load();
    run_join(&run, true);
    return run;
}

static void enter_step(const char *step)
{
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_PROCID", "0", 1);
    setenv("SLURM_STEP_ID", step, 1);
}

Test(base_run, a_step_leaves_its_scripts_run_but_not_its_directory)
{
    cr_expect(join().first);
    cr_assert_eq(chdir("/proc"), 0);
    enter_step("0");
    const struct run rank = join();
    cr_expect_str_eq(rank.id, "slurm-7-0");
    cr_expect_str_eq(rank.out, "/perfrt.out");
    cr_expect(rank.first);

    const struct run child = join();
    cr_expect_str_eq(child.id, "slurm-7-0");
    cr_expect_not(child.first);
    enter_step("1");
    cr_expect_str_eq(join().id, "slurm-7-1");
}

Test(base_run, a_name_and_an_id_outrank_the_launcher)
{
    enter_step("0");
    setenv("PERFRT_RUN", "trial", 1);
    cr_expect_str_eq(join().id, "trial");
    setenv("PERFRT_RUN_ID", "trial-1", 1);
    cr_expect_str_eq(join().id, "trial-1");
}
