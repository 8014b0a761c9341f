#include "tools/observer/node_watch.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "backends/node_claim.h"
#include "backends/node_tally.h"
#include "base/file.h"
#include "base/launcher.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/sys.h"
#include "tools/lib/file_limit.h"
#include "tools/observer/node_record.h"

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

bool node_watch_start(const struct event_list *list, const char *records)
{
    if (!node_is_wanted(list) || !claim_machine(records))
        return false;
    watch.records = records;
    struct record_node *block = NULL;
    struct file_limit limit;
    file_limit_raise(&limit);
    const bool opened = node_ledger_open(&watch.ledger, list, NODE_OWN_PROCESS, node_record_text);
    file_limit_lower(&limit);
    if (!opened || !(block = node_record_begin(list, node_block_size(&watch.ledger))) ||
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
    if (watch.tally)
        node_tally_end(&watch.ledger, watch.tally);
}

void node_watch_finish(bool keep)
{
    if (!watch.tally)
        return;
    const int error = keep ? node_record_write(watch.records) : 0;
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
