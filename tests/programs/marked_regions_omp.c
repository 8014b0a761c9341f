/* Parallel regions whose times and counts are known. Tests find the constructs by their comments.
 */
#include <omp.h>
#include <sys/mman.h>

#include "perfrt.h"
#include "tests/programs/extra_time.h"

/* Twice: thread n works for 10 + 20 n ms. Between them, main sleeps. */
static __attribute__((noinline)) void uneven(void)
{
    for (int call = 0; call < 2; call++) {
#pragma omp parallel num_threads(2) /* uneven */
        {
            perfrt_begin("inside");
            burn_noting_extra(10 + 20 * omp_get_thread_num());
            perfrt_end("inside");
        }
        sleep_ms(150);
    }
}

/* Barriers inside a region do not end it. */
static void pass_barriers(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for
        for (int i = 0; i < 2; i++)
            burn_noting_extra(5);
#pragma omp barrier
#pragma omp single
        burn_ms(1);
        burn_noting_extra(10);
    }
}

static void inner_barriers(void)
{
    run_noting_extra(pass_barriers, 31);
}

static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
#pragma omp parallel num_threads(2)
        burn_ms(1);
        burn_ms(1);
    }
}

static void alone(void)
{
    for (int call = 0; call < 3; call++) {
#pragma omp parallel num_threads(1)
        burn_ms(2);
    }
    perfrt_begin("after");
    perfrt_end("after");
}

/* 40 ms of tasks, which run while the team waits at the region's end. */
static void run_tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    for (int i = 0; i < 8; i++) {
#pragma omp task
        burn_noting_extra(5);
    }
}

static void tasks(void)
{
    run_noting_extra(run_tasks, 40);
}

static void *touch(void *count)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)count * page;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        pages[at] = 1;
    burn_noting_extra(10);
    return NULL;
}

/* 1,000 pages on main, 2,000 on a pool's thread and 3,000 on one that comes and goes. */
static void touch_on_three_threads(void)
{
#pragma omp parallel num_threads(2)
    touch(omp_get_thread_num() ? (void *)2000 : (void *)1000);
    join_thread(start_thread(touch, (void *)3000));
}

static void process_wide(void)
{
#pragma omp parallel num_threads(2)
    touch((void *)500);

    CHECK_EQUAL(perfrt_begin_all("library"), 0);
    run_noting_extra(touch_on_three_threads, 60); /* with the faults */
    CHECK_EQUAL(perfrt_end_all("library"), 0);

    join_thread(start_thread(touch, (void *)500));
    CHECK_EQUAL(perfrt_end_all("library"), -ENOENT);
    CHECK_EQUAL(perfrt_begin_all(NULL), -EINVAL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"uneven", uneven}, {"inner-barriers", inner_barriers},
        {"nested", nested}, {"alone", alone},
        {"tasks", tasks},   {"process-wide", process_wide},
    };
    omp_get_max_threads(); /* the runtime's start is no extra time */
    const int status = run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
    printf("%lld\n", (long long)extra_ns);
    return status;
}
