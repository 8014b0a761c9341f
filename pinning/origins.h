/* What is known of the libraries that start threads. */
#pragma once

#include <stdbool.h>

#include "base/records/format.h"

struct origin {
    const char *prefix; /* of the file name */
    enum record_thread_kind kind;
    bool sizes_pool; /* from its caller's affinity, so it must see the whole list */
};

/* For a file name, which may be null. One that is not known gives application threads. */
const struct origin *origin_find(const char *file_name);
