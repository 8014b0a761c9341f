#include "tools/perfrt/observer.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "backends/events/events.h"
#include "backends/sockets/totals.h"
#include "base/launchers/launcher.h"
#include "base/records/run.h"
#include "base/records/writer.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/file.h"
#include "base/system/lock.h"
#include "base/system/sys.h"
#include "tools/lib/file_limit.h"
#include "tools/lib/strings.h"

enum { POLL_NS = 250000000 };

static struct {
    const char *records;
    char claim[PATH_MAX], poll_file[PATH_MAX];
    bool made_out;
    struct socket_account account;
    struct socket_totals *totals; /* null unless it has started */
    pthread_t poller;
    bool polls;
    uint32_t stopped;
} watch;

bool socket_watch_may_poll(const struct event_list *list)
{
    for (const struct event *event = list->events; event < list->events + list->count; event++)
        if (event->source == SOURCE_SOCKET && event->unit && !strcmp(event->unit, "J"))
            return true;
    return false;
}

static void *poll_until_stopped(void *unused)
{
    while (!__atomic_load_n(&watch.stopped, __ATOMIC_RELAXED)) {
        sys(futex, &watch.stopped, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){.tv_nsec = POLL_NS});
        socket_reader_read(watch.account.reader);
        socket_reader_publish(watch.account.reader, watch.poll_file);
    }
    return unused;
}

/* The thread takes no signal: all are for the command. */
static void start_polling(void)
{
    sigset_t all, before;
    socket_reader_publish(watch.account.reader, watch.poll_file);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(&watch.poller, NULL, poll_until_stopped, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    watch.polls = !error;
    if (error)
        log_warn("cannot start a thread to poll the energy counters: %s; raise ulimit -u",
                 error_text(error));
}

static bool claim_machine(const char *records)
{
    struct rank_place place;
    launcher_read_place(&place);
    watch.made_out = access(setting(SETTING_OUT), F_OK) != 0;
    return place.local_rank <= 0 && socket_claim_path(watch.claim, records, SOCKET_CLAIM_RUN) &&
           socket_claim_path(watch.poll_file, records, SOCKET_POLL_FILE) &&
           directory_make(records, UINT32_MAX) == 0 && socket_claim(watch.claim) != -EEXIST;
}

/* A record that stands for no process. Returns its one block of values, or null. */
static struct record_sockets *begin_record(const struct event_list *list)
{
    struct record_header *const header = record_start();
    if (!header)
        return NULL;
    header->state = RECORD_EXITED;
    header->flags = RECORD_HAS_SOCKET_EVENTS | RECORD_NO_PROCESS;
    char machine[MACHINE_ID_SIZE];
    machine_id(machine);
    record_add_text(RECORD_TEXT_MACHINE, span_of(machine));
    record_add_text(RECORD_TEXT_RUN_ID, span_of(path_file_name(watch.records)));
    if (setting(SETTING_RUN))
        record_add_text(RECORD_TEXT_RUN_NAME, span_of(setting(SETTING_RUN)));
    for (const struct event *event = list->events; event < list->events + list->count; event++)
        if (event->source == SOURCE_SOCKET)
            record_add_event(event, RECORD_NO_COLUMN, RECORD_NO_COLUMN);
    record_ref unused;
    return record_reserve(RECORD_SOCKETS, socket_block_size(&watch.account), &unused);
}

static int write_record(void)
{
    const char *name =
        new_string("%s/node-%d-%08x" RECORD_SUFFIX, watch.records, getpid(), run_random());
    const int fd = file_create_whole(AT_FDCWD, name, new_string("%s" FILE_PARTIAL_SUFFIX, name),
                                     record_write, NULL);
    if (fd >= 0)
        file_close(fd);
    return fd < 0 ? fd : 0;
}

bool socket_watch_start(const struct event_list *list, const char *records)
{
    if (!sockets_are_wanted(list) || !claim_machine(records))
        return false;
    LOCKED;
    watch.records = records;
    struct record_sockets *block = NULL;
    struct file_limit limit;
    file_limit_raise(&limit);
    const bool opened =
        socket_account_open(&watch.account, list, READER_IN_OWN_PROCESS, record_shared_string);
    file_limit_lower(&limit);
    if (!opened || !(block = begin_record(list)) ||
        !(watch.totals = calloc(1, socket_totals_size(&watch.account)))) {
        socket_unclaim(watch.claim);
        return false;
    }
    socket_totals_start(&watch.account, watch.totals, block);
    socket_totals_begin(&watch.account, watch.totals);
    if (socket_reader_needs_polling(watch.account.reader))
        start_polling();
    return true;
}

void socket_watch_stop(void)
{
    if (watch.polls) {
        __atomic_store_n(&watch.stopped, 1, __ATOMIC_RELAXED);
        sys(futex, &watch.stopped, FUTEX_WAKE_PRIVATE, 1);
        pthread_join(watch.poller, NULL);
    }
    LOCKED;
    if (watch.totals)
        socket_totals_end(&watch.account, watch.totals);
}

void socket_watch_finish(bool keep)
{
    if (!watch.totals)
        return;
    const int error = keep ? write_record() : 0;
    if (error)
        log_warn("cannot write the socket-wide values to %s: %s; make room there", watch.records,
                 error_text(error));
    unlink(watch.poll_file);
    socket_unclaim(watch.claim);
    /* A process that was killed has left its claim. */
    if (socket_claim_path(watch.claim, watch.records, SOCKET_CLAIM_REGIONS) &&
        socket_claim(watch.claim) == 0)
        socket_unclaim(watch.claim);
    if (!keep && rmdir(watch.records) == 0 && watch.made_out)
        rmdir(setting(SETTING_OUT));
    socket_reader_close(watch.account.reader);
}
