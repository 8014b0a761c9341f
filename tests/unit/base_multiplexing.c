#include <criterion/criterion.h>

#include "base/records/multiplexing.h"

Test(base_multiplexing, a_little_less_than_always_is_exact)
{
    cr_expect_eq(multiplexed_coverage(9996, 10000), 1);
    cr_expect_eq(multiplexed_coverage(0, 0), 1);
    cr_expect_eq(multiplexed_coverage(2500, 10000), 0.25);
    cr_expect_eq(multiplexed_coverage(0, 10000), 0);
}
