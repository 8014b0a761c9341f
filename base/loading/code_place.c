#include "base/loading/code_place.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/elf/objects.h"
#include "base/system/sys.h"
#include "base/text/text.h"

enum { LONGEST_BUILD_ID = 64 };

struct description {
    const void *address;
    char *place;
    char build_id[2 * LONGEST_BUILD_ID + 1];
    uintptr_t base;
};

static void take_build_id(const void *contents, size_t size, void *context)
{
    struct description *description = context;
    description->build_id[0] = '\0';
    for (size_t i = 0; i < size && size <= LONGEST_BUILD_ID; i++)
        text_append(description->build_id, sizeof description->build_id, "%02x",
                    ((const uint8_t *)contents)[i]);
}

static void take_path(const char *name, char *path)
{
    if (!name || !name[0]) {
        const long length = sys(readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_MAX - 1);
        path[length > 0 ? length : 0] = '\0';
        return;
    }
    if (name[0] != '/' && sys(getcwd, path, PATH_MAX) > 0)
        text_append(path, PATH_MAX, "/");
    text_append(path, PATH_MAX, "%s", name);
}

static int describe_owner(object *loaded, size_t size, void *context)
{
    (void)size;
    struct description *description = context;
    if (!object_holds(loaded, description->address))
        return 0;
    description->base = loaded->dlpi_addr;
    take_path(loaded->dlpi_name, description->place);
    object_each_note(loaded, "GNU", NT_GNU_BUILD_ID, take_build_id, description);
    return 1;
}

size_t code_place_describe(const void *address, char place[CODE_PLACE_SIZE])
{
    struct description description = {.address = address, .place = place};
    place[0] = '\0';
    objects_visit_holder(address, describe_owner, &description);

    size_t used = strlen(place) + 1;
    place[used] = '\0';
    text_append(place + used, CODE_PLACE_SIZE - used, "%s", description.build_id);
    used += strlen(place + used) + 1;
    place[used] = '\0';
    text_append(place + used, CODE_PLACE_SIZE - used, "%" PRIxPTR,
                (uintptr_t)address - description.base);
    return used + strlen(place + used);
}
