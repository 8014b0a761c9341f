/* wrapped KIND: the cost of a cheap call into libc or libm, or of a timestamp. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/bench.h"

static void *(*volatile search)(const void *, size_t, const void *, size_t) = memmem;
static float (*volatile scale)(float, int) = ldexpf;

static void call_words(void)
{
    search("a", 1, "", 0);
}
static void call_float(void)
{
    scale(1, 2);
}

static int sink;

static void call_write(void)
{
    if (write(sink, "a", 1) != 1)
        abort();
}
static void call_putc(void)
{
    putc('a', stderr);
}

int main(int argc, char **argv)
{
    const char *kind = argc > 1 ? argv[1] : "";
    if (!strcmp(kind, "words"))
        print_cost(call_words);
    else if (!strcmp(kind, "float"))
        print_cost(call_float);
    else if (!strcmp(kind, "write") && (sink = open("/dev/null", O_WRONLY)) >= 0)
        print_cost(call_write);
    else if (!strcmp(kind, "putc") && freopen("/dev/null", "w", stderr) &&
             !setvbuf(stderr, NULL, _IOFBF, BUFSIZ))
        print_cost(call_putc);
    else
        print_cost(read_timestamp);
    return EXIT_SUCCESS;
}
