#include "tools/observer/node_watch.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "backends/node_claim.h"
#include "backends/node_tally.h"
#include "backends/recorded_event.h"
#include "base/file.h"
#include "base/launcher.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/record_writer.h"
#include "base/run.h"
#include "base/settings.h"
#include "base/sys.h"
#include "tools/lib/file_limit.h"
#include "tools/lib/strings.h"

enum { POLL_NS = 250000000 };

static struct {
    const char *records;
    char claim[PATH_MAX], bulletins[PATH_MAX];
    bool made_out;
    struct node_ledger ledger;
    struct node_tally *tally; /* null unless it has started */
    pthread_t poller;
    bool polls;
    uint32_t stopped;
} watch;

bool node_watch_may_poll(const struct event_list *list)
{
    for (const struct event *event = list->events; event < list->events + list->count; event++)
        if (event->source == SOURCE_NODE && event->unit && !strcmp(event->unit, "J"))
            return true;
    return false;
}

static void *poll_until_stopped(void *unused)
{
    while (!__atomic_load_n(&watch.stopped, __ATOMIC_RELAXED)) {
        sys(futex, &watch.stopped, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){.tv_nsec = POLL_NS});
        node_read(watch.ledger.reader);
        node_publish(watch.ledger.reader, watch.bulletins);
    }
    return unused;
}

/* The thread takes no signal: all are for the command. */
static void start_polling(void)
{
    sigset_t all, before;
    node_publish(watch.ledger.reader, watch.bulletins);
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
    return place.local_rank <= 0 && node_claim_path(watch.claim, records, NODE_CLAIM_RUN) &&
           node_claim_path(watch.bulletins, records, NODE_BULLETINS) &&
           directory_make(records, UINT32_MAX) == 0 && node_claim(watch.claim) != -EEXIST;
}

/* A record that stands for no process. Returns its one block of values, or null. */
static struct record_node *begin_record(const struct event_list *list)
{
    struct record_header *const header = record_start();
    if (!header)
        return NULL;
    header->state = RECORD_EXITED;
    header->node_flags = RECORD_HAS_NODE_EVENTS | RECORD_NODE_ONLY;
    char machine[NODE_MACHINE_SIZE];
    node_machine(machine);
    record_add_text(RECORD_TEXT_MACHINE, span_of(machine));
    record_add_text(RECORD_TEXT_RUN_ID, span_of(path_file_name(watch.records)));
    if (setting(SETTING_RUN))
        record_add_text(RECORD_TEXT_RUN_NAME, span_of(setting(SETTING_RUN)));
    for (const struct event *event = list->events; event < list->events + list->count; event++)
        if (event->source == SOURCE_NODE)
            record_add_event(event, RECORD_NO_COLUMN, RECORD_NO_COLUMN);
    record_ref unused;
    return record_reserve(RECORD_NODE, node_block_size(&watch.ledger), &unused);
}

static int write_record(void)
{
    const char *name =
        text_format("%s/node-%d-%08x" RECORD_SUFFIX, watch.records, getpid(), run_random());
    const int fd = file_create_whole(AT_FDCWD, name, text_format("%s" FILE_PARTIAL_SUFFIX, name),
                                     record_write, NULL);
    if (fd >= 0)
        file_close(fd);
    return fd < 0 ? fd : 0;
}

bool node_watch_start(const struct event_list *list, const char *records)
{
    if (!node_is_wanted(list) || !claim_machine(records))
        return false;
    LOCKED;
    watch.records = records;
    struct record_node *block = NULL;
    struct file_limit limit;
    file_limit_raise(&limit);
    const bool opened =
        node_ledger_open(&watch.ledger, list, NODE_OWN_PROCESS, record_shared_string);
    file_limit_lower(&limit);
    if (!opened || !(block = begin_record(list)) ||
        !(watch.tally = calloc(1, node_tally_size(&watch.ledger)))) {
        node_unclaim(watch.claim);
        return false;
    }
    node_tally_start(&watch.ledger, watch.tally, block);
    node_tally_begin(&watch.ledger, watch.tally);
    if (node_needs_polling(watch.ledger.reader))
        start_polling();
    return true;
}

void node_watch_stop(void)
{
    if (watch.polls) {
        __atomic_store_n(&watch.stopped, 1, __ATOMIC_RELAXED);
        sys(futex, &watch.stopped, FUTEX_WAKE_PRIVATE, 1);
        pthread_join(watch.poller, NULL);
    }
    LOCKED;
    if (watch.tally)
        node_tally_end(&watch.ledger, watch.tally);
}

void node_watch_finish(bool keep)
{
    if (!watch.tally)
        return;
    const int error = keep ? write_record() : 0;
    if (error)
        log_warn("cannot write the socket-wide values to %s: %s; make room there", watch.records,
                 error_text(error));
    unlink(watch.bulletins);
    node_unclaim(watch.claim);
    /* A process that was killed has left its claim. */
    if (node_claim_path(watch.claim, watch.records, NODE_CLAIM_REGIONS) &&
        node_claim(watch.claim) == 0)
        node_unclaim(watch.claim);
    if (!keep && rmdir(watch.records) == 0 && watch.made_out)
        rmdir(setting(SETTING_OUT));
    node_close(watch.ledger.reader);
}
