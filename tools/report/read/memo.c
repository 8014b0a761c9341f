#include "tools/report/read/memo.h"

#include "tools/report/read/in_order.h"

static const void *look_up(struct memo *memo, uint64_t scope, const char *text)
{
    pthread_mutex_lock(&memo->lock);
    const struct key *key = keyset_find(&memo->keys, scope, text);
    const void *answer = key ? memo->answers[key->id] : NULL;
    pthread_mutex_unlock(&memo->lock);
    return answer;
}

const void *memo_find(struct memo *memo, uint64_t scope, const char *text)
{
    const void *answer = look_up(memo, scope, text);
    if (answer)
        return answer;
    await_turn();
    return look_up(memo, scope, text); /* an earlier turn may have added it meanwhile */
}

void memo_add(struct memo *memo, uint64_t scope, const char *text, const void *answer)
{
    pthread_mutex_lock(&memo->lock);
    OWNED_BY(NULL) {
        const uint32_t id = keyset_add(&memo->keys, scope, text)->id;
        *ELEMENT(memo->answers, memo->count, id) = answer;
    }
    pthread_mutex_unlock(&memo->lock);
}

void memo_clear(struct memo *memo)
{
    release(memo->keys.keys);
    release(memo->answers);
    *memo = (struct memo)MEMO_START;
}
