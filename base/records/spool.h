/* The spool: a private directory on this host, where records are mapped while their result
 * directory is no safe place for that. Beside each record lies a symbolic link whose text is the
 * record's destination. Everything here needs settings_load(), and may run inside the application.
 *
 * To share the spool with a container, bind the path that spool_open() gives and set PERFRT_SPOOL
 * to it inside. The container must see the result directory under the host's path. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text/text.h"

#define SPOOL_LINK_SUFFIX ".to"

/* Ties a relative PERFRT_SPOOL to the current directory; with `pass_on`, for descendants too. */
void spool_anchor(bool pass_on);

/* Whether `out`, which need not exist yet, is on a network or copy-on-write file system. */
bool spool_is_needed(const char *out);

/* That, or PERFRT_SPOOL is set. */
bool spool_is_wanted(const char *out);

/* Makes this user's spool if need be, and checks it. Returns a descriptor of the directory, or a
 * negative errno with the cause and remedy in `problem`. */
int spool_open(char path[PATH_MAX], struct problem *problem);

/* The places that spool_open() tries, from index 0. False past the last. */
bool spool_place(char path[PATH_MAX], uint32_t index);

/* A descriptor of the spool at `path` if that is this user's alone, or a negative errno. */
int spool_enter(const char *path);

/* What lies in this user's spools on this host. For the commands, not for the runtime. */
struct spooled_record {
    int spool; /* a descriptor of the directory */
    const char *spool_path, *name, *link_name;
    const char *destination;
    int fd;    /* open for reading; a negative errno if only the link is there, or on failure */
    bool live; /* its writer still holds it */
};

/* Visits each record whose destination is under `directory`, or all if that is null. */
void spool_each(const char *directory,
                void (*visit)(const struct spooled_record *record, void *context), void *context);
