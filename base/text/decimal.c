#include "base/text/text.h"

#include "base/text/ascii.h"

bool decimal_take(struct span *rest, double *number)
{
    double digits = 0, divisor = 1;
    bool has_digit = false, has_point = false;
    for (; rest->length; rest->at++, rest->length--) {
        const char next = *rest->at;
        if (next == '.' && !has_point) {
            has_point = true;
        } else if (ascii_is_digit(next)) {
            digits = 10 * digits + (next - '0');
            divisor *= has_point ? 10 : 1;
            has_digit = true;
        } else {
            break;
        }
    }
    *number = digits / divisor;
    return has_digit;
}
