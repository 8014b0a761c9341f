#include "tools/perfrt/keeper.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/launchers/launcher.h"
#include "base/records/observer.h"
#include "base/records/run.h"
#include "base/records/spool.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/clock.h"
#include "tools/lib/installation.h"
#include "tools/lib/process_room.h"
#include "tools/lib/program.h"
#include "tools/lib/record_reader.h"
#include "tools/lib/strings.h"

enum {
    PAUSE_MS = 20,
    MOST_PAUSES_FOR_ANSWER = 100, /* then the observer is taken for stuck */
    MOST_PAUSES_AT_WORK = 1500,
    MOST_PAUSES_FOR_OTHER_HOSTS = 100,
};

#define WITHOUT_OBSERVER                                                                           \
    "timelines, short commands and the totals of killed processes may be missing"

static void note(struct keeper *keeper, char *text)
{
    draft_add_text(&keeper->account, RECORD_TEXT_WARNING, span_of(text));
    release(text);
}

static void note_no_observer(struct keeper *keeper, const char *cause)
{
    note(keeper, new_string("the observer could not start (%s), so " WITHOUT_OBSERVER, cause));
}

void keeper_choose_address(struct keeper *keeper, const char *records, bool for_container)
{
    *keeper = (struct keeper){
        .records = records,
        .is_nested = setting(SETTING_OBSERVER) &&
                     span_is(span_of(setting(SETTING_RUN_ID)), path_file_name(records)),
        .is_observed = setting(SETTING_OBSERVER),
        .listener = -1,
        .connection = -1,
        .lacks_room = process_room() < ROOM_FOR_COMPANIONS};
    if (keeper->lacks_room) { /* or a rank would start one */
        unsetenv(setting_name(SETTING_OBSERVER));
        return;
    }
    set_variable(setting_name(SETTING_OBSERVER),
                 for_container ? new_string("%s/.observer-%08x", records, run_random())
                               : OBSERVER_ON_HOST);
}

/* An observer that is just ending lets go of the address between the two calls. */
static int find_observer(struct keeper *keeper)
{
    const struct observer_address address = {.records = keeper->records};
    int result = -ECONNREFUSED;
    for (uint32_t tries = 0; tries < 50 && (result == -ECONNREFUSED || result == -EAGAIN);
         tries++) {
        if (tries)
            usleep(1000);
        keeper->listener = observer_listen(address);
        if (keeper->listener < 0 && keeper->listener != -EADDRINUSE)
            return keeper->listener;
        result = observer_connect(address);
    }
    return result;
}

static int listen_for_container(struct keeper *keeper)
{
    const int fd = observer_listen((struct observer_address){keeper->records, keeper->inner_path});
    /* Whoever may write records there may tell of them. */
    struct stat folder;
    if (fd >= 0 && stat(keeper->records, &folder) == 0)
        chmod(keeper->inner_path, folder.st_mode & ACCESSPERMS);
    if (fd < 0)
        note(keeper,
             new_string("the container cannot reach the observer (%s), so " WITHOUT_OBSERVER,
                        error_text(fd)));
    return fd;
}

static void describe_command(struct draft *account, char *const words[])
{
    struct builder command;
    struct rank_place place;
    FILE *out = builder_start(&command);
    for (char *const *word = words; *word; word++)
        fwrite(*word, strlen(*word) + 1, 1, out);
    const size_t size = (size_t)ftell(out);
    SCOPED_STRING text = builder_finish(&command);
    draft_add_text(account, RECORD_TEXT_COMMAND, (struct span){text, size});

    launcher_read_place(&place);
    struct record_header *header = draft_header(account);
    header->rank = place.rank;
    header->ranks = place.ranks;
    header->local_rank = place.local_rank;
    header->local_ranks = place.local_ranks;
}

static void start_observer(struct keeper *keeper)
{
    char path[PATH_MAX];
    struct problem problem;
    struct strings environment = {0};
    posix_spawn_file_actions_t actions;

    if (!installation_find(path, OBSERVER_PROGRAM, &problem)) {
        note_no_observer(keeper, problem.text);
        return;
    }
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            strings_add(&environment, *entry);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, keeper->listener, STDIN_FILENO);
    const int error = posix_spawn(
        &keeper->observer, path, &actions, NULL,
        (char *[]){(char *)path_file_name(path), (char *)keeper->records, NULL}, environment.items);
    posix_spawn_file_actions_destroy(&actions);
    release(environment.items);
    if (error) {
        keeper->observer = 0;
        note_no_observer(keeper, error == EAGAIN ? "too many processes" : error_text(error));
    }
}

static void see_to_observer(struct keeper *keeper)
{
    if (keeper->listener < 0)
        return;
    start_observer(keeper);
    close(keeper->listener);
    keeper->listener = -1;
    if (!keeper->observer && keeper->connection >= 0) {
        close(keeper->connection);
        keeper->connection = -1;
    }
}

void keeper_begin(struct keeper *keeper, char *const words[], bool reads_sockets)
{
    const char *address = getenv(setting_name(SETTING_OBSERVER));
    keeper->inner_path = address && address[0] == '/' ? address : NULL;
    draft_start(&keeper->account, RECORD_OF_COMMAND | RECORD_IS_OBSERVED, keeper->records);
    describe_command(&keeper->account, words);
    keeper->connection = keeper->lacks_room ? -1 : find_observer(keeper);
    if (keeper->lacks_room) {
        note(keeper,
             new_string(
                 "`ulimit -u` leaves room for only %u processes, which the program "
                 "gets. No observer ran, so there is no default profile, and " WITHOUT_OBSERVER,
                 process_room()));
    } else if (keeper->connection < 0) {
        note_no_observer(keeper, error_text(keeper->connection));
    } else {
        const int inner = keeper->inner_path ? listen_for_container(keeper) : -1;
        observer_send(keeper->connection,
                      &(struct observer_message){.type = KEEPER_HAS_COME, .pid = getpid()}, NULL, 0,
                      &inner, inner >= 0);
        if (inner >= 0)
            close(inner);
    }
    if (reads_sockets && keeper->connection >= 0) {
        see_to_observer(keeper);
        observer_ask_for_sockets((struct observer_address){.records = keeper->records}, getpid());
    }
    draft_header(&keeper->account)->start_unix_ns = clock_ns(CLOCK_REALTIME);
    draft_header(&keeper->account)->start_ticks = clock_ns(CLOCK_MONOTONIC);
}

void keeper_note_command(pid_t command, void *context)
{
    struct keeper *keeper = context;
    if (keeper->connection >= 0)
        observer_send(keeper->connection,
                      &(struct observer_message){.type = COMMAND_HAS_BEGUN, .command.pid = command},
                      NULL, 0, NULL, 0);
    /* The command need not wait for it: messages stay in the socket until then. */
    see_to_observer(keeper);
}

static int await_results(const struct keeper *keeper)
{
    uint32_t pauses = MOST_PAUSES_FOR_ANSWER;
    for (;;) {
        const int answer = observer_await(keeper->connection, PAUSE_MS);
        if (answer == OBSERVER_IS_AT_WORK)
            pauses = MOST_PAUSES_AT_WORK;
        else if (answer != -ETIMEDOUT || !pauses--)
            return answer;
        siginfo_t stop = {0};
        if (answer == -ETIMEDOUT && keeper->observer &&
            waitid(P_PID, (id_t)keeper->observer, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid)
            kill(keeper->observer, SIGCONT);
    }
}

/* Returns the observer's last answer. */
static int take_leave(struct keeper *keeper, const struct child_result *result, bool is_launcher)
{
    struct observer_message message = {
        .type = COMMAND_HAS_ENDED,
        .command = {.was_started = result->started,
                    .wait_status = result->wait_status,
                    .end_ns = result->end_ns,
                    .is_launcher = is_launcher},
    };
    const int answer =
        observer_send(keeper->connection, &message, NULL, 0, NULL, 0) ? 0 : await_results(keeper);
    close(keeper->connection);
    if (answer == 0)
        note(keeper, new_string("the observer was killed or has crashed, so " WITHOUT_OBSERVER));
    if (answer < 0)
        note(keeper, new_string("the observer did not answer, so " WITHOUT_OBSERVER));
    if (answer > 0 && !(answer & OBSERVER_ENDS))
        keeper->observer = 0; /* it stays for other ranks */
    return answer;
}

static bool observer_is_unfinished(const char *records, const char *name)
{
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, ACCOUNT_SUFFIX) != 0)
        return false;
    SCOPED_STRING path = new_string("%s/%s", records, name);
    struct snapshot account = {0};
    const bool is_read = snapshot_read(&account, path, 0, &(struct problem){0}) == SNAPSHOT_OK;
    release(account.bytes);
    /* Another host's lock may not show here. */
    return is_read && account.header.state == RECORD_RUNNING &&
           (account.live || spool_is_needed(records));
}

/* A rank that ends by itself waits for its host's observer; one that is killed cannot. */
static void await_other_hosts(const char *records)
{
    DIR *listing = opendir(records);
    uint32_t pauses = MOST_PAUSES_FOR_OTHER_HOSTS;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        for (; pauses && observer_is_unfinished(records, entry->d_name); pauses--)
            usleep(PAUSE_MS * 1000);
    if (listing)
        closedir(listing);
}

static void add_resources(struct draft *account, const struct child_result *result)
{
    draft_add_tally(account, "account.peak_bytes", NULL, (uint64_t)result->usage.ru_maxrss << 10,
                    RECORD_TALLY_PEAK);
    if (!result->has_bytes)
        return;
    draft_add_tally(account, "account.read_bytes", NULL, result->read_bytes, 0);
    draft_add_tally(account, "account.written_bytes", NULL, result->written_bytes, 0);
}

static void write_account(struct keeper *keeper, const struct child_result *result, int answer)
{
    const bool is_in_other_account =
        answer > 0 ? answer & OBSERVER_HAS_OTHER_ACCOUNT : keeper->is_nested;
    if (!is_in_other_account)
        add_resources(&keeper->account, result);
    struct record_header *header = draft_header(&keeper->account);
    header->flags |= RECORD_HAS_STATUS | (is_in_other_account ? 0 : RECORD_HAS_ACCOUNT);
    header->wait_status = result->wait_status;
    header->user_ns = timeval_ns(result->usage.ru_utime);
    header->kernel_ns = timeval_ns(result->usage.ru_stime);
    SCOPED_STRING path = draft_path(keeper->records, ACCOUNT_SUFFIX);
    const int fd = draft_write(&keeper->account, path, true);
    keeper->write_error = fd < 0 ? fd : 0;
    if (fd >= 0)
        close(fd);
    else
        log_warn("cannot write the run's times and exit status to %s: %s; %s", keeper->records,
                 error_text(fd), fd == -EFBIG ? "raise `ulimit -f`" : "make room there");
}

void keeper_end(struct keeper *keeper, const struct child_result *result, bool is_launcher)
{
    draft_end(&keeper->account);
    draft_header(&keeper->account)->end_ticks = result->end_ns;
    /* The kernel then keeps the observer's time out of what `time perfrt run` shows. To a run
     * around this one it is a process like any other, which its account must not lack. */
    signal(SIGCHLD, keeper->is_observed ? SIG_DFL : SIG_IGN);
    const int answer = keeper->connection < 0 ? 0 : take_leave(keeper, result, is_launcher);
    keeper->runtime_was_loaded = answer > 0 && answer & OBSERVER_WAS_GREETED;
    if (keeper->observer) /* it has written all that it will */
        kill(keeper->observer, SIGKILL);
    if (keeper->inner_path)
        unlink(keeper->inner_path);
    if (result->started && is_launcher && result->wait_status)
        await_other_hosts(keeper->records);
    /* Also if it never started, or an earlier run would pass for the latest. */
    write_account(keeper, result, answer);
    if (keeper->observer)
        waitpid(keeper->observer, NULL, 0);
    signal(SIGCHLD, SIG_DFL);
}
