/* The JSON writer. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "tools/lib/json.h"
#include "tools/lib/memory.h"

Test(tools_json, any_bytes_and_numbers)
{
    struct builder builder;
    struct json json = {.out = builder_start(&builder), .compact = true, .in_html = true};
    IN_OBJECT(&json, NULL) {
        json_put_text(&json, "\"\\", "</\n\x1b\xc3\xa9\xf0\x9f\x98\x80");
        /* Too long, a surrogate, beyond Unicode, and cut short. */
        json_put_text(&json, "bad", "\xc0\x80|\xed\xa0\x80|\xf4\x90\x80\x80|\xe2\x82");
        IN_ARRAY(&json, "n") {
            json_put_number(&json, NULL, 0x1p53);
            json_put_number(&json, NULL, 0x1p63);
            json_put_real(&json, NULL, 2);
            json_put_number(&json, NULL, NAN);
            json_put_real(&json, NULL, INFINITY);
        }
    }
    SCOPED_STRING text = builder_finish(&builder);
    cr_expect_str_eq(text, "{\"\\\"\\\\\":\"\\u003C/\\n\\u001B\\u00E9\\uD83D\\uDE00\","
                           "\"bad\":\"\\uFFFD\\uFFFD|\\uFFFD\\uFFFD\\uFFFD|"
                           "\\uFFFD\\uFFFD\\uFFFD\\uFFFD|\\uFFFD\\uFFFD\","
                           "\"n\":[9007199254740992,9.22337203685478e+18,2.0,null,null]}");
}

Test(tools_json, escapes_and_numbers_may_fall_anywhere_in_its_buffer)
{
    enum { LONGEST = 2 * sizeof((struct json){0}).bytes };
    static char plain[LONGEST + 1];
    memset(plain, 'a', LONGEST);
    for (int length = 0; length <= LONGEST; length++) {
        struct builder builder;
        struct json json = {.out = builder_start(&builder)};
        SCOPED_STRING key = new_string("%.*s\xf0\x9f\x98\x80", length, plain);
        IN_OBJECT(&json, NULL)
            json_put_real(&json, key, -1.23456789012345e-100);
        SCOPED_STRING text = builder_finish(&builder);
        SCOPED_STRING wanted =
            new_string("{\"%.*s\\uD83D\\uDE00\": -1.23456789012345e-100}\n", length, plain);
        if (strcmp(text, wanted) != 0)
            cr_assert_fail("%s", text);
    }
}
