#include <sys/socket.h>
#include <unistd.h>

#include "base/machine/proc.h"
#include "base/records/spool.h"
#include "tools/lib/collect.h"
#include "tools/lib/memory.h"
#include "tools/observer/timeline.h"
#include "tools/observer/watched.h"

/* How long a keeper's results wait for processes that outlive its command. They may be dying of
 * the same signal, and a launcher that has failed need not wait for the ranks that it kills. */
enum {
    PATIENCE_NS = 50 * NS_PER_MS,
    PATIENCE_AFTER_FAILURE_NS = 250 * NS_PER_MS,
    PATIENCE_WITH_RANKS_NS = 2 * NS_PER_SECOND,
};

static struct {
    struct keeper *first;
    bool one_was_killed;
    uint64_t expects_rank_until_ns;
    int *waiting_ranks;
    uint32_t waiting_count;
} keepers;

static void answer(int connection, uint32_t what)
{
    const uint8_t byte = (uint8_t)what;
    send(connection, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

struct keeper *keepers_find(int32_t pid)
{
    struct keeper *keeper = keepers.first;
    while (keeper && keeper->pid != pid)
        keeper = keeper->next;
    return keeper;
}

static struct keeper **link_to(int connection)
{
    struct keeper **link = &keepers.first;
    while (*link && (*link)->connection != connection)
        link = &(*link)->next;
    return link;
}

void keepers_add(int connection, const struct letter *letter)
{
    struct process_stat stat;
    struct keeper *keeper = new_array(1, sizeof *keeper), *outer = NULL;
    *keeper = (struct keeper){
        .next = keepers.first,
        .connection = connection,
        .pid = letter->pid,
        .is_in_other_account = proc_read_stat(letter->pid, &stat) == 0 &&
                               family_holds_child_of((int32_t)stat.fields[STAT_PARENT], &outer),
    };
    keepers.first = keeper;
    leftovers_note_root(keeper->pid, 0);
}

void keepers_take(int connection, const struct letter *letter)
{
    struct keeper *keeper = *link_to(connection);
    const struct observer_message *message = &letter->message;
    if (keeper && message->type == COMMAND_HAS_BEGUN && letter->pid == message->sender)
        keeper->command = family_add(message->command.pid, keeper->pid, false)->pid;
    if (!keeper || message->type != COMMAND_HAS_ENDED)
        return;
    answer(connection, OBSERVER_IS_AT_WORK);
    struct watched *command = family_find(keeper->command);
    if (command) {
        command->told = (struct death){message->command.end_ns, true,
                                       .wait_status = message->command.wait_status};
        look_soon(command);
    }
    if (message->command.was_started)
        host_note_run();
    keeper->is_leaving = true;
    keeper->awaits_ranks = message->command.is_launcher;
    keeper->patient_until_ns =
        clock_ns(CLOCK_MONOTONIC) + (!message->command.wait_status ? PATIENCE_NS
                                     : keeper->awaits_ranks        ? PATIENCE_WITH_RANKS_NS
                                                                   : PATIENCE_AFTER_FAILURE_NS);
}

void keepers_note_hangup(int connection)
{
    struct keeper **link = link_to(connection), *keeper = *link;
    if (!keeper)
        return;
    *link = keeper->next;
    keepers.one_was_killed = true;
    family_forget_keeper(keeper, true);
    release(keeper);
}

void keepers_expect_rank(void)
{
    keepers.expects_rank_until_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_WITH_RANKS_NS;
}

void keepers_add_waiting_rank(int connection)
{
    keepers.expects_rank_until_ns = 0;
    answer(connection, OBSERVER_IS_AT_WORK);
    keepers.waiting_ranks =
        resize_array(keepers.waiting_ranks, keepers.waiting_count + 1, sizeof(int));
    keepers.waiting_ranks[keepers.waiting_count++] = connection;
}

/* Takes those out of the list that need wait no longer. */
static struct keeper *take_served(uint64_t *due_ns)
{
    struct keeper *served = NULL;
    for (struct keeper **link = &keepers.first, *keeper; (keeper = *link);) {
        const bool is_alone = keeper == keepers.first && !keeper->next;
        if (keeper->is_leaving && (clock_ns(CLOCK_MONOTONIC) >= keeper->patient_until_ns ||
                                   !family_has_living(keeper, is_alone))) {
            *link = keeper->next;
            family_forget_keeper(keeper, false);
            keeper->next = served;
            served = keeper;
            continue;
        }
        if (keeper->is_leaving && keeper->patient_until_ns < *due_ns)
            *due_ns = keeper->patient_until_ns;
        link = &keeper->next;
    }
    return served;
}

/* The command of a keeper that was killed is worth seeing to its end. */
static bool is_needed(void)
{
    if (family_has_rank())
        keepers.expects_rank_until_ns = 0;
    return keepers.first || family_has_rank() ||
           clock_ns(CLOCK_MONOTONIC) < keepers.expects_rank_until_ns ||
           (keepers.one_was_killed && family_has_living(NULL, true));
}

bool keepers_serve(uint64_t *due_ns)
{
    sockets_stop_if_unwanted(false);
    struct keeper *served = take_served(due_ns);
    if (!is_needed())
        inbox_empty();
    const bool goes_on = is_needed();
    if (goes_on && !served && !keepers.waiting_count)
        return true;
    if (!goes_on) {
        inbox_close();
        sockets_stop_if_unwanted(true);
        family_let_go();
        timeline_end_host();
    }
    short_commands_write();
    if (!goes_on) {
        if (spool_is_wanted(records))
            collect_records(records);
        host_write(true);
    }
    for (struct keeper *keeper; (keeper = served); release(keeper)) {
        served = keeper->next;
        answer(keeper->connection,
               OBSERVER_HAS_WRITTEN | (goes_on ? 0 : OBSERVER_ENDS) |
                   (family_was_greeted() ? OBSERVER_WAS_GREETED : 0) |
                   (keeper->is_in_other_account ? OBSERVER_HAS_OTHER_ACCOUNT : 0));
    }
    while (keepers.waiting_count) {
        const int connection = keepers.waiting_ranks[--keepers.waiting_count];
        answer(connection, OBSERVER_HAS_WRITTEN);
        close(connection);
    }
    return goes_on;
}
