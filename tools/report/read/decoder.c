#include "tools/report/read/decoder.h"

#include "tools/report/read/locations.h"

bool follow_text(const struct decoder *decoder, record_ref ref, const char **text)
{
    const struct decoded *block = follow(decoder, ref, RECORD_TEXT);
    *text = block && block->index < decoder->text_count ? decoder->texts[block->index].text : NULL;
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
    struct decoded_text *known = &decoder->texts[decoder->blocks[ref / RECORD_ALIGN].index];
    if (known->name) {
        region->name = known->name;
        region->kind = known->kind;
        return true;
    }
    const struct record_text *name = (const void *)(decoder->snapshot->bytes + ref);
    bool sound = false;
    OWNED_BY(decoder->process)
        sound = region_name_decode(decoder->process, region, name->key,
                                   (struct fields){known->text, known->text + name->length});
    if (sound)
        *known = (struct decoded_text){known->text, region->name, region->kind};
    return sound;
}
