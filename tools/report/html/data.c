#include "tools/report/html/data.h"

#include <math.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"

enum { LONGEST_TEXT = 1000, MARK_ESTIMATE = 1, MARK_PARTIAL = 2, MARK_WRAP = 4 };

json_t *html_text(const char *bytes)
{
    if (!bytes)
        return json_null();
    SCOPED_STRING escaped = display_escaped(bytes, "");
    SCOPED_STRING cut = display_shortened(escaped, LONGEST_TEXT);
    return json_string(cut);
}

json_t *html_number(double value)
{
    if (!isfinite(value))
        return json_null();
    return fabs(value) < 1e6 && value == trunc(value) ? json_integer((json_int_t)value)
                                                      : json_real(value);
}

static json_t *marked_cell(double value, bool estimated, bool partial, bool may_have_wrapped)
{
    const int marks = (estimated ? MARK_ESTIMATE : 0) | (partial ? MARK_PARTIAL : 0) |
                      (may_have_wrapped ? MARK_WRAP : 0);
    return marks && isfinite(value) ? json_pack("[oi]", html_number(value), marks)
                                    : html_number(value);
}

json_t *html_cell(double value, bool estimated, bool partial)
{
    return marked_cell(value, estimated, partial, false);
}

json_t *html_socket_sum(struct total total, bool may_have_wrapped)
{
    if (!total.known && !total.unknown)
        return json_false();
    return marked_cell(total_sum(&total), total.sum.estimated, total.unknown > 0, may_have_wrapped);
}

json_t *html_sum(struct total total, double factor)
{
    return html_cell(total_sum(&total) * factor, total.sum.estimated, total.unknown > 0);
}

void html_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        allocated(NULL);
}

void html_write(FILE *out, json_t *value, uint32_t digits)
{
    const size_t flags =
        JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(digits);
    SCOPED_STRING json = allocated(json_dumps(allocated(value), flags));
    /* Both "</script" and "<!--" change how a browser reads on. JSON has "<" only in strings. */
    for (const char *rest = json; *rest;) {
        const size_t plain = strcspn(rest, "<");
        fwrite(rest, 1, plain, out);
        rest += plain;
        if (*rest) {
            fputs("\\u003c", out);
            rest++;
        }
    }
    json_decref(value);
}

void html_open_data(FILE *out, const char *name)
{
    fprintf(out, "<script type=\"application/json\" id=\"data-%s\">", name);
}

void html_close_data(FILE *out)
{
    fputs("</script>\n", out);
}

void html_put_data(FILE *out, const char *name, json_t *value)
{
    html_open_data(out, name);
    html_write(out, value, HTML_FINE_DIGITS);
    html_close_data(out);
}
