#include "tools/lib/amount.h"

#include "base/decimal.h"

bool amount_parse(struct span text, const struct unit units[], double *amount)
{
    struct span rest = span_trim(text);
    double number = 0;
    decimal_take(&rest, &number);
    for (; units->name; units++)
        if (span_is(span_trim(rest), units->name)) {
            *amount = number * units->factor;
            return number > 0;
        }
    return false;
}
