/* Small things that the module's files share. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

/* A file's times come from a clock that lags by up to one tick of the kernel. */
enum { FILE_TIME_LAG_NS = 10000000 };

static inline uint64_t ns_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline uint64_t ns_now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return ns_of(time);
}

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, room;                                                                      \
    }

/* False if the list has `most` items, or without memory. */
#define LIST_ADD(list, most, item)                                                                 \
    ((list)->count < (most) &&                                                                     \
     list_make_room(&(list)->items, (list)->count, &(list)->room, sizeof(__typeof__(item))) &&     \
     ((list)->items[(list)->count++] = (item), true))

#define LIST_INSERT(list, most, position, item)                                                    \
    (LIST_ADD(list, most, item) &&                                                                 \
     (memmove((list)->items + (position) + 1, (list)->items + (position),                          \
              ((list)->count - 1 - (position)) * sizeof(__typeof__(item))),                        \
      (list)->items[position] = (item), true))

static inline bool list_make_room(void *items_field, uint32_t count, uint32_t *room, size_t size)
{
    if (count < *room)
        return true;
    void *items;
    memcpy(&items, items_field, sizeof items);
    items = reallocarray(items, count + count / 2 + 8, size);
    if (!items)
        return false;
    memcpy(items_field, &items, sizeof items);
    *room = count + count / 2 + 8;
    return true;
}

#define LIST_SORT(list, compare)                                                                   \
    ((list)->count ? qsort((list)->items, (list)->count, sizeof *(list)->items, compare) : (void)0)

/* How many of the first `count` items, which are sorted by `start`, start at or before `key`. */
#define COUNT_UP_TO(items, count, key)                                                             \
    ({                                                                                             \
        uint32_t low = 0;                                                                          \
        for (uint32_t high = (uint32_t)(count); low < high;) {                                     \
            const uint32_t middle = low + (high - low) / 2;                                        \
            if ((items)[middle].start <= (key))                                                    \
                low = middle + 1;                                                                  \
            else                                                                                   \
                high = middle;                                                                     \
        }                                                                                          \
        low;                                                                                       \
    })
