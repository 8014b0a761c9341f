/* How many more processes `ulimit -u` lets this user start. */
#pragma once

#include <stdint.h>

enum {
    ROOM_FOR_PERFRT_RUN = 8,  /* with less, even `perfrt run` gives its process to the command */
    ROOM_FOR_COMPANIONS = 64, /* the observer and the signal witness */
};

/* As at the first call, and at most ROOM_FOR_COMPANIONS. */
uint32_t process_room(void);
