#include "base/system/streams.h"

#include <stdio.h>
#include <stdio_ext.h>

#include "base/system/sys.h"

enum { MOST_STREAMS = 65536 };

static void offer(FILE *stream, void (*visit)(int, size_t, void *), void *context)
{
    const size_t bytes = __fpending(stream);
    const int fd = bytes ? fileno_unlocked(stream) : -1;
    if (fd >= 0)
        visit(fd, bytes, context);
}

#ifdef __GLIBC__
extern FILE *glibc_streams __asm__("_IO_list_all") __attribute__((weak));

/* The list's lock may be held by a thread that waits for ours, so a stream may be going. */
static bool is_stream(const FILE *stream)
{
    const bool is_standard = stream == stdin || stream == stdout || stream == stderr;
    return stream &&
           (is_standard || (address_is_readable(stream) && address_is_readable(&stream->_mode))) &&
           (uint32_t)stream->_flags >> 16 == 0xfbad;
}
#endif

void streams_each_unwritten(void (*visit)(int fd, size_t bytes, void *context), void *context)
{
#ifdef __GLIBC__
    if (&glibc_streams) {
        FILE *stream = glibc_streams;
        for (uint32_t i = 0; i < MOST_STREAMS && is_stream(stream); i++, stream = stream->_chain)
            offer(stream, visit, context);
        return;
    }
#endif
    offer(stdout, visit, context);
    offer(stderr, visit, context);
}
