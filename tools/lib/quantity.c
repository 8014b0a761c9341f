#include "tools/lib/quantity.h"

#include <string.h>
#include <time.h>

#include "base/text/text.h"

/* Three significant digits, in the first unit that keeps the number below 1,000. */
static struct quantity scaled(double value, const char *const units[])
{
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    struct quantity result = {""};
    if (value >= 1e9)
        text_append(result.text, sizeof result.text, "%.2e %s", value, *units);
    else
        text_append(result.text, sizeof result.text, "%.*f %s", (value < 99.95) + (value < 9.995),
                    value, *units);
    return result;
}

struct quantity quantity_time(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    if (isnan(seconds))
        return (struct quantity){"n/a"};
    return seconds == 0 ? (struct quantity){"0 s"} : scaled(seconds * 1e9, units);
}

struct quantity quantity_count(double count)
{
    static const char *const units[] = {"M", "G", "T", "P", "E", NULL};
    if (isnan(count))
        return (struct quantity){"n/a"};
    if (count >= 1e7)
        return scaled(count / 1e6, units);

    struct quantity result = {""};
    if (count < 100) {
        text_append(result.text, sizeof result.text, "%.3g", count);
        return result;
    }
    char digits[sizeof "10000000"] = "";
    text_append(digits, sizeof digits, "%.0f", count);
    for (const char *digit = digits; *digit; digit++)
        text_append(result.text, sizeof result.text, "%s%c",
                    digit > digits && strlen(digit) % 3 == 0 ? "," : "", *digit);
    return result;
}

static struct quantity plain_text(double size, enum quantity_kind kind)
{
    static const char *const bytes[] = {"B", "kB", "MB", "GB", "TB", "PB", NULL};
    struct quantity result = {""};
    if (kind == QUANTITY_SECONDS || kind == QUANTITY_NANOSECONDS)
        return quantity_time(kind == QUANTITY_SECONDS ? size : size / 1e9);
    if (kind == QUANTITY_COUNT || kind == QUANTITY_REAL)
        return quantity_count(size);
    if (!isfinite(size))
        return (struct quantity){"n/a"};
    if (kind == QUANTITY_SHARE)
        text_append(result.text, sizeof result.text, "%.1f%%", 100 * size);
    else if (kind == QUANTITY_ID || size < 1000)
        text_append(result.text, sizeof result.text, kind == QUANTITY_ID ? "%.0f" : "%.0f B", size);
    else
        result = scaled(size, bytes);
    return result;
}

struct quantity quantity_text(struct value value, enum quantity_kind kind)
{
    struct quantity result = {""};
    if (!value.meaningless)
        text_append(result.text, sizeof result.text, "%s%s%s%s%s",
                    value.may_have_wrapped ? "!" : "", value.partial ? ">" : "",
                    value.estimated ? "~" : "", value.number < 0 ? "-" : "",
                    plain_text(fabs(value.number), kind).text);
    return result;
}

struct quantity quantity_of(uint64_t count, const char *one, const char *several)
{
    struct quantity result = quantity_count((double)count);
    text_append(result.text, sizeof result.text, " %s", count == 1 ? one : several);
    return result;
}

struct quantity quantity_date(uint64_t unix_ns, bool with_zone)
{
    const time_t time = (time_t)(unix_ns / 1000000000);
    struct quantity date = {""};
    struct tm local;
    if (localtime_r(&time, &local))
        strftime(date.text, sizeof date.text, with_zone ? "%F %T %Z" : "%F %T", &local);
    return date;
}
