#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/lib/memory.h"
#include "tools/observer/sampling.h"
#include "tools/observer/timeline.h"
#include "tools/observer/watched.h"

static struct {
    struct listener {
        int fd;
        bool trusts_all;
    } * listeners;
    uint32_t listener_count;
    struct caller {
        bool is_open, is_keeper, is_trusted;
        int32_t pid;
    } * callers; /* by descriptor */
    uint32_t caller_count;
    int *silent; /* processes that have connected, and not yet sent */
    uint32_t silent_count;
} inbox;

static void take_descriptors(struct letter *letter, struct msghdr *received)
{
    const struct cmsghdr *control = CMSG_FIRSTHDR(received);
    letter->descriptor_count = 0;
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
        return;
    letter->descriptor_count = (uint32_t)((control->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    memcpy(letter->descriptors, CMSG_DATA(control), letter->descriptor_count * sizeof(int));
}

static void take_file(struct subject *subject, const struct letter *letter)
{
    if (letter->path)
        subject_take_file(subject, letter->path);
    sampling_note_file(subject, letter->message.file.unix_ns);
}

/* Returns whether the connection stays open. */
static bool deliver(int connection, struct caller *caller, struct letter *letter)
{
    const struct observer_message *message = &letter->message;
    if (caller->is_keeper) {
        keepers_take(connection, letter);
        return true;
    }
    struct subject *subject = subject_find(message->key);
    /* A process may have changed its user since it began. */
    if (!caller->is_trusted && !(subject && subject->process->pid == letter->pid))
        return false;
    if (message->type == KEEPER_HAS_COME) {
        caller->is_keeper = true;
        keepers_add(connection, letter);
        if (letter->descriptor_count)
            inbox_listen(letter->descriptors[--letter->descriptor_count], true);
        return true;
    }
    if (message->type == PROCESS_HAS_BEGUN)
        family_take_greeting(letter);
    else if (message->type == RECORD_HAS_FILE && subject)
        take_file(subject, letter);
    else if (message->type == THREAD_WANTS_RING)
        sampling_lend_ring(connection, letter);
    else if (message->type == FUNCTIONS_ARE_WANTED)
        sampling_tell_functions(connection, message);
    else if (message->type == THREAD_HAS_COUNTERS)
        subject_take_counters(letter);
    else if (message->type == SOCKETS_ARE_WANTED)
        sockets_take_request(connection, letter);
    else if (message->type == CHILD_HAS_NOT_STARTED)
        family_take_failed_start(letter);
    else if (message->type == CHILD_DROPS_RUNTIME && letter->pid > 0)
        family_add(letter->pid, 0, letter->pid != message->pid);
    else if (message->type == PROCESS_HAS_ENDED)
        family_take_farewell(letter);
    if (message->type == PROCESS_HAS_ENDED && message->ended.waits)
        keepers_add_waiting_rank(dup(connection));
    return false;
}

/* False if nothing has come yet. */
static bool receive(int connection)
{
    static _Alignas(RECORD_ALIGN) char bytes[OBSERVER_MOST_BYTES];
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(OBSERVER_MOST_DESCRIPTORS * sizeof(int))];
    } control;
    struct msghdr received = {.msg_iov = &(struct iovec){bytes, sizeof bytes},
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = sizeof control};
    const ssize_t size = recvmsg(connection, &received, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0 && errno == EAGAIN)
        return false;

    struct caller *caller = &inbox.callers[connection];
    struct letter letter = {.pid = caller->pid, .connection = connection};
    bool stays = false;
    if (size > 0) {
        take_descriptors(&letter, &received);
        stays = !(received.msg_flags & MSG_TRUNC) &&
                letter_parse(&letter, bytes, (size_t)size, records) &&
                deliver(connection, caller, &letter);
    }
    while (letter.descriptor_count)
        close(letter.descriptors[--letter.descriptor_count]);
    if (!stays) {
        caller->is_open = false;
        if (caller->is_keeper)
            keepers_note_hangup(connection);
        loop_close(connection);
    }
    return true;
}

static void receive_all(int connection, void *unused)
{
    (void)unused;
    while (inbox.callers[connection].is_open && receive(connection))
        continue;
}

/* A process has sent one message before it connects for the next, so this keeps their order. */
static void hear_silent(void)
{
    for (uint32_t i = inbox.silent_count; i--;) {
        const int fd = inbox.silent[i];
        receive_all(fd, NULL);
        if (!inbox.callers[fd].is_open || inbox.callers[fd].is_keeper)
            inbox.silent[i] = inbox.silent[--inbox.silent_count];
    }
}

static void take_in_order(int fd, void *unused)
{
    inbox_empty();
    if ((uint32_t)fd < inbox.caller_count && inbox.callers[fd].is_keeper)
        receive_all(fd, unused);
}

/* A caller that stayed in the queue for lack of a descriptor would wake the loop without end, so a
 * spare one serves to turn it away. */
static int accept_next(int listener)
{
    static int spare = -1;
    for (;;) {
        spare = spare < 0 ? open("/", O_PATH | O_CLOEXEC) : spare;
        const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd >= 0 || errno != EMFILE || spare < 0)
            return fd;
        close(spare);
        spare = -1;
        const int refused = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (refused < 0)
            return refused;
        close(refused);
        host_note(OUT_OF_DESCRIPTORS);
    }
}

static void accept_all(struct listener listener)
{
    /* An accept() in vain makes a socket all the same, and takes ten times as long. */
    struct pollfd waiting = {.fd = listener.fd, .events = POLLIN};
    for (int fd; poll(&waiting, 1, 0) > 0 && (fd = accept_next(listener.fd)) >= 0;) {
        struct ucred peer = {.uid = (uid_t)-1};
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        hear_silent();
        const bool is_trusted = listener.trusts_all || peer.uid == geteuid();
        if (!is_trusted && !family_find(peer.pid)) {
            close(fd);
            continue;
        }
        struct caller *caller = ELEMENT(inbox.callers, inbox.caller_count, (size_t)fd);
        *caller = (struct caller){.is_open = true, .is_trusted = is_trusted, .pid = peer.pid};
        receive_all(fd, NULL);
        if (caller->is_open)
            loop_add(fd, take_in_order, NULL);
        if (caller->is_open && !caller->is_keeper) {
            inbox.silent = resize_array(inbox.silent, inbox.silent_count + 1, sizeof(int));
            inbox.silent[inbox.silent_count++] = fd;
        }
    }
}

void inbox_listen(int listener, bool trusts_all)
{
    *APPEND(inbox.listeners, inbox.listener_count) = (struct listener){listener, trusts_all};
    loop_add(listener, take_in_order, NULL);
}

bool inbox_serves_containers(void)
{
    return inbox.listener_count > 1;
}

void inbox_empty(void)
{
    hear_silent();
    for (uint32_t i = 0; i < inbox.listener_count; i++)
        accept_all(inbox.listeners[i]);
}

void inbox_close(void)
{
    while (inbox.listener_count)
        loop_close(inbox.listeners[--inbox.listener_count].fd);
}
