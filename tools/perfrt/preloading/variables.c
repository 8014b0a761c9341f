/* The variables that get the runtime into a program, and that users set too. */
#include <string.h>

#include "base/text/text.h"
#include "tools/lib/installation.h"
#include "tools/lib/strings.h"
#include "tools/perfrt/preloading/preloading.h"

/* Two copies of the runtime, from two installations, would each count and pin. */
const char *preload_without_runtime(const char *users)
{
    const char *file_name = path_file_name(INSTALLED_RUNTIME), *kept = NULL;

    if (!users || !strstr(users, file_name))
        return users;
    for (char *rest = new_string("%s", users), *item; (item = strsep(&rest, ": "));)
        if (item[0] && strcmp(path_file_name(item), file_name) != 0)
            kept = text_join(kept, ":", item);
    return kept;
}

static const char *extend_preload(const char *users, const char *runtime)
{
    return text_join(preload_without_runtime(users), ":", runtime);
}

/* AddressSanitizer ends a program if a preload comes before its library. The runtime's
 * __asan_default_options turns that check off, but loses to one in the program. */
static const char *extend_sanitizer_options(const char *users, const char *runtime)
{
    (void)runtime;
    if (users && strstr(users, "verify_asan_link_order"))
        return users;
    return text_join(users, ":", "verify_asan_link_order=0");
}

const struct preload_variable preload_variables[2] = {
    {"LD_PRELOAD", extend_preload},
    {"ASAN_OPTIONS", extend_sanitizer_options},
};
