#include "tools/lib/digits.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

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

/* `size` times 10 to the `places`, rounded to even. This is exact, as the product of a double's
 * 53 bits and any of the powers fits into 128. */
static uint64_t scaled(double size, int places)
{
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    const uint64_t one = UINT64_C(1) << FRACTION_BITS;
    const int shift = EXPONENT_BIAS + FRACTION_BITS - (int)(bits >> FRACTION_BITS);
    const unsigned __int128 product =
        (unsigned __int128)((bits & (one - 1)) | one) * POWERS[places];
    const unsigned __int128 half = (unsigned __int128)1 << (shift - 1);
    return (uint64_t)((product + half - 1 + (product >> shift & 1)) >> shift);
}

/* How many digits follow the point, or -1 if "%g" might give an exponent. */
static int places_for(double size, int significant)
{
    /* Each of these lies just above its power of ten, so no double is in between. */
    static const double fractions[] = {1e-1, 1e-2, 1e-3, 1e-4};
    if (!(size >= 1e-4 && size < (double)POWERS[significant] - 1))
        return -1;
    int places = significant - 1;
    if (size < 1)
        for (const double *least = fractions; places++, size < *least;)
            least++;
    for (int power = 1; size >= (double)(int64_t)POWERS[power]; power++)
        places--;
    return places;
}

char *digits_of_real(char *text, double real, int significant)
{
    const double size = fabs(real);
    int places = size == 0 ? 0 : places_for(size, significant);
    if (places < 0)
        return text + snprintf(text, DIGITS_SIZE, "%.*g", significant, real);
    if (signbit(real))
        *text++ = '-';
    const uint64_t all = size == 0 ? 0 : scaled(size, places);
    uint64_t fraction = all % POWERS[places];
    text = digits_of_integer(text, (int64_t)(all / POWERS[places]));
    if (!fraction)
        return text;
    for (; fraction % 10000 == 0; places -= 4)
        fraction /= 10000;
    for (; fraction % 10 == 0; places--)
        fraction /= 10;
    *text++ = '.';
    return put_digits(text, fraction, places);
}
