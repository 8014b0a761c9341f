#include "tests/fuzz/support/reports.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/support/target.h"
#include "tools/lib/memory.h"

static const char *path = FUZZ_RECORD;

char *fuzz_render(uint32_t (*format)(const struct report *report), bool all)
{
    SCOPED void *owner = new_owner();
    struct catalog catalog = {0};
    OWNED_BY(owner)
        catalog_add(&catalog, path);
    struct builder text;
    const struct report report = {.out = builder_start(&text),
                                  .catalog = &catalog,
                                  .run = catalog_choose(&catalog, NULL),
                                  .paths = {&path, 1},
                                  .width = all ? 200 : 80,
                                  .all = all};
    bool reported = false;
    OWNED_BY(owner)
        reported = report.run && format(&report);
    char *const rendered = builder_finish(&text);
    if (reported)
        return rendered;
    release(rendered);
    return NULL;
}

bool fuzz_is_safe_on_a_terminal(const char *text, const char *allowed)
{
    if (!text)
        return false;
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        if ((*at < ' ' && !strchr(allowed, *at)) || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
            return false;
    json_t *const string = json_string(text);
    json_decref(string);
    return string != NULL;
}

bool fuzz_is_json(const char *text)
{
    json_t *const parsed = json_loads(text, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    json_decref(parsed);
    return parsed != NULL;
}

bool fuzz_check_sampled_formats(void)
{
    SCOPED_STRING json = fuzz_render(report_json, false);
    if (!json)
        return false;
    SCOPED_STRING trace = fuzz_render(report_trace, false);
    SCOPED_STRING samples = fuzz_render(report_samples, false);
    SCOPED_STRING html = fuzz_render(report_html, false);
    REQUIRE(fuzz_is_json(json));
    REQUIRE(fuzz_is_json(trace));
    REQUIRE(fuzz_is_safe_on_a_terminal(samples, "\r\n\t"));
    REQUIRE(fuzz_is_safe_on_a_terminal(html, "\n") && !strstr(html, "<!--"));
    return true;
}
