
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/records/format.h"
#include "base/records/spool.h"
#include "base/system/file.h"
#include "base/system/sys.h"

struct listing {
    char under[PATH_MAX]; /* ends with a slash; empty for everywhere */
    char spool_path[PATH_MAX];
    int spool;
    void (*visit)(const struct spooled_record *record, void *context);
    void *context;
};

/* Resolves as much of the path as exists, and ends it with a slash. */
static void resolve(char resolved[PATH_MAX], const char *path)
{
    char whole[PATH_MAX] = "", start[PATH_MAX] = "";
    text_append(whole, sizeof whole, "%s%s", path[0] == '/' ? "/" : "./", path);
    text_append(start, sizeof start, "%s", whole);
    for (char *slash; !realpath(start[0] ? start : "/", resolved); *slash = '\0') {
        slash = strrchr(start, '/');
        if (!slash) {
            resolved[0] = '\0';
            break;
        }
    }
    if (!strcmp(resolved, "/"))
        resolved[0] = '\0';
    char *rest = whole + strlen(start);
    for (const char *part; (part = strsep(&rest, "/"));)
        if (part[0] && strcmp(part, ".") != 0)
            text_append(resolved, PATH_MAX, "/%s", part);
    text_append(resolved, PATH_MAX, "/");
}

static bool is_under(const char *path, const char *directory)
{
    char resolved[PATH_MAX];
    if (!directory[0])
        return true;
    resolve(resolved, path);
    return !strncmp(resolved, directory, strlen(directory));
}

static void visit_link(const char *link_name, void *context)
{
    static const char suffix[] = RECORD_SUFFIX SPOOL_LINK_SUFFIX;
    const struct listing *listing = context;
    const size_t length = strlen(link_name);
    if (length < sizeof suffix || strcmp(link_name + length - strlen(suffix), suffix) != 0)
        return;
    char name[NAME_MAX + 1] = "", destination[PATH_MAX] = "";
    text_append(name, sizeof name, "%.*s", (int)(length - strlen(SPOOL_LINK_SUFFIX)), link_name);
    sys(readlinkat, listing->spool, link_name, destination, sizeof destination - 1);
    if (destination[0] != '/' || strcmp(path_file_name(destination), name) != 0 ||
        !is_under(destination, listing->under))
        return;

    const int fd =
        (int)sys(openat, listing->spool, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    const struct spooled_record record = {
        .spool = listing->spool,
        .spool_path = listing->spool_path,
        .name = name,
        .link_name = link_name,
        .destination = destination,
        .fd = fd,
        .live = fd >= 0 && sys(flock, fd, LOCK_SH | LOCK_NB) == -EWOULDBLOCK,
    };
    listing->visit(&record, listing->context);
    if (fd >= 0)
        file_close(fd);
}

void spool_each(const char *directory,
                void (*visit)(const struct spooled_record *record, void *context), void *context)
{
    struct listing listing = {.visit = visit, .context = context};
    for (uint32_t index = 0; spool_place(listing.spool_path, index); index++) {
        listing.spool = spool_enter(listing.spool_path);
        if (listing.spool < 0)
            continue;
        if (directory)
            resolve(listing.under, directory);
        directory_each(listing.spool_path, visit_link, &listing);
        file_close(listing.spool);
    }
}
