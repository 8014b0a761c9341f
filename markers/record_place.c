#include "markers/record_place.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/records/spool.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"

enum { MOST_BELOW_OUT = 512, PATH_SIZE = PATH_MAX + MOST_BELOW_OUT, NAME_SIZE = 112 };

struct record_place {
    char name[NAME_SIZE], partial_name[NAME_SIZE], link_name[NAME_SIZE];
    uint32_t levels; /* of directories below the result directory */
    char *directory, *path, *partial_path;
    struct problem spool_problem;
    char spool[PATH_MAX], spooled_path[PATH_SIZE];
};

struct record_place *record_place_choose(const struct run *run, const char *host_name,
                                         const struct record_header *header)
{
    /* No more than is needed, since each page that is touched costs a fault. */
    const size_t size = strlen(run->out) + MOST_BELOW_OUT;
    struct record_place *const place = memory_take(sizeof *place);
    if (!place || !(place->directory = memory_take(3 * size))) {
        memory_give(place, sizeof *place);
        return NULL;
    }
    place->path = place->directory + size;
    place->partial_path = place->path + size;
    place->name[0] = place->directory[0] = '\0'; /* a page that is first read faults twice */
    char host[65];
    run_file_name(host, sizeof host, host_name);
    text_append(place->name, NAME_SIZE, "%s-%d-%08x" RECORD_SUFFIX, host, header->pid,
                run_random());
    text_append(place->partial_name, NAME_SIZE, "%s" FILE_PARTIAL_SUFFIX, place->name);
    text_append(place->link_name, NAME_SIZE, "%s" SPOOL_LINK_SUFFIX, place->name);

    text_append(place->directory, size, "%s/%s", run->out, run->id);
    place->levels = 1;
    /* Some launchers do not tell the job's size. */
    if (header->rank >= RUN_BLOCK_RANKS || (header->rank >= 0 && header->ranks > RUN_BLOCK_RANKS)) {
        const int32_t first = header->rank - header->rank % RUN_BLOCK_RANKS;
        text_append(place->directory, size, "/" RUN_BLOCK_PREFIX "%05d-%05d", first,
                    first + (RUN_BLOCK_RANKS - 1));
        place->levels++;
    }
    text_append(place->path, size, "%s/%s", place->directory, place->name);
    text_append(place->partial_path, size, "%s/%s", place->directory, place->partial_name);
    return place;
}

int record_place_make_directory(const struct record_place *place, bool whole_tree)
{
    return directory_make(place->directory, whole_tree ? UINT32_MAX : place->levels);
}

/* The link comes first and goes last, so that no record lies there without its destination. */
static int write_to_spool(struct record_place *place, int (*fill)(int fd, void *context),
                          void *context)
{
    const int spool = spool_open(place->spool, &place->spool_problem);
    if (spool < 0)
        return spool;
    place->spooled_path[0] = '\0';
    text_append(place->spooled_path, PATH_SIZE, "%s/%s", place->spool, place->name);
    int result = (int)sys(symlinkat, place->path, spool, place->link_name);
    if (result == 0) {
        result = file_create_whole(spool, place->name, place->partial_name, fill, context);
        if (result < 0)
            sys(unlinkat, spool, place->link_name, 0);
    }
    file_close(spool);
    return result;
}

int record_place_write(struct record_place *place, enum record_home home,
                       int (*fill)(int fd, void *context), void *context)
{
    if (home == HOME_SPOOL)
        return write_to_spool(place, fill, context);
    return file_create_whole(AT_FDCWD, place->path, place->partial_path, fill, context);
}

const char *record_place_spool_problem(const struct record_place *place)
{
    return place->spool_problem.text[0] ? place->spool_problem.text : NULL;
}

const char *record_place_path(const struct record_place *place, enum record_home home)
{
    return home == HOME_SPOOL ? place->spooled_path : place->path;
}

static int remove_from_spool(void *context)
{
    const struct record_place *place = context;
    const int spool = spool_enter(place->spool);
    if (spool < 0)
        return spool;
    sys(unlinkat, spool, place->name, 0);
    sys(unlinkat, spool, place->link_name, 0);
    file_close(spool);
    return 0;
}

void record_place_remove(const struct record_place *place, enum record_home home)
{
    if (home == HOME_RESULTS)
        sys(unlinkat, AT_FDCWD, place->path, 0);
    else
        with_private_table(remove_from_spool, (void *)place);
}
