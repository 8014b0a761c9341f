/* Text as users type it. */
#include <criterion/criterion.h>

#include "base/text/invisible.h"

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

Test(base_text, what_looks_blank_is_trimmed_but_no_part_of_a_letter)
{
    cr_assert(span_is(span_trim(span_of("\ufeff \u00a0a\u00a0b\u200b\t\u202f")), "a\u00a0b"));
    cr_assert(span_is(span_trim(span_of("\u00e0\u0820")), "\u00e0\u0820")); /* both end in 0xa0 */
    cr_assert(span_is(span_trim(span_of("\xa0\xe2\x80")), "\xa0\xe2\x80"));
    cr_assert_eq(span_trim(span_of("\u00a0\ufeff")).length, 0);
}

Test(base_text, invisible_characters_are_shown_within_the_buffer)
{
    char roomy[64] = "a\u00a0\u00e9\ufeffz", tight[12] = "a\u00a0b\u00a0c";
    text_show_invisible(roomy, sizeof roomy);
    text_show_invisible(tight, sizeof tight);
    cr_assert_str_eq(roomy, "a<U+00A0 no-break space>\u00e9<U+FEFF byte-order mark>z");
    cr_assert_str_eq(tight, "a<U+00A0 no");
}
