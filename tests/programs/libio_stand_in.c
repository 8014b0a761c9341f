/* Carries write() out through another call, as libraries for tracing or burst buffers do. */
#include <sys/uio.h>
#include <unistd.h>

ssize_t write(int fd, const void *buf, size_t n)
{
    return writev(fd, &(struct iovec){(void *)buf, n}, 1);
}
