#include "tools/lib/value.h"

struct value value_covering(double number, double coverage)
{
    const bool estimated = coverage < 1 && !isnan(number);
    return (struct value){.number = number, .coverage = coverage, .estimated = estimated};
}

static int gravity(const struct value *value)
{
    return isnan(value->number) ? 3 : value->partial ? 2 : value->estimated;
}

static void take_marks(struct value *value, const struct value *input)
{
    if (input->estimated && (!value->estimated || input->coverage < value->coverage))
        value->coverage = input->coverage;
    value->estimated |= input->estimated;
    value->partial |= input->partial;
    value->may_have_wrapped |= input->may_have_wrapped;
}

void value_limit(struct value *value, struct value input)
{
    if (gravity(&input) > gravity(value))
        value->excuse = input.excuse;
    if (isnan(value->number) || isnan(input.number))
        *value = value_unavailable(value->excuse);
    else
        take_marks(value, &input);
}

void value_add(struct value *sum, struct value part)
{
    value_limit(sum, part);
    sum->number += part.number;
}

void total_take_marks(struct total *total, struct value part)
{
    /* Why a part is missing matters more than why one is inexact. */
    if (isnan(part.number) ? !total->unknown || !total->sum.excuse.reason
                           : !total->unknown && gravity(&part) > gravity(&total->sum))
        total->sum.excuse = part.excuse;
    if (!isnan(part.number))
        take_marks(&total->sum, &part);
}

struct value total_value(const struct total *total)
{
    if (!total->known)
        return total->unknown ? value_unavailable(total->sum.excuse) : VALUE_MEANINGLESS;
    struct value sum = total->sum;
    sum.partial |= total->unknown > 0;
    return sum;
}

static struct value statistic(const struct total *total, double number)
{
    struct value value = total_value(total);
    value.number = number;
    return total->known && !isnan(number) ? value : value_unavailable(value.excuse);
}

struct value total_known_min(const struct total *total)
{
    return statistic(total, total->unknown ? NAN : total->min);
}

struct value total_known_mean(const struct total *total)
{
    return statistic(total, total->unknown ? NAN : total->sum.number / (double)total->known);
}

struct value total_known_max(const struct total *total)
{
    return statistic(total, total->max);
}

double total_min(const struct total *total)
{
    return value_whole(total_known_min(total));
}

double total_mean(const struct total *total)
{
    return value_whole(total_known_mean(total));
}

double total_max(const struct total *total)
{
    return value_whole(total_known_max(total));
}
