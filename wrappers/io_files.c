#include "wrappers/io_files.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "markers/tally.h"

/* A signal handler's stack has no room for the longest names. */
enum { USUAL_NAME_SIZE = 256, BUCKETS = 2 * IO_MOST_FILES };
enum { CALLS, NS, READ, WRITTEN, MEASURES };

static const struct measure measures[MEASURES] = {
    {.name = "io.file.calls"},
    {.name = "io.file.ns"},
    {.name = "io.file.read_bytes"},
    {.name = "io.file.written_bytes"},
};

struct io_file {
    struct io_file *next;
    struct record_tally *tallies[MEASURES]; /* each from its first use on */
    size_t length;                          /* 0 in a forked child */
    enum { UNASKED, HOLDS_DATA, IS_CHANNEL } nature;
    char name[];
};

static struct io_file **buckets;
static uint32_t file_count;

static struct io_file *find(struct span name)
{
    struct io_file **const all = __atomic_load_n(&buckets, __ATOMIC_ACQUIRE);
    struct io_file *file =
        all ? __atomic_load_n(&all[span_hash(name) % BUCKETS], __ATOMIC_ACQUIRE) : NULL;
    while (file && (file->length != name.length || memcmp(file->name, name.at, name.length) != 0))
        file = file->next;
    return file;
}

static COLD struct io_file *add(struct span name)
{
    LOCKED;
    if (!buckets)
        __atomic_store_n(&buckets, memory_take(BUCKETS * sizeof(struct io_file *)),
                         __ATOMIC_RELEASE);
    struct io_file *file = find(name);
    if (file || !buckets || !(file = memory_take(sizeof *file + name.length)))
        return file;
    struct io_file **const chain = &buckets[span_hash(name) % BUCKETS];
    memcpy(file->name, name.at, name.length);
    file->length = name.length;
    file->nature = UNASKED;
    file->next = *chain;
    __atomic_store_n(chain, file, __ATOMIC_RELEASE);
    __atomic_fetch_add(&file_count, name.at[0] == '/', __ATOMIC_RELAXED);
    return file;
}

static struct io_file *named(struct span name)
{
    struct io_file *const file = find(name);
    if (file)
        return file;
    if (name.at[0] == '/' && __atomic_load_n(&file_count, __ATOMIC_RELAXED) >= IO_MOST_FILES)
        return named(span_of(TALLY_OTHERS));
    return add(name);
}

/* The kernel gives a path, or a kind of thing with its number. */
static struct io_file *of_link(const char *link, long length)
{
    struct span name = {link, length > 0 ? (size_t)length : 0};
    if (name.length && link[0] == '/')
        return named(name);
    return named(span_of(!name.length                  ? "(unnamed)"
                         : span_skip(&name, "pipe:")   ? "(pipes)"
                         : span_skip(&name, "socket:") ? "(sockets)"
                                                       : "(events and timers)"));
}

static long read_link_in(const char *directory, size_t length, int fd, char *link, size_t size)
{
    char path[40], *start = path + sizeof path - 1;
    *start = '\0';
    for (uint32_t rest = (uint32_t)fd; !*start || rest; rest /= 10)
        *--start = (char)('0' + rest % 10);
    return sys(readlinkat, AT_FDCWD, memcpy(start - length, directory, length), link, size);
}

/* Not fstat(), which on a cluster's file system asks a server. Before Linux 3.17 there is only the
 * second directory, which is empty once main has ended. */
static long read_link(int fd, char *link, size_t size)
{
    static const char own[] = "/proc/thread-self/fd/", mains[] = "/proc/self/fd/";
    const long length = read_link_in(own, sizeof own - 1, fd, link, size);
    if (length != -ENOENT || sys(faccessat, AT_FDCWD, own, F_OK) == 0)
        return length;
    return read_link_in(mains, sizeof mains - 1, fd, link, size);
}

static COLD struct io_file *of_long_link(int fd)
{
    LOCKED;
    char *const link = memory_take(PATH_MAX);
    struct io_file *const file = link ? of_link(link, read_link(fd, link, PATH_MAX)) : NULL;
    memory_give(link, PATH_MAX);
    return file;
}

static bool is_channel(struct span name, int fd)
{
    if (name.at[0] != '/')
        return !span_is(name, TALLY_OTHERS) && !span_is(name, "(unnamed)");
    return span_skip(&name, "/dev/pts/") || span_skip(&name, "/dev/tty") ||
           span_is(name, "/dev/ptmx") || span_is(name, "/dev/console") ||
           sys(fcntl, fd, F_GETPIPE_SZ) > 0;
}

NOINLINE struct io_file *io_file_of(int fd)
{
    char link[USUAL_NAME_SIZE] = "";
    const long length = read_link(fd, link, sizeof link);
    struct io_file *const file = length == sizeof link ? of_long_link(fd) : of_link(link, length);
    if (file && __atomic_load_n(&file->nature, __ATOMIC_RELAXED) == UNASKED)
        __atomic_store_n(&file->nature,
                         is_channel((struct span){file->name, file->length}, fd) ? IS_CHANNEL
                                                                                 : HOLDS_DATA,
                         __ATOMIC_RELAXED);
    return file;
}

bool io_file_is_channel(const struct io_file *file)
{
    return file && __atomic_load_n(&file->nature, __ATOMIC_RELAXED) == IS_CHANNEL;
}

struct io_file *io_file_unopened(void)
{
    return named(span_of("(failed to open)"));
}

static void add_to(struct io_file *file, uint32_t which, uint64_t amount)
{
    if (!file || !file->length || !amount)
        return;
    struct record_tally *tally = __atomic_load_n(&file->tallies[which], __ATOMIC_ACQUIRE);
    if (!tally) {
        tally = tally_find(&measures[which], 0, (struct span){file->name, file->length});
        __atomic_store_n(&file->tallies[which], tally, __ATOMIC_RELEASE);
    }
    tally_add(tally, amount);
}

void io_file_add_call(struct io_file *file, uint64_t ns)
{
    add_to(file, CALLS, 1);
    add_to(file, NS, ns);
}

void io_file_add_bytes(struct io_file *file, struct io_bytes bytes)
{
    add_to(file, READ, bytes.read);
    add_to(file, WRITTEN, bytes.written);
}

void io_files_forget(void)
{
    buckets = NULL;
    file_count = 0;
}
