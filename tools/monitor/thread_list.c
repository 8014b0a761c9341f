#include "tools/monitor/sources.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static int is_thread(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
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
    struct dirent **entries;
    const int count = scandir(path, &entries, is_thread, versionsort);
    if (count < 0)
        return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -errno : -ESRCH;
    list->tids = calloc((size_t)count + 1, sizeof *list->tids);
    for (int i = 0; i < count; i++) {
        if (list->tids)
            list->tids[list->count++] = atoi(entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return !list->tids ? -ENOMEM : count ? 0 : -ESRCH;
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
