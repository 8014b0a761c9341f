/* Builds this process's record in memory, for the runtime and for the tools alike. Blocks never
 * move. Every call needs the lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/records/format.h"
#include "base/text/text.h"

/* A run of whole pages. */
struct record_chunk {
    char *at;
    uint32_t offset, size;
    struct record_chunk *next;
    char *in_file; /* while `at` is a private copy of a sealed file: see markers/record_seal.h */
};

struct record_writer {
    struct record_header *header;
    struct record_chunk *first;
    uint32_t used;
    uint32_t mapped; /* how much of it markers/record_file.c has mapped from a file */
    /* Called when a chunk was added, if not null. It may add blocks. */
    void (*chunk_added)(struct record_chunk *chunk);
};

extern __attribute__((visibility("hidden"))) struct record_writer record_writer;

/* Of this process, starting now. It needs no lock. */
struct record_header record_blank_header(void);

/* Starts a record with the process's and the host's identity, and forgets any earlier one, which in
 * a forked child is the parent's. Null without memory. */
struct record_header *record_start(void);
const char *record_host_name(void);

/* A zeroed block, or null. Readers see it only after record_commit(). */
void *record_reserve(enum record_block_type type, size_t size, record_ref *ref);
void record_commit(void);

/* These return 0 without memory. */
record_ref record_add_text(enum record_text_key key, struct span text);
record_ref record_add_joined(enum record_text_key key, const struct span *parts, size_t count);

/* A RECORD_TEXT_STRING, stored once however often it is asked for; 0 for null. For the few texts
 * that many blocks share. */
record_ref record_shared_string(const char *text);

/* Writes the record as it is now, with a checksum unless its state is RECORD_RUNNING. Other threads
 * may go on counting. Returns 0 or a negative errno; suits file_create_whole(). */
int record_write(int fd, void *unused);
int record_write_at(int fd, uint32_t offset);

/* Likewise, but unsealed and with its spare room, for a file that will be mapped. */
int record_write_chunks(int fd, void *unused);
