#include "base/system/checkers.h"

#include <string.h>

#include "base/system/environment.h"
#include "base/text/text.h"

bool valgrind_runs(const char *tool)
{
    /* Noted once, since programs change their environment. */
    static const char *preloads;
    if (!preloads && !(preloads = environment_get("LD_PRELOAD")))
        preloads = "";
    char name[32] = "";
    return strstr(preloads, "/vgpreload_") &&
           text_append(name, sizeof name, "/vgpreload_%s-", tool) && strstr(preloads, name);
}

typedef void annotation(const char *file, int line);
__attribute__((weak)) annotation AnnotateIgnoreReadsBegin, AnnotateIgnoreReadsEnd;
__attribute__((weak)) void AnnotateBenignRaceSized(const char *file, int line, const void *at,
                                                   size_t size, const char *description);

/* In perfrt's own build with that sanitizer, it sees everything. */
#ifdef __SANITIZE_THREAD__
enum { CHECKS_PERFRT = true };
#else
enum { CHECKS_PERFRT = false };
#endif

void race_checker_skip_memory(const void *at, size_t size)
{
    if (!CHECKS_PERFRT && AnnotateBenignRaceSized && at)
        AnnotateBenignRaceSized("", 0, at, size, "perfrt");
}

/* Despite their names, these cover writes too. */
void race_checker_skip_thread(bool skips)
{
    annotation *const annotate = skips ? AnnotateIgnoreReadsBegin : AnnotateIgnoreReadsEnd;
    if (!CHECKS_PERFRT && annotate)
        annotate("", 0);
}
