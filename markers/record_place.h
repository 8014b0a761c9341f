/* The two places where this process's record file can be. Failures are negative errnos. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/records/format.h"
#include "base/records/run.h"
#include "base/text/text.h"

enum record_home { HOME_MEMORY, HOME_RESULTS, HOME_SPOOL };

struct record_place;

/* Null without memory. */
struct record_place *record_place_choose(const struct run *run, const char *host_name,
                                         const struct record_header *header);

/* Makes the record's directory in the results. Without `whole_tree`, it brings back the result
 * directory, but nothing above that somebody has removed. */
int record_place_make_directory(const struct record_place *place, bool whole_tree);

/* Creates the file through file_create_whole(), and returns a descriptor. Needs a private table. */
int record_place_write(struct record_place *place, enum record_home home,
                       int (*fill)(int fd, void *context), void *context);

/* Why the spool itself was refused, or null. */
const char *record_place_spool_problem(const struct record_place *place);

const char *record_place_path(const struct record_place *place, enum record_home home);
void record_place_remove(const struct record_place *place, enum record_home home);
