/* Counters on every CPU of a large machine need more descriptors than the usual soft limit. Between
 * the two calls the hard limit applies; a command that starts later gets the limit that there was.
 */
#pragma once

#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FILE_LIMIT_SPARES = 8 };

struct file_limit {
    struct rlimit before;
    int spares[FILE_LIMIT_SPARES]; /* keep low numbers free for the time after */
};

static inline void file_limit_raise(struct file_limit *limit)
{
    for (uint32_t i = 0; i < FILE_LIMIT_SPARES; i++)
        limit->spares[i] = eventfd(0, EFD_CLOEXEC);
    getrlimit(RLIMIT_NOFILE, &limit->before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit->before.rlim_max, limit->before.rlim_max});
}

/* Does nothing with one of zeros. */
static inline void file_limit_lower(const struct file_limit *limit)
{
    if (!limit->before.rlim_max)
        return;
    setrlimit(RLIMIT_NOFILE, &limit->before);
    for (uint32_t i = 0; i < FILE_LIMIT_SPARES; i++)
        close(limit->spares[i]);
}
