#include "tools/report/read/ceilings.h"

#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "base/settings/text_file.h"
#include "tools/lib/memory.h"
#include "tools/lib/program.h"

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void raise_roof(struct ceilings *ceilings, const char *name, const char *kernel,
                       const json_t *figure)
{
    const double value = json_number_value(json_object_get(figure, "value"));
    uint32_t at = 0;

    while (at < ceilings->roof_count && strcmp(ceilings->roofs[at].name, name) != 0)
        at++;
    if (value <= (at < ceilings->roof_count ? ceilings->roofs[at].value : 0))
        return;
    if (at == ceilings->roof_count)
        APPEND(ceilings->roofs, ceilings->roof_count)->name = new_string("%s", name);
    struct roof *roof = &ceilings->roofs[at];
    roof->kernel = kernel ? new_string("%s", kernel) : NULL;
    roof->value = value;
    roof->disturbed = json_is_true(json_object_get(figure, "disturbed"));
}

static struct ceilings *decode(const json_t *root)
{
    struct ceilings *ceilings = new_array(1, sizeof *ceilings);
    const json_t *figures = json_object_get(root, "ceilings");

    ceilings->host = new_string("%s", text_at(root, "host"));
    ceilings->isa = new_string("%s", text_at(root, "isa"));
    ceilings->threads = (uint32_t)json_array_size(json_object_get(root, "cpus"));
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *figure = json_array_get(figures, i);
        const char *kernel = text_at(figure, "kernel");
        if (!strcmp(text_at(figure, "unit"), "B/s"))
            raise_roof(ceilings, text_at(figure, "level"), kernel, figure);
        else if (!strcmp(kernel, "peak-dp") || !strcmp(kernel, "peak-sp"))
            raise_roof(ceilings, strcmp(kernel, "peak-dp") ? "single" : "double", NULL, figure);
    }
    return ceilings;
}

static bool has_both_kinds(const struct ceilings *ceilings)
{
    uint32_t bandwidths = 0;
    for (uint32_t i = 0; i < ceilings->roof_count; i++)
        bandwidths += ceilings->roofs[i].kernel != NULL;
    return bandwidths && bandwidths < ceilings->roof_count;
}

struct ceilings *ceilings_read(const char *path)
{
    SCOPED_STRING inside = new_string("%s/" CEILINGS_FILE, path);
    struct problem cause;
    json_error_t error;

    path = access(inside, F_OK) == 0 ? inside : path;
    char *text = text_file_read(path, &cause);
    json_t *root = text ? json_loads(text, 0, &error) : NULL;
    const char *reason = text ? error.text : cause.text;
    free(text);
    if (!root) {
        complain("cannot read ceilings from %s: %s; `perfrt bench --output FILE` writes them", path,
                 reason);
        return NULL;
    }
    struct ceilings *ceilings = decode(root);
    const bool known = json_integer_value(json_object_get(root, "schema")) == 1;
    json_decref(root);
    if (known && has_both_kinds(ceilings))
        return ceilings;
    complain("%s %s; `perfrt bench --output FILE` writes all that a roofline needs", path,
             known ? "lacks a bandwidth or a peak" : "is no ceilings file of this version");
    return NULL;
}

struct ceilings *ceilings_find(struct text_list paths)
{
    for (uint32_t i = 0; i < paths.count; i++) {
        SCOPED_STRING path = new_string("%s/" CEILINGS_FILE, paths.items[i]);
        if (access(path, F_OK) == 0)
            return ceilings_read(path);
    }
    return NULL;
}
