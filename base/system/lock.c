#include "base/system/lock.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>

#include "base/compiler.h"
#include "base/system/checkers.h"
#include "base/system/fork_local.h"
#include "base/system/sys.h"

enum { FREE, HELD, CONTENDED };

bool lock_is_mine(void)
{
    return __atomic_load_n(&fork_local()->lock.owner, __ATOMIC_RELAXED) ==
           (uintptr_t)pthread_self();
}

static bool may_block_signals(void)
{
    uint64_t set;
    return sys_is_allowed(rt_sigprocmask, SIG_SETMASK, &set, 0, sizeof set);
}

static bool block_signals(struct fork_local *local, uint64_t *before)
{
    /* The kernel kills a process that has blocked the signal for a fault. */
    const uint64_t blocked = ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) |
                               SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS));
    __atomic_add_fetch(&local->lock.blockers, 1, __ATOMIC_SEQ_CST);
    if (may_block_signals() && !sys(rt_sigprocmask, SIG_BLOCK, &blocked, before, sizeof blocked))
        return true;
    __atomic_sub_fetch(&local->lock.blockers, 1, __ATOMIC_SEQ_CST);
    return false;
}

static THREAD_LOCAL uint32_t sleeps;

/* Not for ever: a new filter may keep the holder from waking us. */
static void sleep_on(uint32_t *word, uint32_t value)
{
    const struct timespec patience = {.tv_sec = 1};
    sleeps += sys(futex, word, FUTEX_WAIT_PRIVATE, value, &patience) == 0;
}

uint32_t lock_sleeps(void)
{
    return sleeps;
}

void lock_take(void)
{
    struct fork_local *const local = fork_local();
    if (lock_is_mine()) {
        local->lock.depth++;
        return;
    }
    uint64_t before = 0;
    const bool blocked = block_signals(local, &before);

    uint32_t expected = FREE;
    if (!__atomic_compare_exchange_n(&local->lock.word, &expected, HELD, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        while (__atomic_exchange_n(&local->lock.word, CONTENDED, __ATOMIC_ACQUIRE) != FREE)
            sleep_on(&local->lock.word, CONTENDED);

    __atomic_store_n(&local->lock.owner, (uintptr_t)pthread_self(), __ATOMIC_RELAXED);
    local->lock.depth = 1;
    local->lock.blocks_signals = blocked;
    local->lock.is_only_thread = false;
    local->lock.signal_mask = before;
    local->lock.float_state = float_state_hold();
    race_checker_skip_thread(true);
}

void lock_release(void)
{
    INVARIANT(lock_is_mine());
    struct fork_local *const local = fork_local();
    if (--local->lock.depth > 0)
        return;

    race_checker_skip_thread(false);
    const bool blocked = local->lock.blocks_signals;
    const uint64_t before = local->lock.signal_mask;
    float_state_restore(&local->lock.float_state);
    __atomic_store_n(&local->lock.owner, 0, __ATOMIC_RELAXED);
    /* Pairs with the acquiring operations in lock_take(). */
    if (__atomic_exchange_n(&local->lock.word, FREE, __ATOMIC_RELEASE) == CONTENDED)
        sys(futex, &local->lock.word, FUTEX_WAKE_PRIVATE, 1);
    if (!blocked)
        return;
    sys_unchecked(rt_sigprocmask, SIG_SETMASK, &before, 0, sizeof before);
    __atomic_sub_fetch(&local->lock.blockers, 1, __ATOMIC_SEQ_CST);
}

bool lock_blocks_signals(void)
{
    return fork_local()->lock.blocks_signals;
}

void lock_await_unblocking(void)
{
    /* A fraction of a second, since a handler may have jumped away from the count's decrement. */
    uint32_t turns = may_block_signals() ? 0 : 1 << 28;
    while (turns && __atomic_load_n(&fork_local()->lock.blockers, __ATOMIC_SEQ_CST))
        turns--;
}
