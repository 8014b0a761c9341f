/* `perfrt collect` */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/launchers/launcher.h"
#include "base/records/spool.h"
#include "base/settings/settings.h"
#include "tools/lib/collect.h"
#include "tools/lib/options.h"

/* A spool that does not exist is empty; one that is refused must not pass for empty. */
static void check_given_spool(void)
{
    char path[PATH_MAX];
    struct problem problem;
    struct stat status;

    if (!setting(SETTING_SPOOL) || !spool_place(path, 0) || lstat(path, &status) != 0)
        return;
    const int fd = spool_open(path, &problem);
    if (fd < 0)
        give_up("%s", problem.text);
    close(fd);
}

static void tell(const struct collected *collected)
{
    struct utsname machine;
    struct rank_place place;

    /* Thousands of ranks need not each say that they found nothing. */
    launcher_read_place(&place);
    if (!collected->moved && (place.local_rank > 0 || (place.rank > 0 && !collected->live)))
        return;
    uname(&machine);
    print("%s: collected %u record%s", machine.nodename, collected->moved,
          collected->moved == 1 ? "" : "s");
    if (collected->live)
        printf("; %u still being written", collected->live);
    putchar('\n');
}

static int run(char **directory)
{
    check_given_spool();
    const struct collected collected = collect_records(*directory);
    tell(&collected);
    return collected.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command collect_command = {
    .name = "perfrt collect",
    .usage = "[DIR]\n\n"
             "Moves the records that killed processes left in this host's spool to their result\n"
             "directories: all of yours, or those that belong under DIR. Records of running\n"
             "processes stay. For a job's other hosts, start it under the launcher, as in\n"
             "`srun --ntasks-per-node=1 perfrt collect`. Set PERFRT_SPOOL as it was in the run.\n",
    .run = run,
    .most_operands = 1,
    .if_too_many = "`perfrt collect` takes at most a result directory",
};
