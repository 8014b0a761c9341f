#include <fcntl.h>
#include <sys/socket.h>

#include "backends/sockets/totals.h"
#include "base/records/run.h"
#include "base/records/writer.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/file.h"
#include "base/system/lock.h"
#include "groups/selection.h"
#include "tools/lib/file_limit.h"
#include "tools/lib/memory.h"
#include "tools/observer/timeline.h"

enum { POLL_NS = 250 * NS_PER_MS };

static void poll_counters(void);

static struct {
    struct event_list list;
    bool was_opened, made_out;
    char claim[PATH_MAX], poll_file[PATH_MAX];
    struct socket_account account;
    struct timer timer;
    int32_t *askers; /* keepers and ranks */
    uint32_t asker_count;
    /* Each span has a record. These are null between spans, and if another process reads. */
    struct socket_totals *totals;
    char *path;
} sockets = {.timer.ring = poll_counters};

static void poll_counters(void)
{
    LOCKED;
    socket_reader_read(sockets.account.reader);
    socket_reader_publish(sockets.account.reader, sockets.poll_file);
}

static bool open_reader(void)
{
    struct selection selection;
    struct problem ignored; /* the runtime says the same */
    struct file_limit limit;
    if (sockets.was_opened)
        return sockets.account.reader;
    sockets.was_opened = true;
    if (selection_read(&selection, &ignored))
        events_parse(&sockets.list, selection.events, &ignored);
    if (!sockets_are_wanted(&sockets.list) ||
        !socket_claim_path(sockets.claim, records, SOCKET_CLAIM_RUN) ||
        !socket_claim_path(sockets.poll_file, records, SOCKET_POLL_FILE))
        return false;
    sockets.made_out = setting(SETTING_OUT) && access(setting(SETTING_OUT), F_OK) != 0;
    LOCKED;
    const uint32_t count = sockets_count();
    file_limit_raise(&limit);
    socket_account_open(&sockets.account, &sockets.list, READER_IN_OWN_PROCESS,
                        record_shared_string);
    file_limit_lower(&limit);
    /* With too few descriptors even to tell the sockets apart, it is left to the program. */
    if (sockets.account.sockets != count) {
        socket_reader_close(sockets.account.reader);
        sockets.account.reader = NULL;
    }
    return sockets.account.reader;
}

/* A record that stands for no process. Returns its one block of values, or null. */
static struct record_sockets *begin_record(void)
{
    const struct event_list *list = &sockets.list;
    struct record_header *const header = record_start();
    if (!header)
        return NULL;
    header->state = RECORD_EXITED;
    header->flags = RECORD_HAS_SOCKET_EVENTS | RECORD_NO_PROCESS;
    char machine[MACHINE_ID_SIZE];
    machine_id(machine);
    record_add_text(RECORD_TEXT_MACHINE, span_of(machine));
    record_add_text(RECORD_TEXT_RUN_ID, span_of(path_file_name(records)));
    if (setting(SETTING_RUN))
        record_add_text(RECORD_TEXT_RUN_NAME, span_of(setting(SETTING_RUN)));
    for (const struct event *event = list->events; event < list->events + list->count; event++)
        if (event->source == SOURCE_SOCKET)
            record_add_event(event, RECORD_NO_COLUMN, RECORD_NO_COLUMN);
    record_ref unused;
    return record_reserve(RECORD_SOCKETS, socket_block_size(&sockets.account), &unused);
}

static void write_record(void)
{
    SCOPED_STRING partial = new_string("%s" FILE_PARTIAL_SUFFIX, sockets.path);
    record_commit();
    const int fd = file_create_whole(AT_FDCWD, sockets.path, partial, record_write, NULL);
    if (fd >= 0) {
        close(fd);
        return;
    }
    SCOPED_STRING warning =
        new_string("the observer could not write the socket-wide values: %s", error_text(fd));
    host_note(warning);
}

/* The unfinished record keeps what a process reads after the observer's death from passing for the
 * whole run. */
static void begin_span(void)
{
    LOCKED;
    if (socket_claim(sockets.claim) == -EEXIST)
        return;
    struct record_sockets *block = begin_record();
    if (!block) {
        socket_unclaim(sockets.claim);
        return;
    }
    sockets.totals = new_array(1, socket_totals_size(&sockets.account));
    sockets.path = draft_path(records, SOCKET_RECORD_SUFFIX);
    socket_totals_start(&sockets.account, sockets.totals, block);
    write_record();
    socket_totals_begin(&sockets.account, sockets.totals);
}

static void discard_values(struct record_sockets *block)
{
    const struct record_socket_count unknown = {
        .flags = RECORD_SOCKET_UNKNOWN,
        .reason = record_shared_string("the observer was held up, and read it after the run's end"),
        .remedy = record_shared_string("repeat the run")};
    for (uint32_t i = 0; i < block->sockets * block->events; i++)
        block->counts[i] = unknown;
}

static void end_span(void)
{
    LOCKED;
    socket_totals_end(&sockets.account, sockets.totals);
    if (!loop_timely_ns())
        discard_values(sockets.totals->block);
    if (host_view().has_run)
        write_record();
    else
        unlink(sockets.path);
    socket_unclaim(sockets.claim);
    release(sockets.totals);
    release(sockets.path);
    sockets.totals = NULL;
}

void sockets_take_request(int connection, const struct letter *letter)
{
    const struct observer_message *message = &letter->message;
    /* The ids of another PID namespace mean nothing here. */
    if (message->sender != letter->pid || !open_reader() || directory_make(records, UINT32_MAX))
        return;
    if (!keepers_find(message->pid))
        family_add(message->pid, 0, false);
    if (!sockets.asker_count && socket_reader_needs_polling(sockets.account.reader)) {
        poll_counters();
        timer_start(&sockets.timer, clock_ns(CLOCK_MONOTONIC), POLL_NS);
    }
    /* Once the asker has stopped waiting, the program reads for itself. */
    if (!sockets.asker_count && clock_ns(CLOCK_REALTIME) < message->sockets.until_unix_ns)
        begin_span();
    sockets.askers = resize_array(sockets.askers, sockets.asker_count + 1, sizeof(int32_t));
    sockets.askers[sockets.asker_count++] = message->pid;
    send(connection, &(uint8_t){OBSERVER_IS_AT_WORK}, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static bool still_wants(int32_t pid)
{
    const struct keeper *keeper = keepers_find(pid);
    return keeper ? !keeper->is_leaving : family_find(pid) != NULL;
}

static void tidy(void)
{
    char regions[PATH_MAX];
    unlink(sockets.poll_file);
    /* A process that was killed has left its claim. */
    if (socket_claim_path(regions, records, SOCKET_CLAIM_REGIONS) && socket_claim(regions) == 0)
        socket_unclaim(regions);
    if (!host_view().has_run && rmdir(records) == 0 && sockets.made_out)
        rmdir(setting(SETTING_OUT));
}

void sockets_stop_if_unwanted(bool is_final)
{
    if (!sockets.asker_count)
        return;
    while (sockets.asker_count &&
           (is_final || !still_wants(sockets.askers[sockets.asker_count - 1])))
        sockets.asker_count--;
    if (sockets.asker_count)
        return;
    if (sockets.totals)
        end_span();
    timer_stop(&sockets.timer);
    tidy();
}
