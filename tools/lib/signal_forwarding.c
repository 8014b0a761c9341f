#include "tools/lib/signal_forwarding.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "tools/lib/installation.h"
#include "tools/lib/process_room.h"
#include "tools/lib/signal_witness/report.h"

enum {
    NS_PER_SECOND = 1000000000,
    HOLD_NS = NS_PER_SECOND / 10, /* for a batch system to get from one process to the next */
    PATIENCE_NS = NS_PER_SECOND,  /* with a witness that was stopped or killed */
};

/* The witness shows the command's words, so that `pkill -f` finds either both or neither. */
static pid_t start_witness(char *const argv[])
{
    char path[PATH_MAX], parent[32] = "";
    posix_spawn_file_actions_t actions;
    size_t count = 0;
    pid_t witness = 0;

    while (argv[count])
        count++;
    char **words = calloc(count + 2, sizeof *words);
    if (words && installation_find(path, INSTALLED_WITNESS, &(struct problem){0})) {
        words[0] = (char *)path_file_name(path);
        memcpy(words + 1, argv, count * sizeof *words);
        text_append(parent, sizeof parent, "PARENT=%d", getpid());
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_addclose(&actions, STDIN_FILENO);
        if (posix_spawn(&witness, path, &actions, NULL, words, (char *[]){parent, NULL}) != 0)
            witness = 0;
        posix_spawn_file_actions_destroy(&actions);
    }
    free(words);
    return witness;
}

void forwarding_start(struct forwarding *forwarding, pid_t child, char *const argv[])
{
    *forwarding = (struct forwarding){
        .child = child, .witness = process_room() < ROOM_FOR_COMPANIONS ? 0 : start_witness(argv)};
}

static int report_of(const siginfo_t *info)
{
    return witness_report(info->si_signo, info->si_pid);
}

/* A command that has left the group misses what is sent to that. */
static bool child_is_in_group(const struct forwarding *forwarding)
{
    return getpgid(forwarding->child) == getpgrp();
}

/* Whether a terminal sent this signal to perfrt's whole process group. */
static bool is_from_terminal(const siginfo_t *info)
{
    const int number = info->si_signo;

    if (info->si_code != SI_KERNEL)
        return false;
    if (number == SIGHUP || number == SIGCONT) /* a hang-up reaches the session's leader alone */
        return getsid(0) != getpid();
    return number == SIGINT || number == SIGQUIT || number == SIGWINCH ||
           signal_is_job_control_stop(number);
}

static void pass_on(const struct forwarding *forwarding, const siginfo_t *info)
{
    if (info->si_code == SI_QUEUE)
        sigqueue(forwarding->child, info->si_signo, info->si_value);
    else
        kill(forwarding->child, info->si_signo);
}

static void forget(struct forwarding *forwarding, uint32_t index)
{
    memmove(&forwarding->held[index], &forwarding->held[index + 1],
            (--forwarding->held_count - index) * sizeof *forwarding->held);
}

static void release_oldest(struct forwarding *forwarding)
{
    pass_on(forwarding, &forwarding->held[0].info);
    forget(forwarding, 0);
}

static void take_report(struct forwarding *forwarding, int report)
{
    bool matched = false;

    if (report == witness_report(WITNESS_SIGNAL, getpid())) {
        forwarding->caught_up_ns = forwarding->asked_ns;
        forwarding->asked_ns = 0;
        return;
    }
    if (!child_is_in_group(forwarding))
        return;
    for (uint32_t i = forwarding->held_count; i-- > 0;) {
        const siginfo_t *info = &forwarding->held[i].info;

        /* Only real-time signals queue. One delivery of another stands for all before it. */
        if (report_of(info) == report && (!matched || info->si_signo < SIGRTMIN)) {
            forget(forwarding, i);
            matched = true;
        }
    }
    if (!matched)
        forwarding->sightings[forwarding->next_sighting++ % MOST_HELD_SIGNALS] =
            (struct sighting){report, clock_ns(CLOCK_MONOTONIC) + HOLD_NS};
}

static bool was_sighted(struct forwarding *forwarding, const siginfo_t *info, uint64_t now)
{
    for (struct sighting *seen = forwarding->sightings;
         seen < forwarding->sightings + MOST_HELD_SIGNALS; seen++)
        if (seen->report == report_of(info) && now < seen->until_ns) {
            seen->until_ns = 0;
            return true;
        }
    return false;
}

/* As in the kernel, a stop signal and SIGCONT each undo the other if that is still on its way. */
static void forget_opposites(struct forwarding *forwarding, int number)
{
    for (uint32_t i = forwarding->held_count; i-- > 0;) {
        const int held = forwarding->held[i].info.si_signo;

        if (number == SIGCONT ? signal_is_job_control_stop(held)
                              : held == SIGCONT && signal_is_job_control_stop(number))
            forget(forwarding, i);
    }
}

static void take_signal(struct forwarding *forwarding, const siginfo_t *info)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);

    forget_opposites(forwarding, info->si_signo);
    if (info->si_code > 0) {
        if (info->si_signo != SIGCHLD && !(is_from_terminal(info) && child_is_in_group(forwarding)))
            pass_on(forwarding, info);
        return;
    }
    /* The child's own signal to its group, or perfrt's SIGPIPE from a message. */
    if (info->si_pid == forwarding->child || info->si_pid == getpid() ||
        was_sighted(forwarding, info, now))
        return;
    if (forwarding->held_count == MOST_HELD_SIGNALS)
        release_oldest(forwarding);
    forwarding->held[forwarding->held_count++] = (struct held_signal){*info, now + HOLD_NS};
    if (!forwarding->witness)
        release_oldest(forwarding);
}

/* Silence counts only from a witness that has had the CPU since, so it is made to answer. */
static void release_what_is_due(struct forwarding *forwarding)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);

    if (forwarding->asked_ns && now >= forwarding->asked_ns + PATIENCE_NS)
        take_report(forwarding, witness_report(WITNESS_SIGNAL, getpid()));
    while (forwarding->held_count && forwarding->held[0].due_ns <= forwarding->caught_up_ns)
        release_oldest(forwarding);
    if (forwarding->held_count && forwarding->held[0].due_ns <= now && !forwarding->asked_ns) {
        forwarding->asked_ns = now;
        kill(forwarding->witness, WITNESS_SIGNAL);
    }
}

static struct timespec time_to_wait(const struct forwarding *forwarding)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC), due = forwarding->held[0].due_ns;
    const uint64_t until = due <= forwarding->caught_up_ns ? 0
                           : forwarding->asked_ns          ? forwarding->asked_ns + PATIENCE_NS
                                                           : due;
    const uint64_t left = until > now ? until - now : 0;

    return (struct timespec){(time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND)};
}

int forwarding_wait(struct forwarding *forwarding)
{
    sigset_t all;
    siginfo_t info;

    sigfillset(&all);
    for (;;) {
        const struct timespec pause = time_to_wait(forwarding);

        if (sigtimedwait(&all, &info, forwarding->held_count ? &pause : NULL) > 0)
            break;
        if (errno == EAGAIN)
            release_what_is_due(forwarding);
    }
    if (forwarding->witness && info.si_signo == WITNESS_SIGNAL &&
        info.si_pid == forwarding->witness) {
        take_report(forwarding, info.si_value.sival_int);
        return 0;
    }
    take_signal(forwarding, &info);
    return info.si_signo;
}

void forwarding_stop(struct forwarding *forwarding)
{
    sigset_t reports;

    if (!forwarding->witness)
        return;
    kill(forwarding->witness, SIGKILL);
    waitpid(forwarding->witness, NULL, 0);
    /* A later child would be sent these. */
    sigemptyset(&reports);
    sigaddset(&reports, WITNESS_SIGNAL);
    while (sigtimedwait(&reports, NULL, &(struct timespec){0}) > 0)
        continue;
}
