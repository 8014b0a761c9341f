/* The runtime's allocator. */
#include <criterion/criterion.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/memory.h"

Test(base_memory, a_reused_block_is_zeroed_and_aligned)
{
    static const char zeros[100];
    char *first = memory_take(sizeof zeros);
    memset(first, 1, sizeof zeros);
    memory_give(first, sizeof zeros);
    char *second = memory_take(sizeof zeros);
    cr_assert_eq(second, first);
    cr_assert_eq((uintptr_t)second % 64, 0);
    cr_assert_arr_eq(second, zeros, sizeof zeros);
}

Test(base_memory, a_forked_child_inherits_only_what_is_kept)
{
    volatile char *taken = memory_take(1), *kept = memory_keep(1);
    *taken = *kept = 1;
    const pid_t child = fork();
    if (child == 0)
        _exit(*taken * 2 + *kept);
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(WEXITSTATUS(status), 1);
}
