/* children WAY [1]: a worker starts a child in that way. With 1 the child loses the preload, and so
 * cannot mend what it inherits. */
#include "seen.h"

#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>

static char *self;
static const char command[] = "exec \"$CHILD\" tell";

static void tell(void)
{
    print_seen("child");
}

static void await(pid_t child)
{
    int status = -1;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK_EQUAL(status, 0);
}

static void by_fork(void)
{
    in_forked_child(tell);
}

static void by_raw_fork(void)
{
    const pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        tell();
        _exit(0);
    }
    CHECK_EQUAL(waitpid(child, NULL, 0), child);
}

static void by_vfork(void)
{
    const pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        execl(self, self, "tell", NULL);
        _exit(127);
    }
    await(child);
}

static void by_posix_spawn(void)
{
    pid_t child;
    CHECK_EQUAL(posix_spawn(&child, self, NULL, NULL, (char *[]){self, "tell", NULL}, environ), 0);
    await(child);
}

static void by_posix_spawnp(void)
{
    pid_t child;
    CHECK_EQUAL(posix_spawnp(&child, self, NULL, NULL, (char *[]){self, "tell", NULL}, environ), 0);
    await(child);
}

static void by_system(void)
{
    CHECK_EQUAL(system(command), 0);
}

static void by_popen(void)
{
    FILE *pipe = popen(command, "w");
    CHECK(pipe);
    CHECK_EQUAL(pclose(pipe), 0);
}

static void by_exec(void)
{
    CHECK_EQUAL(execl(self, self, "tell", NULL), 0);
}

static const struct scenario ways[] = {
    {"fork", by_fork},
    {"raw-fork", by_raw_fork},
    {"vfork", by_vfork},
    {"posix_spawn", by_posix_spawn},
    {"posix_spawnp", by_posix_spawnp},
    {"system", by_system},
    {"popen", by_popen},
    {"exec", by_exec},
};

static void *start_child(void *arguments)
{
    CHECK_EQUAL(run_scenario(ways, COUNT_OF(ways), 2, arguments), 0);
    print_seen("worker");
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    if (strcmp(argv[1], "tell") == 0) {
        tell();
        return 0;
    }
    self = argv[0];
    setenv("CHILD", self, 1);
    if (argc > 2)
        unsetenv("LD_PRELOAD");
    join_thread(start_thread(start_child, argv));
    return 0;
}
