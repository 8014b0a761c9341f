/* What a turn has worked out once, for threads that prepare later items: see in_order.h. */
#pragma once

#include <pthread.h>

#include "tools/lib/keyset.h"

struct memo {
    pthread_mutex_t lock;
    struct keyset keys;
    const void **answers; /* by id in `keys` */
    uint32_t count;
};

#define MEMO_START                                                                                 \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* Null if there is none yet. Then it is the caller's turn, to find the answer and add it. */
const void *memo_find(struct memo *memo, uint64_t scope, const char *text);
void memo_add(struct memo *memo, uint64_t scope, const char *text, const void *answer);

/* Only while no thread prepares anything. */
void memo_clear(struct memo *memo);
