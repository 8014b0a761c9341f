#include "tools/lib/process_room.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/machine/proc.h"
#include "base/system/file.h"
#include "base/text/text.h"

/* The limit is on the threads of a real user. */
static void add_own_threads(const char *name, void *sum)
{
    char status[4096];
    uint64_t pid = 0, user = 0, threads = 1;
    if (!span_to_number(span_of(name), 10, &pid) ||
        proc_read((int32_t)pid, "status", status, sizeof status) <= 0 ||
        !text_number_after(status, "\nUid:", &user) || user != getuid())
        return;
    text_number_after(status, "\nThreads:", &threads);
    *(uint64_t *)sum += threads;
}

static uint32_t count_room(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    char load[128];
    uint64_t threads = 0;
    getrlimit(RLIMIT_NPROC, &limit);
    if (limit.rlim_cur == RLIM_INFINITY || getuid() == 0)
        return ROOM_FOR_COMPANIONS;
    /* The number of all users' threads nearly always spares the search. */
    if (file_read_text("/proc/loadavg", load, sizeof load) > 0 &&
        text_number_after(load, "/", &threads) && threads + ROOM_FOR_COMPANIONS <= limit.rlim_cur)
        return ROOM_FOR_COMPANIONS;
    threads = 0;
    directory_each("/proc", add_own_threads, &threads);
    const uint64_t room = limit.rlim_cur > threads ? limit.rlim_cur - threads : 0;
    return room < ROOM_FOR_COMPANIONS ? (uint32_t)room : ROOM_FOR_COMPANIONS;
}

uint32_t process_room(void)
{
    static uint32_t room = UINT32_MAX;
    if (room == UINT32_MAX)
        room = count_room();
    return room;
}
