/* The calls that are regions with PERFRT_REGIONS=io. The kernel counts the bytes of each, so what
 * they lack of its sum shows what else the program has used. */
#pragma once

enum io_role {
    IO_READS, /* these three take a descriptor first */
    IO_WRITES,
    IO_USES,
    IO_CLOSES,
    IO_OPENS,
    IO_OPENS_STREAM,
    IO_SENDS,  /* to its first argument, from its second */
    IO_COPIES, /* from its first, to its third */
};

/* FORM(symbol, the region's name, role); LARGE stands for a call and its form with 64. */
#define IO_CALLS(FORM, LARGE)                                                                      \
    FORM(read, read, IO_READS)                                                                     \
    FORM(__read_chk, read, IO_READS)                                                               \
    LARGE(pread, IO_READS)                                                                         \
    FORM(__pread_chk, pread, IO_READS)                                                             \
    FORM(__pread64_chk, pread, IO_READS)                                                           \
    FORM(readv, readv, IO_READS)                                                                   \
    LARGE(preadv, IO_READS)                                                                        \
    FORM(preadv2, preadv, IO_READS)                                                                \
    FORM(preadv64v2, preadv, IO_READS)                                                             \
    FORM(write, write, IO_WRITES)                                                                  \
    LARGE(pwrite, IO_WRITES)                                                                       \
    FORM(writev, writev, IO_WRITES)                                                                \
    LARGE(pwritev, IO_WRITES)                                                                      \
    FORM(pwritev2, pwritev, IO_WRITES)                                                             \
    FORM(pwritev64v2, pwritev, IO_WRITES)                                                          \
    LARGE(sendfile, IO_SENDS)                                                                      \
    FORM(copy_file_range, copy_file_range, IO_COPIES)                                              \
    FORM(fsync, fsync, IO_USES)                                                                    \
    FORM(fdatasync, fdatasync, IO_USES)                                                            \
    FORM(sync_file_range, sync_file_range, IO_USES)                                                \
    LARGE(ftruncate, IO_USES)                                                                      \
    LARGE(fallocate, IO_USES)                                                                      \
    LARGE(posix_fallocate, IO_USES)                                                                \
    LARGE(open, IO_OPENS)                                                                          \
    FORM(__open_2, open, IO_OPENS)                                                                 \
    FORM(__open64_2, open, IO_OPENS)                                                               \
    LARGE(openat, IO_OPENS)                                                                        \
    FORM(__openat_2, openat, IO_OPENS)                                                             \
    FORM(__openat64_2, openat, IO_OPENS)                                                           \
    LARGE(creat, IO_OPENS)                                                                         \
    LARGE(mkstemp, IO_OPENS)                                                                       \
    LARGE(mkostemp, IO_OPENS)                                                                      \
    LARGE(fopen, IO_OPENS_STREAM)                                                                  \
    LARGE(freopen, IO_OPENS_STREAM)                                                                \
    FORM(close, close, IO_CLOSES)
