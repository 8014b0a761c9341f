#include "markers/record_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/compiler.h"
#include "base/records/spool.h"
#include "base/records/writer.h"
#include "base/settings/log.h"
#include "base/system/file.h"
#include "base/system/lock.h"
#include "base/system/own_io.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"
#include "markers/feature.h"
#include "markers/record_place.h"
#include "markers/record_seal.h"

static struct {
    const struct run *run;
    struct record_place *place;
    enum record_home home; /* of the file that is mapped */
    bool wanted, published, complained;
    bool is_sealed, is_lost;
    enum record_home left; /* where a finished copy has taken the mapped file's place */
    dev_t device;
    ino_t inode;
} file;

static void complain(const char *what, int error)
{
    if (file.complained || error == -ECANCELED)
        return;
    if (error == -ENOMEM) {
        log_warn_of_memory();
        return;
    }
    file.complained = true;
    log_warn("cannot %s in %s: %s; %s", what, file.run->out, error_text(error),
             error == -EFBIG ? "raise `ulimit -f`"
                             : "set PERFRT_OUT to a writable directory with free space");
}

static void warn_of_spool(int error, const char *consequence)
{
    const char *problem = record_place_spool_problem(file.place);
    /* One process speaks for its host. */
    const bool muted = log_mute(!file.run->first || record_writer.header->local_rank > 0);
    if (problem)
        log_warn("%s. Until then, %s", problem, consequence);
    else
        log_warn("cannot keep the record in the spool: %s; set PERFRT_SPOOL to a directory with "
                 "free space on this host. Until then, %s",
                 error_text(error), consequence);
    log_mute(muted);
}

/* Writing the chunk first allocates its disk space; a full disk would otherwise be SIGBUS. */
static int map_from_file(int fd, const struct record_chunk *chunk)
{
    INVARIANT(chunk->offset == record_writer.mapped);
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
    record_writer.mapped = chunk->offset + chunk->size;
    return 0;
}

static bool is_our_file(const struct stat *status)
{
    return status->st_dev == file.device && status->st_ino == file.inode;
}

static int with_table_for_writing(helper_work *work, void *context)
{
    const uint64_t mark = own_io_storage_mark();
    const int result = with_private_table(work, context);
    own_io_note_storage(mark);
    return result;
}

/* No descriptor is kept, so that the application can neither close nor reuse it. */
static int reopen_file(void)
{
    const int fd = file_open(record_place_path(file.place, file.home), O_RDWR | O_NOFOLLOW);
    struct stat status = {0};
    if (fd < 0 || (sys(fstat, fd, &status) == 0 && is_our_file(&status)))
        return fd;
    file_close(fd);
    return -ESTALE;
}

static int extend_file(void *added)
{
    const struct record_chunk *chunk = added;
    const int fd = reopen_file();
    if (fd < 0)
        return fd;
    int error = file_write_at(fd, chunk->at, chunk->size, chunk->offset);
    if (!error)
        error = map_from_file(fd, chunk);
    file_close(fd);
    return error;
}

static void save_chunk(struct record_chunk *chunk)
{
    const bool is_next = record_writer.mapped == chunk->offset && !file.is_sealed;
    const int error = is_next ? with_table_for_writing(extend_file, chunk) : 0;
    if (error)
        record_writer.header->unsaved_error = -error;
    if (error && error != -ECANCELED && file.home == HOME_SPOOL)
        warn_of_spool(error, "later threads and regions are written only at a normal exit");
    else if (error)
        complain("add to the results", error);
}

void record_file_begin(const struct run *run)
{
    file = (typeof(file)){.run = run};
    record_writer.chunk_added = save_chunk;
}

/* A mapping keeps the lock after the descriptor is closed. */
static int lock_and_write(int fd, void *unused)
{
    sys(flock, fd, LOCK_EX | LOCK_NB);
    return record_write_chunks(fd, unused);
}

/* Closes `fd`. If not even the first chunk can be mapped, the record has no home. */
static int settle_in(enum record_home home, int fd)
{
    struct stat status = {0};
    sys(fstat, fd, &status);
    file.device = status.st_dev;
    file.inode = status.st_ino;
    record_writer.mapped = 0;
    int error = 0;
    for (const struct record_chunk *chunk = record_writer.first; chunk && !error;
         chunk = chunk->next)
        error = map_from_file(fd, chunk);
    file_close(fd);
    if (error)
        record_writer.header->unsaved_error = -error;
    file.home = record_writer.mapped ? home : HOME_MEMORY;
    return error;
}

static int move_to_spool(void *unused)
{
    (void)unused;
    const int fd = record_place_write(file.place, HOME_SPOOL, lock_and_write, NULL);
    if (fd < 0)
        return fd;
    const int error = settle_in(HOME_SPOOL, fd);
    record_commit();
    if (file.home == HOME_SPOOL)
        return 0;
    record_place_remove(file.place, HOME_SPOOL);
    return error;
}

static int enter_spool(void)
{
    return with_table_for_writing(move_to_spool, NULL);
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
    const int fd = record_place_write(file.place, HOME_RESULTS, lock_and_write, NULL);
    if (fd >= 0)
        *(int *)mapping_error = settle_in(HOME_RESULTS, fd);
    return fd < 0 ? fd : 0;
}

static bool publish_in_results(bool spool_is_left)
{
    if (!directory_was_made(record_place_make_directory(file.place, true)))
        return false;
    int error = 0;
    const int writing_error = with_table_for_writing(move_to_results, &error);
    if (writing_error) {
        complain("write results", writing_error);
        return false;
    }
    record_commit();
    if (file.home == HOME_MEMORY && spool_is_left && enter_spool() == 0)
        record_place_remove(file.place, HOME_RESULTS);
    else if (error)
        log_warn("cannot map the record in %s: %s; results are written only at a normal exit",
                 file.run->out, error_text(error));
    return true;
}

const char *record_file_destination(void)
{
    if (!file.place)
        file.place = record_place_choose(file.run, record_host_name(), record_writer.header);
    return file.place ? record_place_path(file.place, HOME_RESULTS) : NULL;
}

const char *record_file_mapped_path(void)
{
    return file.home == HOME_MEMORY ? NULL : record_place_path(file.place, file.home);
}

static bool publish(void)
{
    if (!record_file_destination())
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
    INVARIANT(lock_is_mine());
    if (!file.wanted && record_writer.header) {
        file.wanted = true;
        file.published = publish();
        TELL_FEATURES(record_has_file);
    }
    return file.published;
}

bool record_file_is_wanted(void)
{
    return file.wanted;
}

static bool is_whole_in(enum record_home home)
{
    if (file.home != home || record_writer.mapped < record_writer.used)
        return false;
    struct stat status = {0};
    const long found = sys(newfstatat, AT_FDCWD, record_place_path(file.place, home), &status,
                           AT_SYMLINK_NOFOLLOW);
    /* A file that cannot be looked at, as after setuid(), is still mapped. */
    return found == 0 ? is_our_file(&status) : found != -ENOENT;
}

static int append_sealed_copy(void *unused)
{
    (void)unused;
    /* No power of two, of which one flipped bit would leave 0. */
    const uint32_t offset = record_writer.mapped + RECORD_ALIGN;
    const int fd = reopen_file();
    if (fd < 0)
        return fd;
    const int error = record_write_at(fd, offset);
    file_close(fd);
    if (!error)
        __atomic_store_n(&record_writer.header->sealed_copy, offset, __ATOMIC_RELEASE);
    return error;
}

/* If exec fails, mapping a file anew would miss what other threads count meanwhile. */
static bool mapping_must_stay(void)
{
    return record_writer.header->state == RECORD_REPLACED && !caller_is_only_thread();
}

static bool seal_file(void)
{
    file.is_sealed = true;
    return (record_writer.mapped && !record_writer.first->in_file && mapping_must_stay() &&
            with_table_for_writing(append_sealed_copy, NULL) == 0) ||
           record_seal_mapped_file();
}

/* Once there is a copy in the result directory. */
static void leave_file(void)
{
    /* A spool file that stays is for `perfrt collect` to clear away. */
    if (file.home == HOME_SPOOL && mapping_must_stay()) {
        seal_file();
        return;
    }
    if (file.home == HOME_SPOOL)
        record_place_remove(file.place, HOME_SPOOL);
    if (file.home != HOME_MEMORY)
        file.left = file.home;
    file.home = HOME_MEMORY;
    record_writer.mapped = 0;
    for (struct record_chunk *chunk = record_writer.first; chunk; chunk = chunk->next)
        chunk->in_file = NULL;
}

static int write_to_results(void *unused)
{
    (void)unused;
    int fd = record_place_make_directory(file.place, false);
    if (fd == 0)
        fd = record_place_write(file.place, HOME_RESULTS, record_write, NULL);
    if (fd >= 0)
        file_close(fd);
    return fd < 0 ? fd : 0;
}

void record_file_save(void)
{
    if (!file.place)
        return;
    const bool is_whole = is_whole_in(HOME_RESULTS);
    if (is_whole && seal_file())
        return;
    const int error = with_table_for_writing(write_to_results, NULL);
    file.is_lost = error && file.home == HOME_MEMORY;
    if (!error)
        leave_file();
    if (!error || is_whole)
        return;
    if (!is_whole_in(HOME_SPOOL)) {
        complain("write results", error);
    } else if (!file.complained) {
        file.complained = true;
        log_warn("cannot move the record to %s: %s; it stays at %s until `perfrt collect` on %s "
                 "can move it",
                 file.run->out, error_text(error), record_place_path(file.place, HOME_SPOOL),
                 record_host_name());
    }
    seal_file();
}

bool record_file_is_lost(void)
{
    return file.is_lost;
}

void record_file_resume(void)
{
    const enum record_home left = file.left;
    file.left = HOME_MEMORY;
    file.is_sealed = false;
    if (!file.wanted || !file.place)
        return;
    __atomic_store_n(&record_writer.header->sealed_copy, 0, __ATOMIC_RELEASE);
    /* Other threads may be counting in what is replaced. */
    if ((record_unseal_mapped_file() || left != HOME_MEMORY) && !caller_is_only_thread())
        __atomic_fetch_add(&record_writer.header->dropped_calls, 1, __ATOMIC_RELAXED);

    const int error = left == HOME_SPOOL ? enter_spool() : 0;
    if (left == HOME_RESULTS)
        publish_in_results(false);
    /* That copy says that the process has ended. */
    if (file.home != HOME_RESULTS)
        record_place_remove(file.place, HOME_RESULTS);
    if (error)
        warn_of_spool(error, "results are written only at a normal exit");
}
