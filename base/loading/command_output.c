#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/loading/module.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"

struct command {
    const char *const *words;
    char **environment;
    struct command_output *output;
    int (*open_input)(void);
    int input, pipe_ends[2];
    int error;
};

static int become_command(void *context)
{
    struct command *command = context;
    sys(dup3, command->pipe_ends[1], STDOUT_FILENO, 0);
    file_close(STDERR_FILENO);
    command->error = (int)sys(execve, command->words[0], command->words, command->environment);
    return 0;
}

static int read_to_end(int fd, struct command_output *output)
{
    long got;
    while ((got = sys(read, fd, output->bytes + output->used, output->size - output->used - 1)) > 0)
        output->used += (size_t)got;
    return output->used == output->size - 1 ? -EFBIG : (int)got;
}

/* A process that has called exec sends SIGCHLD, so it must be a helper's child, not the program's.
 */
static int run_command(void *context)
{
    struct command *command = context;
    if (!helper_process_parent())
        return -EAGAIN;
    /* So that the pipe's read end takes no number that the command's streams have. */
    file_close(STDIN_FILENO);
    int error = (int)sys(pipe2, command->pipe_ends, 0);
    if (error)
        return error;
    error = helper_process_run(become_command, command, false);
    file_close(command->pipe_ends[1]);
    /* The helper has no result if it became the command. */
    if (error == -EINTR)
        error = read_to_end(command->pipe_ends[0], command->output);
    file_close(command->pipe_ends[0]);
    int status = 0;
    sys(wait4, -1, &status, __WALL);
    return command->error ? command->error : error ? error : status ? -EIO : 0;
}

/* Runs `work` in a helper, with this process's environment less LD_PRELOAD. */
static int run_unloaded(helper_work *work, struct command *command)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    const size_t size = (count + 1) * sizeof(char *);
    if (!(command->environment = memory_take(size)))
        return -ENOMEM;
    for (size_t from = 0, to = 0; from < count; from++)
        if (strncmp(environ[from], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            command->environment[to++] = environ[from];
    const int error = with_helpers_table(work, command);
    memory_give(command->environment, size);
    return error;
}

int command_output_take(const char *const words[], struct command_output *output)
{
    if (!module_may_load())
        return -EPERM;
    output->bytes = memory_take(output->size);
    return output->bytes ? run_unloaded(run_command, &(struct command){words, .output = output})
                         : -ENOMEM;
}

static int become_detached(void *context)
{
    struct command *command = context;
    if (sys(dup3, command->input, STDIN_FILENO, 0) < 0)
        sys(fcntl, STDIN_FILENO, F_SETFD, 0);
    file_close(STDOUT_FILENO);
    file_close(STDERR_FILENO);
    command->error = (int)sys(execve, command->words[0], command->words, command->environment);
    return 0;
}

static int leave_orphan(void *context)
{
    struct command *command = context;
    if (!helper_process_parent())
        return -EAGAIN;
    if ((command->input = command->open_input()) < 0)
        return command->input;
    const int error = helper_process_run(become_detached, command, false);
    file_close(command->input);
    return command->error ? command->error : error == -EINTR ? 0 : error;
}

int command_start_detached(const char *const words[], int (*open_input)(void))
{
    int adopts_orphans = 0;
    sys(prctl, PR_GET_CHILD_SUBREAPER, &adopts_orphans);
    if (adopts_orphans || process_id() == 1 || !sandbox_is_absent())
        return -EPERM;
    return run_unloaded(leave_orphan, &(struct command){words, .open_input = open_input});
}

void command_output_free(struct command_output *output)
{
    memory_give(output->bytes, output->size);
    output->bytes = NULL;
}
