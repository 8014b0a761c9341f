/* marked_io CASE: reads and writes known amounts, in the current directory. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <perfrt.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (void)(fputs(#condition "\n", stderr), exit(1)))

static char bytes[1 << 20];
static int ends[2];
static sigjmp_buf back;

static int create(const char *name)
{
    const int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0640);
    CHECK(fd >= 0);
    return fd;
}

static void put(int fd, size_t size)
{
    CHECK(write(fd, bytes, size) == (ssize_t)size);
}

static void *write_and_end(void *size)
{
    put(create("/dev/null"), (size_t)size);
    return NULL;
}

static void run_thread(void *(*function)(void *), size_t argument)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, function, (void *)argument));
    pthread_join(thread, NULL);
}

static void run_child(void)
{
    if (!fork()) {
        perfrt_begin("child");
        perfrt_end("child");
        write_and_end((void *)70000);
        _exit(0);
    }
    wait(NULL);
}

static void family(void)
{
    run_thread(write_and_end, 2000);
    run_child();
    write_and_end((void *)300);
}

static void short_threads(void)
{
    for (int i = 0; i < 40; i++)
        run_thread(write_and_end, 100);
}

static void short_threads_and_child(void)
{
    short_threads();
    run_child();
}

static void replaced(void)
{
    family();
    execl("/nonexistent", "none", NULL);
    execl("/proc/self/exe", "marked_io", "short_threads", NULL);
}

static void many_markers(void)
{
    for (int i = 0; i < 20000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i % 4000);
        perfrt_begin(name);
        perfrt_end(name);
    }
}

static void unflushed(void)
{
    fwrite(bytes, 1, 100, fopen("left", "w"));
    fwrite(bytes, 1, 20, stdout);
}

static void never_flushed(void)
{
    unflushed();
    _exit(0);
}

static void hidden(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

static void calls(void)
{
    const struct iovec parts[] = {{bytes, 10}, {bytes, 20}};
    const int fd = create("a"), copy = openat(AT_FDCWD, "b", O_WRONLY | O_CREAT, 0600);
    struct stat status;
    CHECK(!fstat(fd, &status) && (status.st_mode & 0700) == 0600);
    perfrt_begin("output");
    put(fd, 1000);
    CHECK(writev(fd, parts, 2) == 30 && pwrite(fd, bytes, 70, 1030) == 70 && !fsync(fd));
    perfrt_end("output");
    CHECK(pread(fd, bytes, sizeof bytes, 100) == 1000 && preadv(fd, parts, 2, 0) == 30);
    CHECK(sendfile(copy, fd, &(off_t){0}, 500) == 500);
    CHECK(copy_file_range(fd, &(off_t){0}, copy, NULL, 60, 0) == 60);
    CHECK(read(copy, bytes, 1) == -1 && errno == EBADF);
    CHECK(open("missing", O_RDONLY) == -1 && errno == ENOENT);
    errno = EDOM;
    CHECK(!close(fd) && errno == EDOM && close(fd) == -1 && errno == EBADF);
    CHECK(syscall(SYS_write, copy, bytes, 7) == 7);
}

static void characters(void)
{
    FILE *const file = fopen("text", "w+");
    for (int i = 0; i < 500000; i++)
        putc_unlocked('x', file), fprintf(file, "%d", i % 10);
    rewind(file);
    while (getc(file) != EOF) {
    }
    fclose(file);
}

/* Each file's name is the number of bytes that it gets. */
static void descriptors(void)
{
    const int fd = create("1");
    put(dup(fd), 1);
    dup2(create("2"), fd);
    put(fd, 2);
    for (int size = 3; size <= 5; size++) {
        const char name[] = {(char)('0' + size), 0};
        syscall(SYS_close, fd);
        CHECK(syscall(SYS_openat, AT_FDCWD, name, O_WRONLY | O_CREAT, 0600) == fd);
        put(fd, (size_t)size);
        unlink(name);
    }
    const int moved = create("old");
    rename("old", "6");
    put(moved, 6);
    put(STDOUT_FILENO, 7);
    CHECK(!pipe(ends));
    put(ends[1], 8);
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    put(ends[1], 9);
    put(fd, 10);
    if (!fork())
        _exit(write(moved, bytes, 11) != 11);
    wait(NULL);
}

static void many_files(void)
{
    for (int i = 0; i < 4200; i++) {
        char name[16];
        snprintf(name, sizeof name, "f%d", i);
        const int fd = create(name);
        put(fd, 1);
        close(fd);
        unlink(name);
    }
}

static void *read_for_ever(void *unused)
{
    CHECK(read(ends[0], bytes, 1) < 0);
    return unused;
}

static void feed_reader(int signal)
{
    (void)signal;
    put(ends[1], 5);
}

static void jump_back(int signal)
{
    siglongjmp(back, signal);
}

static void after_a_while(void (*handler)(int))
{
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
}

static void interrupted(void)
{
    const int fd = create("after");
    CHECK(!pipe(ends));
    pthread_t thread;
    void *result = NULL;
    CHECK(!pthread_create(&thread, NULL, read_for_ever, NULL) && !pthread_cancel(thread));
    CHECK(!pthread_join(thread, &result) && result == PTHREAD_CANCELED);

    after_a_while(feed_reader);
    CHECK(read(ends[0], bytes, 100) == 5);
    if (!sigsetjmp(back, 1)) {
        after_a_while(jump_back);
        read_for_ever(NULL);
    }
    /* NOLINTBEGIN(*vfork*,*Vfork*): programs do this */
    if (!vfork())
        _exit(write(fd, bytes, 1000) != 1000);
    /* NOLINTEND(*vfork*,*Vfork*) */
    wait(NULL);
    put(fd, 3);
}

int main(int argc, char **argv)
{
#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(family),        CASE(short_threads), CASE(short_threads_and_child),
                 CASE(replaced),      CASE(many_markers),  CASE(unflushed),
                 CASE(never_flushed), CASE(hidden),        CASE(calls),
                 CASE(characters),    CASE(descriptors),   CASE(many_files),
                 CASE(interrupted)};
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(argv[1], cases[i].name))
            return cases[i].run(), 0;
    return 2;
}
