#include "tools/observer/record_copy.h"

#include <stdlib.h>
#include <unistd.h>

#include "tools/observer/memory.h"

bool record_copy_refresh(struct record_copy *copy)
{
    struct record_header header;
    if (pread(copy->fd, &header, sizeof header, 0) != sizeof header || header.used < copy->size ||
        header.used < sizeof header)
        return false;
    copy->bytes = sampler_resize(copy->bytes, header.used, 1);
    copy->size = header.used;
    return pread(copy->fd, copy->bytes, header.used, 0) == header.used;
}

const void *record_copy_block(const struct record_copy *copy, record_ref ref, uint32_t type,
                              size_t least)
{
    if (ref % RECORD_ALIGN || ref >= copy->size || copy->size - ref < least)
        return NULL;
    const struct record_block *block = (const void *)(copy->bytes + ref);
    return block->type == type && block->size >= least ? block : NULL;
}

struct span record_copy_text(const struct record_copy *copy, record_ref ref)
{
    const struct record_text *text = record_copy_block(copy, ref, RECORD_TEXT, sizeof *text);
    return text && record_copy_block(copy, ref, RECORD_TEXT, sizeof *text + text->length)
               ? (struct span){text->bytes, text->length}
               : span_of("");
}

void record_copy_close(struct record_copy *copy)
{
    close(copy->fd);
    free(copy->bytes);
}
