#include <string.h>

#include "tools/lib/record_reader.h"
#include "tools/observer/watched.h"

static bool take_path(struct span *rest, uint32_t size, const char **path)
{
    *path = size ? rest->at : NULL;
    if (size > rest->length || (size && strnlen(rest->at, size) != size - 1))
        return false;
    *rest = (struct span){rest->at + size, rest->length - size};
    return true;
}

/* The observer writes there, so it must be a record's place in the run's directory. */
static bool is_destination(const char *path, const char *run)
{
    const size_t length = strlen(run);
    const char *suffix = strrchr(path, '.');
    return !strncmp(path, run, length) && path[length] == '/' && !strstr(path + length, "/.") &&
           suffix && !strcmp(suffix, RECORD_SUFFIX);
}

static bool columns_are_sound(const struct observer_columns *columns)
{
    const int32_t usage[] = {columns->cpu_time, columns->switches, columns->faults,
                             columns->minor_faults, columns->major_faults};
    for (size_t i = 0; i < COUNT_OF(usage); i++)
        if (usage[i] < RECORD_NO_COLUMN || usage[i] >= RECORD_MAX_COLUMNS)
            return false;
    if (columns->set_count > OBSERVER_MOST_SETS)
        return false;
    for (const struct observer_set *set = columns->sets; set < columns->sets + columns->set_count;
         set++)
        if (!set->size || set->size > OBSERVER_MOST_SETS || !set->pmus ||
            set->pmus > OBSERVER_MOST_PMUS || set->column + set->size + 2 > RECORD_MAX_COLUMNS)
            return false;
    return true;
}

static bool record_is_sound(struct span bytes, const char *run)
{
    struct snapshot record;
    if (!snapshot_of_bytes(&record, bytes) || record.header.version != RECORD_VERSION)
        return false;
    uint32_t at = sizeof record.header;
    bool is_of_run = false;
    for (const struct record_block *block; (block = snapshot_block(&record, at)); at += block->size)
        if (block->type == RECORD_TEXT &&
            ((const struct record_text *)block)->key == RECORD_TEXT_RUN_ID)
            is_of_run = span_is(snapshot_text(&record, at), path_file_name(run));
    return is_of_run && at == bytes.length;
}

bool letter_parse(struct letter *letter, const char *bytes, size_t size, const char *run)
{
    const struct observer_message *message = &letter->message;
    if (size < sizeof *message)
        return false;
    memcpy(&letter->message, bytes, sizeof *message);
    struct span rest = {bytes + sizeof *message, size - sizeof *message};
    if (message->version != OBSERVER_VERSION || message->record_size > rest.length)
        return false;
    letter->record = (struct span){rest.at, message->record_size};
    rest = (struct span){rest.at + message->record_size, rest.length - message->record_size};
    if (!take_path(&rest, message->destination_size, &letter->destination) ||
        !take_path(&rest, message->path_size, &letter->path) || rest.length ||
        (letter->record.length && !record_is_sound(letter->record, run)))
        return false;
    return message->type != PROCESS_HAS_BEGUN ||
           (letter->destination && is_destination(letter->destination, run) &&
            (letter->path || letter->record.length) && columns_are_sound(&message->begun.columns));
}
