/* A run's labels. PERFRT_TAGS lists KEY=VALUE, parted by commas or line breaks. A comma that no
 * KEY= follows is part of the value. A value in double quotes is taken as it is, with "" for a
 * quote. */
#pragma once

#include "base/text/text.h"

enum { MOST_TAGS = 32, LONGEST_TAG_KEY = 64, LONGEST_TAG_VALUE = 1024, LONGEST_TAG_LIST = 16384 };

struct tag_spans {
    struct span key, value;
    bool quoted; /* each quote in `value` is doubled */
};

struct tag_list {
    struct tag_spans items[MOST_TAGS];
    uint32_t count;
};

/* Checks the tag, also against the others. One that is there already is not added again. */
bool tags_add(struct tag_list *list, struct tag_spans tag, struct problem *problem);

/* After a fault, `list` has the tags before it. A problem starts with "PERFRT_TAGS". */
bool tags_read(struct span text, struct tag_list *list, struct problem *problem);

/* Returns `buffer`, with the value of a tag that is in a list. */
char *tag_value(const struct tag_spans *tag, char buffer[LONGEST_TAG_VALUE + 1]);

void tags_warn_of_fault(void);
