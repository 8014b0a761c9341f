#include <criterion/criterion.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "tools/lib/digits.h"

static void expect_as_printf(double real)
{
    static const int precisions[] = {1, 4, 6, 9, 15};
    for (size_t p = 0; p < COUNT_OF(precisions); p++) {
        char own[DIGITS_SIZE + 1], wanted[64];
        *digits_of_real(own, real, precisions[p]) = '\0';
        snprintf(wanted, sizeof wanted, "%.*g", precisions[p], real);
        if (strcmp(own, wanted) != 0)
            cr_assert_fail("%a gives %s, not %s", real, own, wanted);
    }
}

Test(tools_digits, reals_at_the_edges_are_as_printf_has_them)
{
    static const double edges[] = {0,
                                   DBL_MAX,
                                   DBL_MIN,
                                   5e-324,
                                   INFINITY,
                                   0.5,
                                   1.5,
                                   2.5,
                                   8.5,
                                   9.5,
                                   0.125,
                                   1234.5,
                                   1235.5,
                                   9999.5,
                                   0.99995,
                                   999999999999999.5,
                                   99999999999999.95};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        expect_as_printf(edges[i]);
        expect_as_printf(-edges[i]);
    }
    for (int power = -14; power <= 17; power++) {
        double below = pow(10, power), above = below;
        for (int step = 0; step < 8; step++) {
            expect_as_printf(below);
            expect_as_printf(above);
            below = nextafter(below, 0);
            above = nextafter(above, INFINITY);
        }
    }
}

Test(tools_digits, scattered_reals_are_as_printf_has_them)
{
    uint64_t state = 1;
    for (int i = 0; i < 5000; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        expect_as_printf(ldexp((double)(state >> 11), i % 100 - 98));
        expect_as_printf(-(double)(state >> (24 + i % 40)) / 1e9);
        expect_as_printf((double)(state >> 50) / 64); /* many lie halfway */
    }
}

Test(tools_digits, integers_are_as_printf_has_them)
{
    static const int64_t integers[] = {
        0, 9, 10, -1, -100, 999999, 1000000000000000000, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        char own[DIGITS_SIZE + 1], wanted[64];
        *digits_of_integer(own, integers[i]) = '\0';
        snprintf(wanted, sizeof wanted, "%" PRId64, integers[i]);
        cr_expect_str_eq(own, wanted);
    }
}
