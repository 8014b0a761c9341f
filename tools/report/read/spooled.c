#include <string.h>
#include <unistd.h>

#include "base/run.h"
#include "base/settings.h"
#include "base/spool_listing.h"
#include "tools/lib/memory.h"
#include "tools/lib/program.h"
#include "tools/report/read/catalog.h"

enum { NAMED_RUNS = 3 };

struct waiting {
    struct keyset seen, left, live; /* destinations, and run ids for each state */
};

static void count_record(const struct spooled_record *record, void *context)
{
    struct waiting *waiting = context;
    if (record->fd < 0 || access(record->destination, F_OK) == 0 ||
        keyset_add(&waiting->seen, 0, record->destination)->uses > 1)
        return;
    SCOPED_STRING directory = new_string("%s", record->destination);
    *strrchr(directory, '/') = '\0';
    if (!strncmp(path_file_name(directory), RUN_BLOCK_PREFIX, strlen(RUN_BLOCK_PREFIX)))
        *strrchr(directory, '/') = '\0';
    keyset_add(record->live ? &waiting->live : &waiting->left, 0, path_file_name(directory));
}

static void mention(const struct keyset *runs, const char *advice)
{
    for (uint32_t i = 0; i < runs->count && i < NAMED_RUNS; i++) {
        const struct key *run = runs->keys[i];
        complain("%u record%s of run %s %s still in this host's spool; %s", (uint32_t)run->uses,
                 run->uses == 1 ? "" : "s", run->text, run->uses == 1 ? "is" : "are", advice);
    }
    if (runs->count > NAMED_RUNS)
        complain("likewise for %u more runs", runs->count - NAMED_RUNS);
}

void spooled_mention(struct text_list paths)
{
    struct waiting waiting = {0};
    settings_load();
    for (uint32_t i = 0; i < paths.count; i++) {
        const char *suffix = strrchr(paths.items[i], '.');
        if (!suffix || strcmp(suffix, RECORD_SUFFIX) != 0)
            spool_each(paths.items[i], count_record, &waiting);
    }
    mention(&waiting.left, "`perfrt collect` brings in what ended processes left there");
    mention(&waiting.live, "a running process moves its record as it ends");
    keyset_free(&waiting.seen);
    keyset_free(&waiting.left);
    keyset_free(&waiting.live);
}
