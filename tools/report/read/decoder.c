#include "tools/report/read/decoder.h"

#include "tools/report/read/locations.h"

const struct decoded *follow(const struct decoder *decoder, record_ref ref, uint32_t type)
{
    if (ref % RECORD_ALIGN != 0 || ref >= decoder->snapshot->size)
        return NULL;
    const struct decoded *block = &decoder->blocks[ref / RECORD_ALIGN];
    return block->type == type ? block : NULL;
}

bool follow_text(const struct decoder *decoder, record_ref ref, const char **text)
{
    const struct decoded *block = follow(decoder, ref, RECORD_TEXT);
    *text = block && block->index < decoder->text_count ? decoder->texts[block->index] : NULL;
    /* A running writer may have added the text after the header was copied, and one whose file
     * could not grow has it in memory only. */
    const struct record_header *header = (const void *)decoder->snapshot->bytes;
    return block || ref == 0 ||
           ((decoder->snapshot->live || header->unsaved_bytes) && ref >= decoder->snapshot->size);
}

bool follow_name(const struct decoder *decoder, record_ref ref, struct region *region)
{
    if (!follow_text(decoder, ref, &region->name) || !region->name)
        return !ref;
    const struct record_text *name = (const void *)(decoder->snapshot->bytes + ref);
    return region_name_decode(decoder->process, region, name->key,
                              (struct fields){region->name, region->name + name->length});
}
