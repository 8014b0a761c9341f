#include "backends/events/vendor.h"

#include <string.h>

#include "base/loading/module.h"
#include "base/settings/log.h"
#include "base/system/memory.h"

/* Of the largest list of names and descriptions, several times over. */
enum { MOST_OUTPUT = 16 << 20 };

static struct command_output listings[VENDOR_SOURCES];

/* Null with a negative errno in `error`, or the start of `output`, which the caller then frees. */
static const struct vendor_answer *ask(enum vendor_source source, const char *question,
                                       const char *name, struct command_output *output, int *error)
{
    *output = (struct command_output){.size = MOST_OUTPUT};
    char *const path = memory_take(PATH_MAX);
    const char number[] = {(char)('0' + source), '\0'};
    const char *const words[] = {path, VENDOR_COMMAND, number, question, name, NULL};
    if (!path || !module_find_directory(path) || !text_append(path, PATH_MAX, "/../bin/perfrt"))
        *error = -ENOENT;
    else
        *error = command_output_take(words, output);
    memory_give(path, PATH_MAX);

    const struct vendor_answer *answer = (const void *)output->bytes;
    if (!*error && (output->used < sizeof *answer || answer->size != sizeof *answer))
        *error = -EINVAL;
    if (*error)
        command_output_free(output);
    return *error ? NULL : answer;
}

bool vendor_outside_open(enum vendor_source source, struct problem *problem)
{
    struct command_output output;
    int error;
    const struct vendor_answer *answer = ask(source, "open", NULL, &output, &error);
    if (!answer)
        return problem_set(problem,
                           "cannot have bin/perfrt look up vendors' event names: %s; start the "
                           "program with perfrt run",
                           error_text(error));
    const bool opened = answer->found;
    *problem = answer->trouble;
    command_output_free(&output);
    return opened;
}

bool vendor_outside_find(enum vendor_source source, const char *name, struct vendor_codes *codes)
{
    struct command_output output;
    int error;
    const struct vendor_answer *answer = ask(source, "find", name, &output, &error);
    const bool found = answer && answer->found;
    if (found)
        *codes = answer->codes;
    command_output_free(&output);
    return found;
}

void vendor_outside_each(enum vendor_source source, vendor_visitor *visit, void *context)
{
    struct command_output *const listing = &listings[source];
    int error;
    if (!listing->bytes && !ask(source, "each", NULL, listing, &error))
        return;
    const char *const end = listing->bytes + listing->used;
    for (const char *name = listing->bytes + sizeof(struct vendor_answer); name < end;) {
        const char *const description = name + strlen(name) + 1;
        if (description >= end)
            return;
        visit(name, description, context);
        name = description + strlen(description) + 1;
    }
}

void vendor_outside_close(enum vendor_source source)
{
    command_output_free(&listings[source]);
}
