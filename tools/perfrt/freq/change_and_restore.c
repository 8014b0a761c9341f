/* Changes cpufreq policies for the length of a command. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/machine/machine.h"
#include "base/settings/log.h"
#include "base/system/file.h"
#include "tools/lib/child.h"
#include "tools/lib/memory.h"
#include "tools/lib/program.h"
#include "tools/perfrt/freq/freq.h"

struct step {
    uint32_t cpu;
    struct freq_settings change, undo;
};

struct changes {
    struct step *steps;
    uint32_t count;
    pid_t guardian;
    int line; /* to the guardian */
};

static bool check_ownership(const struct cpuset *cpus, const struct freq_policies *policies,
                            struct problem *problem)
{
    char shared[256];

    for (uint32_t cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++) {
        if (cpuset_has(cpus, cpu) && !cpuset_has(&policies->covered, cpu))
            return problem_set(problem, "CPU %u has no cpufreq policy; leave it out with -c", cpu);
        for (uint32_t i = 0; !cpuset_has(cpus, cpu) && i < policies->count; i++) {
            if (!cpuset_has(&policies->each[i].cpus, cpu))
                continue;
            cpuset_format(&policies->each[i].cpus, shared, sizeof shared);
            return problem_set(problem,
                               "CPUs %s share one frequency, and CPU %u is not among the chosen "
                               "ones; choose all of them or none",
                               shared, cpu);
        }
    }
    return true;
}

/* A second holder would take the first one's values for those to restore. The descriptor stays
 * open until both this process and the guardian have ended. */
static bool lock_policy(uint32_t cpu, struct problem *problem)
{
    char path[SYSROOT_PATH_SIZE];

    sysroot_path(path, POLICY_DIRECTORY, cpu);
    const int fd = file_open(path, O_RDONLY | O_DIRECTORY);
    const int error = fd < 0 ? -fd : flock(fd, LOCK_EX | LOCK_NB) ? errno : 0;
    if (error == EWOULDBLOCK)
        return problem_set(problem,
                           "another `perfrt freq` holds CPU %u; wait for it, and start only one "
                           "for the ranks that share CPUs",
                           cpu);
    return !error || problem_set(problem, "cannot lock %s: %s", path, error_text(error));
}

static bool plan_steps(const struct freq_request *request, struct freq_policies *policies,
                       struct changes *changes, struct problem *problem)
{
    for (uint32_t i = 0; i < changes->count; i++) {
        struct freq_policy *policy = &policies->each[i];
        struct step *step = &changes->steps[i];
        step->cpu = policy->cpu;
        if (!lock_policy(policy->cpu, problem))
            return false;
        freq_read_settings(policy->cpu, &policy->settings); /* only now do they hold still */
        if (!freq_plan(request, policy, &step->change, &step->undo, problem))
            return false;
    }
    return true;
}

static bool restore(const struct changes *changes)
{
    struct problem problem;
    bool restored = true;

    for (uint32_t i = 0; i < changes->count; i++)
        if (!freq_write_settings(changes->steps[i].cpu, &changes->steps[i].undo, &problem)) {
            complain("CPU %u is not restored: %s", changes->steps[i].cpu, problem.text);
            restored = false;
        }
    return restored;
}

/* Restores if perfrt ends without a word. Its own session and name keep it out of the way of a
 * kill that is meant for perfrt. */
static _Noreturn void guard(const struct changes *changes, int line)
{
    sigset_t all;
    char word = 0;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "freq-guardian");
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    send(line, &word, 1, MSG_NOSIGNAL);
    if (read(line, &word, 1) != 1)
        restore(changes);
    _exit(EXIT_SUCCESS);
}

static bool start_guardian(struct changes *changes, struct problem *problem)
{
    int ends[2];
    char word;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
        changes->line = ends[0];
        changes->guardian = fork();
        if (changes->guardian == 0) {
            close(changes->line);
            guard(changes, ends[1]);
        }
        close(ends[1]);
        if (changes->guardian > 0 && read(changes->line, &word, 1) == 1)
            return true;
    }
    return problem_set(problem, "cannot start the process that would restore the frequencies: %s",
                       error_text(errno));
}

static void dismiss_guardian(const struct changes *changes)
{
    send(changes->line, "", 1, MSG_NOSIGNAL);
    waitpid(changes->guardian, NULL, 0);
}

/* On failure, only the steps that were tried remain. */
static bool apply(struct changes *changes, struct problem *problem)
{
    for (uint32_t i = 0; i < changes->count; i++)
        if (!freq_write_settings(changes->steps[i].cpu, &changes->steps[i].change, problem)) {
            changes->count = i + 1;
            return false;
        }
    return true;
}

/* Newer kernels accept any limit, apply it a moment later, and clamp it by those of others. */
static void warn_of_other_limits(const struct changes *changes)
{
    uint32_t patience_ms = 100;

    for (const struct step *step = changes->steps; step < changes->steps + changes->count;) {
        struct freq_settings now;
        freq_read_settings(step->cpu, &now);
        if ((!step->change.min || step->change.min == now.min) &&
            (!step->change.max || step->change.max == now.max)) {
            step++;
        } else if (patience_ms--) {
            usleep(1000);
        } else {
            complain("CPU %u has the limits %s and %s: the driver rounded, or another limit holds",
                     step->cpu, freq_text(now.min).text, freq_text(now.max).text);
            return;
        }
    }
}

/* Returns a wait status. */
static int run_changed(struct changes *changes, char *const command[])
{
    struct problem problem;
    int status = W_EXITCODE(EXIT_RUN_FAILED, 0);

    if (apply(changes, &problem)) {
        warn_of_other_limits(changes);
        status = child_run(command).wait_status;
    } else {
        complain("%s", problem.text);
    }
    if (!restore(changes) && status == 0)
        status = W_EXITCODE(EXIT_RUN_FAILED, 0);
    dismiss_guardian(changes);
    return status;
}

int freq_run_changed(const struct freq_request *request, const struct cpuset *cpus,
                     struct freq_policies *policies, char *const command[])
{
    struct step *steps = new_array(policies->count, sizeof *steps);
    struct changes changes = {.steps = steps, .count = policies->count};
    struct problem problem;
    int status = W_EXITCODE(EXIT_RUN_FAILED, 0);

    if (check_ownership(cpus, policies, &problem) &&
        plan_steps(request, policies, &changes, &problem) && start_guardian(&changes, &problem))
        status = run_changed(&changes, command);
    else
        complain("%s", problem.text);
    release(steps);
    return child_end_alike(status);
}
