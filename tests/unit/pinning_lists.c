/* CPU lists, skip masks and slots. */
#include <criterion/criterion.h>
#include <string.h>

#include "pinning/cpu_list.h"
#include "pinning/threads.h"

static struct problem problem;

static const char *parsed(const char *text)
{
    struct cpu_list list = {0};
    return cpu_list_parse(&list, span_of(text), &problem) ? cpu_list_text(&list) : "refused";
}

Test(pinning_lists, order_and_duplicates_are_kept)
{
    cr_expect_str_eq(parsed("3-1,1,8191"), "3,2,1,1,8191");
    cr_expect_str_eq(parsed(" 0 , 2 - 3\r\n"), "0,2,3");
}

Test(pinning_lists, bad_lists_are_refused)
{
    const char *const bad[] = {
        "", "0,", "0-", "-1", "1-2-3", "0 1", "0x1", "8192", "0-8191,0-8191,0"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_expect_str_eq(parsed(bad[i]), "refused", "%s", bad[i]);
}

Test(pinning_lists, a_list_grows_to_every_cpu)
{
    struct cpu_list list = {0};
    struct cpuset set;
    cr_assert(cpu_list_parse(&list, span_of("8191-0"), &problem));
    cpu_list_to_set(&list, &set);
    cr_expect_eq(cpuset_count(&set), 8192);
    cr_expect_eq(list.cpus[0], 8191);
}

Test(pinning_lists, masks_have_any_length)
{
    struct skip_mask mask;
    cr_assert(skip_mask_parse(&mask, span_of(" 0X1000000000000000000A "), &problem));
    for (uint32_t bit = 0; bit < 200; bit++)
        cr_expect_eq(skip_mask_has(&mask, bit), bit == 1 || bit == 3 || bit == 76, "bit %u", bit);
    cr_expect_not(skip_mask_parse(&mask, span_of("0x"), &problem));
    cr_expect_not(skip_mask_parse(&mask, span_of("1g"), &problem));
}

Test(pinning_lists, the_least_used_slot_comes_first)
{
    struct slots slots;
    cr_assert(slots_open(&slots, 3));
    for (uint32_t i = 0; i < 7; i++) {
        cr_expect_eq(slots_least_used(&slots), i % 3);
        slots_take(&slots, i % 3);
    }
    slots_free(&slots, 2);
    cr_expect_eq(slots_least_used(&slots), 2);
}
