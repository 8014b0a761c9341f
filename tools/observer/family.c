#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/launchers/launcher.h"
#include "base/machine/proc.h"
#include "tools/lib/memory.h"
#include "tools/observer/watched.h"

enum { BUCKETS = 4096, MOST_ANCESTORS = 64, FIRST_LOOK_NS = 20 * NS_PER_MS, PIDFD_OPEN = 434 };

enum { LEAST_LACK_NS = 5 * NS_PER_MS, PEER_PIDFD = 77 };

struct watched *family_turn;

static struct watched *by_pid[BUCKETS];
static int32_t departed[BUCKETS]; /* the last in each bucket that said farewell */
static uint32_t rank_count;
static uint32_t unseen_orphans; /* at least, of which parents have told as they ended */
static bool was_greeted;

static struct watched **link_to(int32_t pid)
{
    struct watched **link = &by_pid[(uint32_t)pid % BUCKETS];
    while (*link && (*link)->pid != pid)
        link = &(*link)->next_by_pid;
    return link;
}

struct watched *family_find(int32_t pid)
{
    return *link_to(pid);
}

/* Null after one round from `family_turn`. */
static struct watched *after(const struct watched *process)
{
    return process->next == family_turn ? NULL : process->next;
}

bool family_holds_child_of(int32_t parent, struct keeper **keeper)
{
    struct process_stat stat;
    for (uint32_t step = 0; parent > 0 && step < MOST_ANCESTORS; step++) {
        const struct watched *known = family_find(parent);
        *keeper = keepers_find(parent);
        if (!*keeper && known)
            *keeper = known->keeper;
        if (*keeper || known)
            return true;
        parent = proc_read_stat(parent, &stat) == 0 ? (int32_t)stat.fields[STAT_PARENT] : 0;
    }
    return false;
}

void family_place(struct watched *process, int32_t parent)
{
    struct keeper *keeper = NULL;
    struct watched *known = family_find(parent);
    const bool is_new = !process->parent;
    process->parent = parent;
    /* One whose parent cannot be told any more is left to its rows. */
    process->is_outside = parent > 0 && !family_holds_child_of(parent, &keeper) &&
                          (parent == 1 || proc_read_stat(parent, &(struct process_stat){0}) == 0);
    process->is_adrift = !known && parent > 0 && departed[(uint32_t)parent % BUCKETS] == parent;
    process->is_outside &= !process->is_adrift;
    if (known)
        known->has_had_child = true;
    if (is_new && unseen_orphans && (process->is_outside || process->is_adrift))
        unseen_orphans--;
    if (keeper)
        process->keeper = keeper;
}

static void react_to_death(int pidfd, void *pid)
{
    const uint64_t at_ns = loop_timely_ns();
    inbox_empty(); /* it may have said farewell */
    struct watched *process = family_find((int32_t)(intptr_t)pid);
    if (process && process->pidfd == pidfd)
        family_note_death(process, at_ns);
}

struct watched *family_add(int32_t pid, int32_t parent, bool is_foreign)
{
    struct watched **link = link_to(pid);
    if (*link)
        return *link;
    struct process_stat stat;
    if (!parent && proc_read_stat(pid, &stat) == 0)
        parent = (int32_t)stat.fields[STAT_PARENT];
    struct watched *process = new_array(1, sizeof *process);
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    const int pidfd = (int)syscall(PIDFD_OPEN, pid, 0); /* since Linux 5.3 */
    const bool is_gone = pidfd < 0 && errno == ESRCH;
    *process = (struct watched){.pid = pid,
                                .pidfd = loop_afford(pidfd),
                                .found_ns = now,
                                .looked_ns = now,
                                .due_ns = is_gone ? now : now + FIRST_LOOK_NS,
                                .is_foreign = is_foreign};
    family_place(process, parent);
    *link = process;
    process->next = family_turn ? family_turn : process;
    process->previous = family_turn ? family_turn->previous : process;
    process->next->previous = process->previous->next = process;
    family_turn = process->next;
    if (process->pidfd >= 0)
        loop_add(process->pidfd, react_to_death, (void *)(intptr_t)pid);
    return process;
}

void family_add_child(const struct watched *parent, int32_t pid)
{
    struct process_stat stat;
    if (pid != getpid() && departed[(uint32_t)pid % BUCKETS] != pid && !family_find(pid) &&
        proc_read_stat(pid, &stat) == 0 && stat.state != 'Z')
        family_add(pid, parent->pid, parent->is_foreign)->is_cut_off = parent->is_cut_off;
}

/* What it has used since its last record ended. One that greets under the name that it had then was
 * slow to load the runtime, as under valgrind. */
static void settle_unrecorded(const struct watched *process, bool greets)
{
    struct process_stat stat;
    if (process->cpu_ns > process->recorded_ns && process->name[0] && !process->is_cut_off)
        host_add_unrecorded(process->name, process->cpu_ns - process->recorded_ns,
                            greets && (proc_read_stat(process->pid, &stat) < 0 ||
                                       !strcmp(stat.name, process->name)));
}

static void let_go(struct watched *process)
{
    const bool is_unrecorded = !process->subject || process->subject->replaced_ns;
    if (process->subject)
        subject_end(process->subject, NULL);
    if (is_unrecorded)
        settle_unrecorded(process, false);
}

/* Only a look or their farewell tells whether a process of the run has adopted them. Unless it
 * `is_sure` to have left some, the parent has waited for those that are gone. */
static void set_children_adrift(const struct watched *parent, bool is_sure)
{
    for (struct watched *process = family_turn; process; process = after(process))
        if (process->parent == parent->pid && (is_sure || look_at_cpu_clock(process->pid))) {
            process->is_adrift = true;
            look_soon(process);
        }
}

static void add_account(struct cpu_account *sum, struct cpu_account account)
{
    sum->user_ns += account.user_ns;
    sum->kernel_ns += account.kernel_ns;
}

/* The kernel's account lacks the children that a process has not waited for, as when it ignores
 * SIGCHLD. In a PID namespace, the first process may yet wait for them. */
static void settle_children(const struct watched *process)
{
    const uint64_t children_ns = process->children.user_ns + process->children.kernel_ns;
    const uint64_t held_ns =
        process->account.user_ns + process->account.kernel_ns + process->account_lacks_ns;
    const uint64_t due_ns = process->cpu_ns + children_ns;
    if (!process->account_is_final || !children_ns ||
        due_ns < held_ns + LEAST_LACK_NS + due_ns / 100)
        return;
    const double share =
        process->is_foreign ? 0 : smaller(1, (double)(due_ns - held_ns) / (double)children_ns);
    host_add_account((struct cpu_account){(uint64_t)(share * (double)process->children.user_ns),
                                          (uint64_t)(share * (double)process->children.kernel_ns)},
                     !process->is_foreign && !process->children_are_partial);
}

static uint64_t most_cpu_ns(const struct watched *process)
{
    const uint64_t known_ns = process->account.user_ns + process->account.kernel_ns;
    if (process->account_is_final)
        return known_ns + process->account_lacks_ns;
    return known_ns + clock_ns(CLOCK_MONOTONIC) - process->looked_ns;
}

static void remove_process(struct watched *process)
{
    struct keeper *keeper = keepers_find(process->parent);
    struct watched *parent = family_find(process->parent);
    settle_children(process);
    host_note_cpu_time(process->cpu_ns);
    if (process->is_outside) {
        host_add_account(process->account, process->account_is_final);
        host_add_doubt(process->account_lacks_ns);
    } else if (process->is_adrift) {
        host_add_doubt(most_cpu_ns(process));
    } else if (keeper) {
        add_account(&keeper->ended, process->account);
    } else if (parent) {
        add_account(&parent->children, process->account);
        parent->children_are_partial |= !process->account_is_final;
    }
    host_change_memory(-(int64_t)process->resident_bytes, -(int64_t)process->swapped_bytes);
    rank_count -= process->keeps_observer;
    *link_to(process->pid) = process->next_by_pid;
    process->previous->next = process->next;
    process->next->previous = process->previous;
    if (family_turn == process)
        family_turn = process->next == process ? NULL : process->next;
    loop_close(process->pidfd);
    release(process);
}

/* Its id in the observer's namespace, or 0. */
static int32_t sender_of(const struct letter *letter)
{
    const struct observer_message *message = &letter->message;
    return message->sender == message->pid  ? letter->pid
           : message->sender == letter->pid ? message->pid
                                            : 0;
}

/* Since Linux 6.16, a socket has a pidfd even for a peer that has been waited for. */
static void follow_peer(struct watched *process, int connection)
{
    int pidfd = -1;
    if (getsockopt(connection, SOL_SOCKET, PEER_PIDFD, &pidfd, &(socklen_t){sizeof pidfd}) != 0)
        return;
    process->pidfd = loop_afford(pidfd);
    if (process->pidfd >= 0)
        loop_add(process->pidfd, react_to_death, (void *)(intptr_t)process->pid);
}

/* Without a pidfd, its id may have been given to another process since the last look. */
static bool is_same_process(const struct watched *process)
{
    struct process_stat stat;
    return process->pidfd >= 0 || (proc_read_stat(process->pid, &stat) == 0 &&
                                   stat.fields[STAT_START_TIME] == process->start_time);
}

bool family_was_greeted(void)
{
    return was_greeted;
}

void family_take_greeting(const struct letter *letter)
{
    const int32_t pid = sender_of(letter);
    const bool is_foreign = pid != letter->message.pid;
    const struct observer_message *message = &letter->message;
    struct subject *known = subject_find(message->key);
    if (known) { /* its exec has failed */
        known->replaced_ns = 0;
        known->has_said_farewell = false;
        /* A look may have found them read for the last time. */
        for (uint32_t t = 0; t < known->thread_count; t++)
            known->threads[t]->has_ended = false;
        known->process->recorded_ns = message->begun.cpu_from_ns;
        if (letter->path)
            subject_take_file(known, letter->path);
    }
    if (known || pid <= 0)
        return;
    host_note_run();
    was_greeted = true;
    struct watched *process = family_add(pid, is_foreign ? 0 : message->parent, is_foreign);
    if (process->pidfd < 0 && message->sender == message->pid)
        follow_peer(process, letter->connection);
    /* Without a farewell, it was an exec that no hook has seen. */
    const bool is_unseen = process->subject && !process->subject->has_said_farewell;
    if (process->subject)
        subject_end(process->subject, &(struct death){.is_exec = is_same_process(process),
                                                      .next_from_ns = message->begun.cpu_from_ns});
    if (is_unseen)
        process->recorded_ns = message->begun.cpu_from_ns;
    process->cpu_ns = message->begun.cpu_from_ns;
    settle_unrecorded(process, true);
    process->is_cut_off = false;
    process->recorded_ns = process->cpu_ns;
    process->is_foreign = is_foreign;
    process->may_have_limit |= message->begun.is_first;
    if (message->begun.is_first)
        leftovers_note_root(pid, process->parent);
    process->subject = subject_begin(process, letter);
    /* Its greeting may have waited, and it may have ended meanwhile. */
    if (!process->start_time && process->subject->greeted_ns < process->looked_ns)
        process->looked_ns = process->subject->greeted_ns;
    if (!process->keeper && !process->keeps_observer && message->begun.keeps_observer) {
        process->keeps_observer = true;
        rank_count++;
    }
}

void family_take_farewell(const struct letter *letter)
{
    const struct observer_message *message = &letter->message;
    struct subject *subject = subject_find(message->key);
    if (!subject && letter->record.length && !message->ended.is_saved)
        short_commands_add(letter->record, SHORT_COMMAND);
    if (!subject)
        return;
    struct watched *process = subject->process;
    subject->has_said_farewell = true;
    subject->is_saved = message->ended.is_saved;
    process->cpu_ns = process->recorded_ns = message->ended.own_ns;
    process->account = (struct cpu_account){message->ended.user_ns, message->ended.kernel_ns};
    release(subject->last_record.bytes);
    subject->last_record = (struct draft){0};
    if (letter->record.length)
        draft_copy(&subject->last_record, letter->record.at, (uint32_t)letter->record.length);
    if (message->ended.is_replaced) {
        subject->replaced_ns = clock_ns(CLOCK_MONOTONIC);
        return;
    }
    subject_end(subject, NULL);
    process->account_is_final = true;
    process->account_lacks_ns = 0;
    departed[(uint32_t)process->pid % BUCKETS] = process->pid;
    if (!process->is_foreign && message->parent != process->parent)
        family_place(process, message->parent);
    if (message->ended.leaves_children) {
        unseen_orphans += !process->has_had_child;
        set_children_adrift(process, true);
    }
    remove_process(process);
}

void family_take_failed_start(const struct letter *letter)
{
    struct watched *seen = family_find(letter->pid);
    if (seen && seen->subject)
        return;
    if (seen) /* by a look; its death must not count again */
        remove_process(seen);
    departed[(uint32_t)letter->pid % BUCKETS] = letter->pid;
    host_add_failure(span_of("a shell's child"), WEXITSTATUS(letter->message.command.wait_status));
}

/* The kernel keeps it for a pidfd since Linux 6.15. */
static bool ask_for_status(int pidfd, int32_t *wait_status)
{
    const uint64_t has_exit = 8;
    struct {
        uint64_t mask, cgroup;
        uint32_t ids[11];
        int32_t exit_code;
    } info = {.mask = has_exit};
    const bool is_known = ioctl(pidfd, _IOWR(0xFF, 11, info), &info) == 0 && info.mask & has_exit;
    *wait_status = info.exit_code;
    return is_known;
}

void family_note_death(struct watched *process, uint64_t at_ns)
{
    struct death death = {.at_ns = at_ns};
    struct process_stat stat;
    const uint64_t cpu_ns = look_at_cpu_clock(process->pid);
    /* Until its parent has waited for it. Only one who may trace it is shown the status, and that
     * it has a wait channel. */
    if (proc_read_stat(process->pid, &stat) == 0 && stat.state == 'Z') {
        look_take_stat(process, &stat, cpu_ns);
        if (cpu_ns && (!process->subject || process->subject->replaced_ns))
            process->cpu_ns = cpu_ns;
        process->account_is_final = true;
        death.wait_status = (int32_t)stat.fields[STAT_EXIT_CODE];
        death.has_status = death.wait_status || stat.fields[STAT_WAIT_CHANNEL];
    }
    if (process->told.has_status)
        death = process->told;
    if (!death.has_status)
        death.has_status = ask_for_status(process->pidfd, &death.wait_status);
    bool has_record = false;
    if (process->subject && !process->subject->replaced_ns) {
        has_record = subject_end(process->subject, &death);
    } else {
        let_go(process);
        if (launcher_kind_of_program(process->name) == LAUNCHER_NONE)
            host_add_unmeasured(process->name[0] ? process->name : "a program");
    }
    if (!has_record && death.has_status && WIFSIGNALED(death.wait_status))
        host_add_death(process->name[0] ? process->name : "a process", WTERMSIG(death.wait_status));
    else if (!has_record && death.has_status && death.wait_status)
        host_add_failure(span_of(process->name[0] ? process->name : "a process"),
                         WEXITSTATUS(death.wait_status));
    if (process->has_had_child)
        set_children_adrift(process, death.has_status && WIFSIGNALED(death.wait_status));
    remove_process(process);
}

bool family_has_living(const struct keeper *keeper, bool unkept)
{
    for (struct watched *process = family_turn; process; process = after(process))
        if (!keeper || process->keeper == keeper || (unkept && !process->keeper))
            return true;
    return false;
}

bool family_has_rank(void)
{
    return rank_count;
}

void family_forget_keeper(const struct keeper *keeper, bool was_killed)
{
    const bool loses_account = was_killed && !keeper->is_in_other_account;
    if (loses_account)
        host_add_account(keeper->ended, false);
    for (struct watched *process = family_turn; process; process = after(process))
        if (process->keeper == keeper) {
            process->keeper = NULL;
            process->is_outside |= loses_account && process->parent == keeper->pid;
        }
}

void family_let_go(void)
{
    while (family_turn) {
        struct watched *process = family_turn;
        if (!look_at(process)) {
            family_note_death(process, 0);
            continue;
        }
        process->is_outside = true; /* nobody is left to take its account */
        leftovers_add(process);
        let_go(process);
        remove_process(process);
    }
    host_add_account((struct cpu_account){0}, !unseen_orphans);
}
