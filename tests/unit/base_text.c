/* Text as users type it. */
#include <criterion/criterion.h>

#include "base/text/text.h"

Test(base_text, items_are_trimmed_and_ignore_case)
{
    struct span rest = span_of(" Cycles ,\tCS\r\n,"), item;
    cr_assert(span_next(&rest, ',', &item) && span_is(item, "cycles"));
    cr_assert(span_next(&rest, ',', &item) && span_is(item, "cs"));
    cr_assert(span_next(&rest, ',', &item) && item.length == 0);
    cr_assert_not(span_next(&rest, ',', &item));
}

Test(base_text, a_number_must_be_whole_and_fit)
{
    uint64_t number = 0;
    cr_assert(span_to_number(span_of("18446744073709551615"), 10, &number));
    cr_assert_eq(number, UINT64_MAX);
    cr_assert(span_to_number(span_of("fF"), 16, &number));
    cr_assert_eq(number, 255);
    cr_assert_not(span_to_number(span_of("18446744073709551616"), 10, &number));
    cr_assert_not(span_to_number(span_of("1a"), 10, &number));
    cr_assert_not(span_to_number(span_of(""), 10, &number));
}

Test(base_text, appending_stops_at_the_buffers_end)
{
    char buffer[6] = "ab";
    cr_assert(text_append(buffer, sizeof buffer, "%d", 123));
    cr_assert_not(text_append(buffer, sizeof buffer, "x"));
    cr_assert_str_eq(buffer, "ab123");
}
