/* Who, in a recorded stack, is the application. */
#include <fnmatch.h>
#include <stddef.h>

#include "tools/report/read/locations.h"

/* Each list ends with a null. */
static const char *const RUNTIME_LIBRARIES[] = {
    "libc.so*",     "libc-*",     "ld-*",         "libpthread*",  "libstdc++*", "libc++*",
    "libgomp*",     "libomp*",    "libiomp*",     "libgfortran*", "libtbb*",    "libboost_thread*",
    "libmpi.*",     "libmpi_*",   "libmpich*",    "libopen-*",    "libpmix*",   "mca_*",
    "libuc[pst].*", "libfabric*", "libopenblas*", "libmkl_*",     "libffi*",    NULL};
static const char *const RUNTIME_FUNCTIONS[] = {"std::*",   "__gnu_cxx::*", "__gthread_*", "tbb::*",
                                                "boost::*", "_start+*",     "_start",      NULL};
static const char *const RUNTIME_SOURCES[] = {"*/include/c++/*", NULL};
static const char *const OWN_FUNCTIONS[] = {"perfrt_*", "perfrt::*", NULL};
static const char *const OWN_FILES[] = {"libperfrt*", "perfrt.h", "perfrt.[fF]90", NULL};

static bool matches(const char *const patterns[], const char *text)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

enum owner { OWNER_PERFRT, OWNER_RUNTIME, OWNER_APPLICATION };

static enum owner owner_of(const struct location *location, uint32_t frame)
{
    const bool has_line = frame < location->frame_count;
    const char *function =
        has_line ? location->frames[frame].function.name : location->without_line;
    const char *source = has_line ? location->frames[frame].file : "";
    const char *library = path_file_name(location->path);
    if (matches(OWN_FILES, library) || matches(OWN_FILES, path_file_name(source)) ||
        matches(OWN_FUNCTIONS, function))
        return OWNER_PERFRT;
    return matches(RUNTIME_LIBRARIES, library) || matches(RUNTIME_FUNCTIONS, function) ||
                   matches(RUNTIME_SOURCES, source)
               ? OWNER_RUNTIME
               : OWNER_APPLICATION;
}

char *caller_in_stack(struct process *process, struct fields places)
{
    const struct location *runtime = NULL;
    for (const struct location *location; (location = location_take(process, &places));) {
        for (uint32_t frame = 0; frame == 0 || frame < location->frame_count; frame++) {
            const enum owner owner = owner_of(location, frame);
            if (owner == OWNER_APPLICATION) {
                process_note_naming_problem(process, location->problem);
                return location_text(location, frame);
            }
            if (owner == OWNER_RUNTIME && !runtime)
                runtime = location;
        }
    }
    return runtime ? location_text(runtime, 0) : NULL;
}
