#include "markers/likwid/snapshot.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/records/writer.h"
#include "base/system/file.h"
#include "base/system/lock.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"
#include "markers/process.h"

static int copy_to(void *path)
{
    /* Signals are blocked, so a FIFO without a reader must not make this wait. */
    const int fd = file_open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK);
    if (fd < 0)
        return fd;
    const int error = record_write(fd, NULL);
    file_close(fd);
    return error;
}

int snapshot_write(struct span path)
{
    static SELDOM_TOUCHED char
        terminated[PATH_MAX]; /* under the lock; too large for a minimal stack */
    if (path.length >= sizeof terminated)
        return -ENAMETOOLONG;
    KEEP_ERRNO;
    LOCKED;
    memcpy(terminated, path.at, path.length);
    terminated[path.length] = '\0';
    process_calibrate();
    return with_private_table(copy_to, terminated);
}
