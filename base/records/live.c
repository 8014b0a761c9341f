#include "base/records/live.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "base/records/format.h"
#include "base/records/spool.h"
#include "base/system/file.h"
#include "base/system/sys.h"

struct search {
    const char *directory;
    uint32_t levels; /* of directories that may still be entered */
    void (*visit)(const struct live_record *record, void *context);
    void *context;
};

bool live_record_is_held(int fd)
{
    const long result = sys(flock, fd, LOCK_SH | LOCK_NB);
    if (result == 0)
        sys(flock, fd, LOCK_UN);
    return result == -EWOULDBLOCK;
}

static void visit_spooled(const struct spooled_record *record, void *context)
{
    const struct search *search = context;
    char path[PATH_MAX] = "";
    if (record->live && text_append(path, sizeof path, "%s/%s", record->spool_path, record->name))
        search->visit(&(struct live_record){path, record->destination, record->fd},
                      search->context);
}

static void visit_name(const char *name, void *context)
{
    const struct search *search = context;
    const char *suffix = strrchr(name, '.');
    char path[PATH_MAX] = "";
    if (!text_append(path, sizeof path, "%s/%s", search->directory, name))
        return;
    if (!suffix || strcmp(suffix, RECORD_SUFFIX) != 0) {
        struct search below = {path, search->levels - 1, search->visit, search->context};
        if (search->levels)
            directory_each(path, visit_name, &below);
        return;
    }
    const int fd = file_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return;
    if (live_record_is_held(fd))
        search->visit(&(struct live_record){path, path, fd}, search->context);
    file_close(fd);
}

void live_records_each(const char *directory,
                       void (*visit)(const struct live_record *record, void *context),
                       void *context)
{
    enum { DEEPEST = 3 }; /* the result directory, the run and a block of ranks */
    struct search search = {directory, DEEPEST, visit, context};
    spool_each(directory, visit_spooled, &search);
    /* No live record lies on such a file system, and listing it would load its servers. */
    if (!spool_is_needed(directory))
        directory_each(directory, visit_name, &search);
}
