#include "base/records/observer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/system/clock.h"
#include "base/system/file.h"
#include "base/system/sys.h"
#include "base/text/text.h"

enum { MOST_PARTS = 16 };

struct socket_name {
    struct sockaddr_un address;
    uint32_t size;
};

/* An abstract name leaves no file behind, and is free again once its observer has gone. */
static struct socket_name name_on_host(const char *records)
{
    struct socket_name name = {.address.sun_family = AF_UNIX};
    const int length = snprintf(name.address.sun_path + 1, sizeof name.address.sun_path - 1,
                                "perfrt-%016" PRIx64, span_hash(span_of(records)));
    name.size = (uint32_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return name;
}

/* A socket's path may have 107 bytes only, so it is reached through a descriptor. */
static struct socket_name name_through(int fd, const char *separator, const char *file)
{
    struct socket_name name = {.address.sun_family = AF_UNIX, .size = sizeof name.address};
    snprintf(name.address.sun_path, sizeof name.address.sun_path, "/proc/self/fd/%d%s%s", fd,
             separator, file);
    return name;
}

static int new_socket(void)
{
    return (int)sys(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int kept_unless(int error, int fd)
{
    if (error)
        file_close(fd);
    return error ? error : fd;
}

static int bind_to_path(int fd, const char *path)
{
    char directory[PATH_MAX] = "";
    text_append(directory, sizeof directory, "%.*s", (int)(path_file_name(path) - path), path);
    const int place = file_open(directory, O_PATH | O_DIRECTORY);
    if (place < 0)
        return place;
    const struct socket_name name = name_through(place, "/", path_file_name(path));
    const int error = (int)sys(bind, fd, &name.address, name.size);
    file_close(place);
    return error;
}

/* Descriptors that wait in a socket count against the limit of each of the user's processes that
 * wants to pass one, so a stopped observer must not collect many. */
static int longest_queue(void)
{
    struct rlimit files = {1024, 1024};
    sys(prlimit64, 0, RLIMIT_NOFILE, 0, &files);
    return (int)(files.rlim_cur < 16384 ? files.rlim_cur / 4 : 4096);
}

int observer_listen(struct observer_address address)
{
    const int fd = new_socket();
    if (fd < 0)
        return fd;
    const struct socket_name name = name_on_host(address.records);
    const int error = address.path ? bind_to_path(fd, address.path)
                                   : (int)sys(bind, fd, &name.address, name.size);
    return kept_unless(error ? error : (int)sys(listen, fd, longest_queue()), fd);
}

static int connect_to_path(int fd, const char *path)
{
    const int place = file_open(path, O_PATH);
    if (place < 0)
        return place;
    const struct socket_name name = name_through(place, "", "");
    const int error = (int)sys(connect, fd, &name.address, name.size);
    file_close(place);
    return error;
}

/* Any user can take an abstract name, and would then be handed the process's counters. */
static int connect_on_host(int fd, const char *records)
{
    const struct socket_name name = name_on_host(records);
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    int error = (int)sys(connect, fd, &name.address, name.size);
    if (!error)
        error = (int)sys(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return error ? error : !peer.uid || peer.uid == (uid_t)sys(geteuid, 0) ? 0 : -EACCES;
}

int observer_connect(struct observer_address address)
{
    const int fd = new_socket();
    if (fd < 0)
        return fd;
    return kept_unless(address.path ? connect_to_path(fd, address.path)
                                    : connect_on_host(fd, address.records),
                       fd);
}

static int send_parts(int connection, struct iovec *parts, uint32_t part_count,
                      const int *descriptors, uint32_t descriptor_count)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(OBSERVER_MOST_DESCRIPTORS * sizeof(int))];
    } control = {.bytes = ""};
    struct msghdr sent;
    memset(&sent, 0, sizeof sent); /* musl's has padding where the kernel's has wider fields */
    sent.msg_iov = parts;
    sent.msg_iovlen = part_count;
    if (descriptor_count) {
        control.header.cmsg_len = CMSG_LEN(descriptor_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), descriptors, descriptor_count * sizeof(int));
        sent.msg_control = &control;
        sent.msg_controllen = CMSG_SPACE(descriptor_count * sizeof(int));
    }
    const long result = sys(sendmsg, connection, &sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    return result < 0 ? (int)result : 0;
}

int observer_send(int connection, struct observer_message *message, const struct iovec *parts,
                  uint32_t part_count, const int *descriptors, uint32_t descriptor_count)
{
    struct iovec all[1 + MOST_PARTS] = {{message, sizeof *message}};
    if (part_count > MOST_PARTS || descriptor_count > OBSERVER_MOST_DESCRIPTORS)
        return -EMSGSIZE;
    for (uint32_t i = 0; i < part_count; i++)
        all[1 + i] = parts[i];
    message->version = OBSERVER_VERSION;
    message->sender = process_id();
    return send_parts(connection, all, 1 + part_count, descriptors, descriptor_count);
}

int observer_answer_with(int connection, uint32_t number, int descriptor)
{
    return send_parts(connection, &(struct iovec){&number, sizeof number}, 1, &descriptor, 1);
}

static bool answer_comes(int connection, uint32_t milliseconds)
{
    struct pollfd wanted = {.fd = connection, .events = POLLIN};
    struct timespec patience = {milliseconds / 1000, (long)(milliseconds % 1000) * 1000000};
    return sys(ppoll, &wanted, 1, &patience) > 0;
}

int observer_await(int connection, uint32_t milliseconds)
{
    uint8_t answer = 0;
    if (!answer_comes(connection, milliseconds))
        return -ETIMEDOUT;
    return sys(read, connection, &answer, 1) == 1 ? answer : 0;
}

void observer_ask_for_sockets(struct observer_address address, int32_t pid)
{
    enum { MOST_MS = 1000, IN_TIME_NS = 900000000 };
    struct observer_message message = {
        .type = SOCKETS_ARE_WANTED, .pid = pid, .sockets = {clock_ns(CLOCK_REALTIME) + IN_TIME_NS}};
    const int connection = observer_connect(address);
    if (connection < 0)
        return;
    if (!observer_send(connection, &message, NULL, 0, NULL, 0))
        observer_await(connection, MOST_MS);
    file_close(connection);
}

int observer_await_descriptor(int connection, uint32_t milliseconds, uint32_t *number)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_LEN(sizeof(int))];
    } control = {.bytes = ""};
    struct iovec part = {number, sizeof *number};
    struct msghdr received;
    memset(&received, 0, sizeof received);
    received.msg_iov = &part;
    received.msg_iovlen = 1;
    received.msg_control = &control;
    received.msg_controllen = sizeof control.bytes;
    if (!answer_comes(connection, milliseconds))
        return -ETIMEDOUT;
    int fd = -ENOENT;
    if (sys(recvmsg, connection, &received, MSG_CMSG_CLOEXEC) > 0 &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}
