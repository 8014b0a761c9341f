/* Who reads a machine's sockets for a run. A claim is a symbolic link among the run's records,
 * which works on any file system, reaches into containers and needs no descriptor. */
#pragma once

#include <limits.h>
#include <stdbool.h>

enum { MACHINE_ID_SIZE = 72 };

/* The kernel's boot id, which unlike the host name is the same in a container. */
void machine_id(char machine[MACHINE_ID_SIZE]);

#define SOCKET_CLAIM_RUN "run"
#define SOCKET_CLAIM_REGIONS "regions"
#define SOCKET_POLL_FILE "polled" /* the file of socket_reader_publish() */

/* The file for `what` in the directory `records`. */
bool socket_claim_path(char path[PATH_MAX], const char *records, const char *what);

/* Returns 0, -EEXIST while another process holds it, or another negative errno. */
int socket_claim(const char *path);
void socket_unclaim(const char *path);
