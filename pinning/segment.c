#include "pinning/claims.h"

#include <stdbool.h>
#include <sys/shm.h>

#include "base/system/sys.h"

enum { ATTEMPTS = 8 };

struct segment {
    _Atomic uint64_t name; /* 0 while it is new */
    _Alignas(64) char contents[];
};

static bool could_be_ours(const struct shmid_ds *status, size_t size)
{
    return status->shm_segsz == size && (status->shm_perm.mode & 0777) == 0600 &&
           status->shm_perm.uid == (uid_t)sys(geteuid, 0);
}

static struct segment *find(uint64_t name, size_t size)
{
    struct shm_info totals;
    const long last = sys(shmctl, 0, SHM_INFO, &totals);
    for (long index = 0; index <= last; index++) {
        struct shmid_ds status = {0};
        const long id = sys(shmctl, index, SHM_STAT, &status);
        if (id < 0 || !(status.shm_perm.mode & SHM_DEST) || !could_be_ours(&status, size))
            continue;
        struct segment *found = sys_address(sys(shmat, id, NULL, 0));
        if (found && found->name == name)
            return found;
        if (found)
            sys(shmdt, found);
    }
    return NULL;
}

/* Those who come at the same time get the same segment by its key. Removal frees the key, so
 * whoever gets a new one must look again. Null also if the segment has gone meanwhile. */
static struct segment *create(uint64_t name, size_t size)
{
    const long id = sys(shmget, (uint32_t)(name >> 33) | 1, size, IPC_CREAT | 0600);
    struct shmid_ds status = {0};
    if (id < 0 || sys(shmctl, id, IPC_STAT, &status) < 0 || !could_be_ours(&status, size))
        return NULL;
    struct segment *const made = sys_address(sys(shmat, id, NULL, 0));
    struct segment *const older = find(name, size);
    if (made && older)
        sys(shmdt, made);
    else if (made)
        made->name = name;
    sys(shmctl, id, IPC_RMID, NULL);
    return older ? older : made;
}

void *segment_share(uint64_t name, size_t size)
{
    name |= 1;
    size += sizeof(struct segment);
    struct segment *segment = NULL;
    for (int attempt = 0; attempt < ATTEMPTS && !segment; attempt++)
        if (!(segment = find(name, size)))
            segment = create(name, size);
    return segment ? segment->contents : NULL;
}
