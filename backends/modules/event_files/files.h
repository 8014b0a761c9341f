/* Which JSON files under PERFRT_EVENT_PATH describe this CPU. */
#pragma once

#include <stdbool.h>

#include "backends/events/vendor.h"

enum file_kind {
    FILE_EVENTS,
    FILE_STANDARD, /* Arm's architected events, to which a model's files refer by name */
};

/* `unit` holds for the events that name none. False, with the problem set, stops the search. */
typedef bool file_visitor(const char *path, enum file_kind kind, enum vendor_unit unit,
                          struct problem *problem);

/* Each entry of the colon-separated path is a directory with a mapfile.csv, or else a directory
 * of JSON files, or one such file, which is taken to be this CPU's. */
bool files_each(const char *event_path, const char *cpu_id, file_visitor *visit,
                struct problem *problem);
