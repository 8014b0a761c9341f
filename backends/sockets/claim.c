#include "backends/sockets/totals.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "base/machine/machine.h"
#include "base/system/sys.h"
#include "base/text/text.h"

enum { HOLDER_SIZE = 64 };

void machine_id(char machine[MACHINE_ID_SIZE])
{
    struct utsname names = {0};
    if (sysroot_read(machine, MACHINE_ID_SIZE, "/proc/sys/kernel/random/boot_id") && machine[0])
        return;
    sys(uname, &names);
    text_append(machine, MACHINE_ID_SIZE, "%s", names.nodename);
}

bool socket_claim_path(char path[PATH_MAX], const char *records, const char *what)
{
    char machine[MACHINE_ID_SIZE];
    machine_id(machine);
    path[0] = '\0';
    return text_append(path, PATH_MAX, "%s/.node-%" PRIx64 "-%s", records,
                       span_hash(span_of(machine)), what);
}

/* The link's text is a PID namespace and a PID. One from another namespace may be alive. */
static bool holder_is_dead(const char *path, const char *namespace)
{
    char text[HOLDER_SIZE] = "";
    sys(readlinkat, AT_FDCWD, path, text, sizeof text - 1);
    struct span holder = span_of(text);
    uint64_t pid;
    return span_skip(&holder, namespace) && span_to_number(holder, 10, &pid) &&
           sys(kill, pid, 0) == -ESRCH;
}

int socket_claim(const char *path)
{
    char namespace[HOLDER_SIZE / 2] = "", holder[HOLDER_SIZE] = "";
    sys(readlinkat, AT_FDCWD, "/proc/self/ns/pid", namespace, sizeof namespace - 1);
    text_append(holder, sizeof holder, "%s%d", namespace, process_id());
    const long result = sys(symlinkat, holder, AT_FDCWD, path);
    if (result != -EEXIST || !holder_is_dead(path, namespace))
        return (int)result;
    socket_unclaim(path);
    return (int)sys(symlinkat, holder, AT_FDCWD, path);
}

void socket_unclaim(const char *path)
{
    sys(unlinkat, AT_FDCWD, path, 0);
}
