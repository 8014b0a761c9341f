#include "tools/monitor/thread_list.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/system/file.h"
#include "base/text/text.h"

struct listing {
    struct thread_list *list;
    int error;
};

static void add_thread(const char *name, void *context)
{
    struct listing *const listing = context;
    struct thread_list *const list = listing->list;
    uint64_t tid;
    if (!span_to_number(span_of(name), 10, &tid))
        return;
    if (list->count == list->capacity) {
        const uint32_t capacity = 2 * list->capacity + 16;
        int32_t *const longer = realloc(list->tids, capacity * sizeof *longer);
        if (!longer) {
            listing->error = -ENOMEM;
            return;
        }
        list->tids = longer;
        list->capacity = capacity;
    }
    list->tids[list->count++] = (int32_t)tid;
}

static int compare_tids(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

int thread_list_read(struct thread_list *list, int32_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    *list = (struct thread_list){0};
    struct listing listing = {list, 0};
    const int error = directory_each(path, add_thread, &listing);
    if (error == -EMFILE || error == -ENFILE)
        return error;
    if (!list->count)
        return listing.error ? listing.error : -ESRCH;
    qsort(list->tids, list->count, sizeof *list->tids, compare_tids);
    return listing.error;
}

int32_t thread_list_find(const struct thread_list *list, int32_t tid)
{
    const int32_t *const found =
        list->count ? bsearch(&tid, list->tids, list->count, sizeof tid, compare_tids) : NULL;
    return found ? (int32_t)(found - list->tids) : -1;
}

bool thread_list_within(const struct thread_list *part, const struct thread_list *whole)
{
    for (uint32_t i = 0; i < part->count; i++)
        if (thread_list_find(whole, part->tids[i]) < 0)
            return false;
    return true;
}
