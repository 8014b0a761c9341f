/* The JSON writer. */
#include <criterion/criterion.h>
#include <math.h>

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
