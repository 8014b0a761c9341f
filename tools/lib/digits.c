#include "tools/lib/digits.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"

enum { MOST_POWER = 19, FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };

static const uint64_t POWERS[MOST_POWER + 1] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

/* Writes the last `count` digits of the number. */
static char *put_digits(char *text, uint64_t number, int count)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    int left = count;
    for (; left > 1; left -= 2, number /= 100)
        memcpy(text + left - 2, pairs + number % 100 * 2, 2);
    if (left)
        *text = (char)('0' + number % 10);
    return text + count;
}

char *digits_of_integer(char *text, int64_t integer)
{
    const uint64_t size = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    if (integer < 0)
        *text++ = '-';
    int count = 1;
    while (size >= POWERS[count])
        count++;
    return put_digits(text, size, count);
}

/* `size` times 10 to the `places`, rounded to even. This is exact: the twos of that power only move
 * the point, and the product of its fives and a double's 53 bits fits into 128. */
static uint64_t scaled(double size, int places)
{
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    const uint64_t one = UINT64_C(1) << FRACTION_BITS;
    const int low = places / 2, high = places - low;
    const uint64_t fives = (POWERS[low] >> low) * (POWERS[high] >> high);
    const int shift = EXPONENT_BIAS + FRACTION_BITS - (int)(bits >> FRACTION_BITS) - places;
    const unsigned __int128 product = (unsigned __int128)((bits & (one - 1)) | one) * fives;
    const unsigned __int128 half = (unsigned __int128)1 << (shift - 1);
    return (uint64_t)((product + half - 1 + (product >> shift & 1)) >> shift);
}

/* Where one of these lies a little below its power of ten, it is also rounded up to that. */
static const double FRACTIONS[] = {1,    1e-1, 1e-2, 1e-3,  1e-4,  1e-5, 1e-6,
                                   1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12};

static int exponent_of(double size)
{
    int exponent = 0;
    while (size < FRACTIONS[-exponent])
        exponent--;
    while (exponent >= 0 && size >= (double)(int64_t)POWERS[exponent + 1])
        exponent++;
    return exponent;
}

/* The last `places` digits follow a point, but not those that are only zeros. */
static char *put_with_point(char *text, uint64_t digits, int places)
{
    uint64_t fraction = digits % POWERS[places];
    text = digits_of_integer(text, (int64_t)(digits / POWERS[places]));
    if (!fraction)
        return text;
    for (; fraction % 10000 == 0; places -= 4)
        fraction /= 10000;
    for (; fraction % 10 == 0; places--)
        fraction /= 10;
    *text++ = '.';
    return put_digits(text, fraction, places);
}

char *digits_of_real(char *text, double real, int significant)
{
    enum { LEAST_PLAIN_EXPONENT = -4 };
    const double size = fabs(real);
    if (real == 0 && !signbit(real))
        return digits_of_integer(text, 0);
    if (!(size >= FRACTIONS[COUNT_OF(FRACTIONS) - 1] && size < (double)POWERS[significant] - 1))
        return text + snprintf(text, DIGITS_SIZE, "%.*g", significant, real);
    if (real < 0)
        *text++ = '-';
    int exponent = exponent_of(size);
    uint64_t digits = scaled(size, significant - 1 - exponent);
    if (digits == POWERS[significant]) {
        digits /= 10;
        exponent++;
    }
    if (exponent >= LEAST_PLAIN_EXPONENT)
        return put_with_point(text, digits, significant - 1 - exponent);
    text = mempcpy(put_with_point(text, digits, significant - 1), "e-", 2);
    return put_digits(text, (uint64_t)-exponent, 2);
}
