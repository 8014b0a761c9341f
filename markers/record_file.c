#include "markers/record_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/private_table.h"
#include "base/spool.h"
#include "base/sys.h"
#include "markers/record_place.h"
#include "markers/thread.h"

enum {
    FIRST_CHUNK = 8192,
    LARGEST_CHUNK = 1 << 20,
    /* Processors fetch cache lines in pairs, and threads must not share one. */
    REGION_ALIGN = 128,
};

/* Chunks never move, since threads point into them. */
struct chunk {
    char *at;
    uint32_t offset, size;
    struct chunk *next;
};

static struct {
    struct record_header *header;
    struct chunk *first, *last;
    uint32_t used;
    uint32_t saved; /* how much is mapped from the file */
    const struct run *run;
    const char *host_name;
    struct record_place *place;
    enum record_home home; /* of the file that is mapped */
    bool wanted, published, complained, left_spool_for_exec;
    dev_t device;
    ino_t inode;
} file;

static void complain(const char *what, int error)
{
    if (file.complained)
        return;
    if (error == -ENOMEM) {
        thread_warn_of_memory();
        return;
    }
    file.complained = true;
    log_warn("cannot %s in %s: %s; set PERFRT_OUT to a writable directory with free space", what,
             file.run->out, error_text(error));
}

static void warn_of_spool(int error, const char *consequence)
{
    const char *problem = record_place_spool_problem(file.place);
    /* One process speaks for its host. */
    const bool muted = log_mute(!file.run->first || file.header->local_rank > 0);
    if (problem)
        log_warn("%s. Until then, %s", problem, consequence);
    else
        log_warn("cannot keep the record in the spool: %s; set PERFRT_SPOOL to a directory with "
                 "free space on this host. Until then, %s",
                 error_text(error), consequence);
    log_mute(muted);
}

/* Writing the chunk first allocates its disk space; a full disk would otherwise be SIGBUS. */
static int map_from_file(int fd, const struct chunk *chunk)
{
    const long mapped =
        sys(mmap, 0, chunk->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, chunk->offset);
    if (!sys_address(mapped))
        return (int)mapped;
    sys(madvise, mapped, chunk->size, MADV_DONTFORK);
    const long moved =
        sys(mremap, mapped, chunk->size, chunk->size, MREMAP_MAYMOVE | MREMAP_FIXED, chunk->at);
    if (!sys_address(moved)) {
        sys(munmap, mapped, chunk->size);
        return (int)moved;
    }
    file.saved = chunk->offset + chunk->size;
    return 0;
}

static bool is_our_file(const struct stat *status)
{
    return status->st_dev == file.device && status->st_ino == file.inode;
}

/* No descriptor is kept, so that the application can neither close nor reuse it. */
static int extend_file(void *added)
{
    const struct chunk *chunk = added;
    const int fd = file_open(record_place_path(file.place, file.home), O_RDWR | O_NOFOLLOW);
    if (fd < 0)
        return fd;
    struct stat status = {0};
    int error = sys(fstat, fd, &status) == 0 && is_our_file(&status) ? 0 : -ESTALE;
    if (!error)
        error = file_write_at(fd, chunk->at, chunk->size, chunk->offset);
    if (!error)
        error = map_from_file(fd, chunk);
    file_close(fd);
    return error;
}

static bool add_chunk(size_t needed)
{
    const uint32_t offset = file.last ? file.last->offset + file.last->size : 0;
    size_t size = offset < FIRST_CHUNK ? FIRST_CHUNK : offset;
    size = size > LARGEST_CHUNK ? LARGEST_CHUNK : size;
    size = ROUND_UP(size > needed ? size : needed, memory_page_size());
    struct chunk *chunk = size < UINT32_MAX - offset ? memory_take(sizeof *chunk) : NULL;
    if (!chunk)
        return false;
    char *at =
        sys_address(sys(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (!at) {
        memory_give(chunk, sizeof *chunk);
        return false;
    }
    sys(madvise, at, size, MADV_DONTFORK);
    *chunk = (struct chunk){at, offset, (uint32_t)size, NULL};
    *(file.last ? &file.last->next : &file.first) = chunk;
    file.last = chunk;
    return true;
}

struct record_header *record_file_begin(const struct run *run, const char *host_name)
{
    memset(&file, 0, sizeof file);
    file.run = run;
    file.host_name = host_name;
    if (!add_chunk(0))
        return NULL;
    file.header = (struct record_header *)file.first->at;
    file.header->used = file.used = sizeof *file.header;
    return file.header;
}

static void *take_block(enum record_block_type type, size_t size)
{
    struct record_block *block = (void *)(file.last->at + (file.used - file.last->offset));
    *block = (struct record_block){type, (uint32_t)size};
    file.used += (uint32_t)size;
    return block;
}

void *record_file_reserve(enum record_block_type type, size_t size, record_ref *ref)
{
    if (!file.header)
        return NULL;
    const size_t align = type == RECORD_REGION ? REGION_ALIGN : RECORD_ALIGN;
    size = ROUND_UP(size, align);
    if (file.used % align)
        take_block(RECORD_PADDING, RECORD_ALIGN);

    const uint32_t end = file.last->offset + file.last->size;
    if (size > end - file.used) {
        if (file.used < end)
            take_block(RECORD_PADDING, end - file.used);
        if (!add_chunk(size))
            return NULL;
        const int error = file.saved == end ? with_private_table(extend_file, file.last) : 0;
        if (error) {
            /* The warning is itself a block, so the room must be checked again. */
            if (file.home == HOME_SPOOL)
                warn_of_spool(error, "later threads and regions are written only at a normal exit");
            else
                complain("add to the results", error);
            return record_file_reserve(type, size, ref);
        }
    }
    *ref = file.used;
    return take_block(type, size);
}

void record_file_commit(void)
{
    const uint32_t visible = file.saved && file.saved < file.used ? file.saved : file.used;
    file.header->unsaved_bytes = file.used - visible;
    /* Pairs with a live reader's first look at the header. */
    __atomic_store_n(&file.header->used, visible, __ATOMIC_RELEASE);
}

static int write_chunks(int fd, void *to_be_mapped)
{
    /* A mapping keeps the lock after the descriptor is closed. */
    if (to_be_mapped)
        sys(flock, fd, LOCK_EX | LOCK_NB);
    int error = 0;
    for (const struct chunk *chunk = file.first; chunk && !error; chunk = chunk->next)
        error = file_write_at(fd, chunk->at, chunk->size, chunk->offset);
    struct record_header whole = *file.header;
    whole.used = file.used;
    whole.unsaved_bytes = 0;
    if (!error && file.header->used != file.used)
        error = file_write_at(fd, &whole, sizeof whole, 0);
    return error;
}

int record_file_copy(int fd)
{
    return file.header ? write_chunks(fd, NULL) : -ENODATA;
}

/* Closes `fd`. If not even the first chunk can be mapped, the record has no home. */
static int settle_in(enum record_home home, int fd)
{
    struct stat status = {0};
    sys(fstat, fd, &status);
    file.device = status.st_dev;
    file.inode = status.st_ino;
    file.saved = 0;
    int error = 0;
    for (const struct chunk *chunk = file.first; chunk && !error; chunk = chunk->next)
        error = map_from_file(fd, chunk);
    file_close(fd);
    file.home = file.saved ? home : HOME_MEMORY;
    return error;
}

static int move_to_spool(void *unused)
{
    (void)unused;
    const int fd = record_place_write(file.place, HOME_SPOOL, write_chunks, &file);
    if (fd < 0)
        return fd;
    const int error = settle_in(HOME_SPOOL, fd);
    record_file_commit();
    if (file.home == HOME_SPOOL)
        return 0;
    record_place_remove(file.place, HOME_SPOOL);
    return error;
}

static int enter_spool(void)
{
    return with_private_table(move_to_spool, NULL);
}

static bool directory_was_made(int error)
{
    /* If it cannot be made, the run's first process has said so. */
    file.complained = error && !file.run->first;
    if (error)
        complain("write results", error);
    return !error;
}

static int move_to_results(void *mapping_error)
{
    const int fd = record_place_write(file.place, HOME_RESULTS, write_chunks, &file);
    if (fd >= 0)
        *(int *)mapping_error = settle_in(HOME_RESULTS, fd);
    return fd < 0 ? fd : 0;
}

static bool publish_in_results(bool spool_is_left)
{
    if (!directory_was_made(record_place_make_directory(file.place, true)))
        return false;
    int error = 0;
    const int writing_error = with_private_table(move_to_results, &error);
    if (writing_error) {
        complain("write results", writing_error);
        return false;
    }
    record_file_commit();
    if (file.home == HOME_MEMORY && spool_is_left && enter_spool() == 0)
        record_place_remove(file.place, HOME_RESULTS);
    else if (error)
        log_warn("cannot map the record in %s: %s; results are written only at a normal exit",
                 file.run->out, error_text(error));
    return true;
}

static bool publish(void)
{
    file.place = record_place_choose(file.run, file.host_name, file.header);
    if (!file.place)
        return directory_was_made(-ENOMEM);
    if (!spool_is_wanted(file.run->out))
        return publish_in_results(true);

    /* A wrong path should show now, and not after hours. */
    if (!directory_was_made(directory_make(file.run->out, UINT32_MAX)))
        return false;
    const int error = enter_spool();
    if (!error)
        return true;
    const bool needed = spool_is_needed(file.run->out);
    warn_of_spool(error, needed ? "results are written only at a normal exit"
                                : "records go straight to the result directory");
    return needed || publish_in_results(false);
}

bool record_file_publish(void)
{
    if (!file.wanted && file.header) {
        file.wanted = true;
        file.published = publish();
    }
    return file.published;
}

bool record_file_is_wanted(void)
{
    return file.wanted;
}

static bool is_whole_in(enum record_home home)
{
    if (file.home != home || file.saved < file.used)
        return false;
    struct stat status = {0};
    const long found = sys(newfstatat, AT_FDCWD, record_place_path(file.place, home), &status,
                           AT_SYMLINK_NOFOLLOW);
    /* A file that cannot be looked at, as after setuid(), is still mapped. */
    return found == 0 ? is_our_file(&status) : found != -ENOENT;
}

/* `fd` is the copy in the result directory. */
static void leave_spool(int fd)
{
    if (file.header->state == RECORD_EXITED) {
        /* Libraries' destructors run after ours, and their markers must reach the copy. Without
         * any, its pages are never touched. The name goes before the lock, for collectors. */
        record_place_remove(file.place, HOME_SPOOL);
        settle_in(HOME_RESULTS, fd);
        return;
    }
    file_close(fd);
    /* If exec fails, a new spool file would miss what other threads count while it is written.
     * So with threads this one stays, for `perfrt collect` to clear away. */
    if (caller_is_only_thread()) {
        record_place_remove(file.place, HOME_SPOOL);
        file.home = HOME_MEMORY;
        file.saved = 0;
        file.left_spool_for_exec = true;
    }
}

static int write_to_results(void *unused)
{
    (void)unused;
    int fd = record_place_make_directory(file.place, false);
    if (fd == 0)
        fd = record_place_write(file.place, HOME_RESULTS, write_chunks, NULL);
    if (fd >= 0 && file.home == HOME_SPOOL)
        leave_spool(fd);
    else if (fd >= 0)
        file_close(fd);
    return fd < 0 ? fd : 0;
}

void record_file_save(void)
{
    if (!file.place || is_whole_in(HOME_RESULTS))
        return;
    const int error = with_private_table(write_to_results, NULL);
    if (!error)
        return;
    if (!is_whole_in(HOME_SPOOL)) {
        complain("write results", error);
    } else if (!file.complained) {
        file.complained = true;
        log_warn("cannot move the record to %s: %s; it stays at %s until `perfrt collect` on %s "
                 "can move it",
                 file.run->out, error_text(error), record_place_path(file.place, HOME_SPOOL),
                 file.host_name);
    }
}

void record_file_resume(void)
{
    const int error = file.left_spool_for_exec ? enter_spool() : 0;
    file.left_spool_for_exec = false;
    /* That copy says that the process has ended. */
    if (file.place && file.home != HOME_RESULTS)
        record_place_remove(file.place, HOME_RESULTS);
    if (error)
        warn_of_spool(error, "results are written only at a normal exit");
}
