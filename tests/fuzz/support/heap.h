/* The linker sends base/system/memory.h's calls to malloc(), whose blocks a sanitizer can watch. */
#pragma once

/* What has been kept so far will not be freed. */
void heap_keep_forever(void);

void heap_free_kept(void);
