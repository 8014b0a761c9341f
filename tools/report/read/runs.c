/* Chooses a run, and tells the user of others and of records that have not arrived. */
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/records/format.h"
#include "base/records/run.h"
#include "base/records/spool.h"
#include "base/settings/settings.h"
#include "base/system/file.h"
#include "tools/lib/display.h"
#include "tools/lib/strings.h"
#include "tools/report/read/catalog.h"

const char *run_default_directory(void)
{
    settings_load();
    const char *out = setting(SETTING_OUT);
    return out ? out : RUN_DEFAULT_OUT;
}

/* A run is often named like its program or its log, which hold no results. */
static bool may_hold_results(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    char start[sizeof RECORD_MAGIC] = "";
    return !S_ISREG(status.st_mode) || is_named_like_a_record(path) ||
           file_read_text(path, start, sizeof start) < 0 || !strcmp(start, RECORD_MAGIC);
}

bool is_run_name(const char *word)
{
    return !strchr(word, '/') && !may_hold_results(word) &&
           access(run_default_directory(), F_OK) == 0;
}

const struct catalog_run *run_choose(const struct catalog *catalog, struct text_list paths,
                                     const char *wanted, const char *option)
{
    const struct catalog_run *run = catalog_choose(catalog, wanted);
    SCOPED_STRING others = catalog_list_runs(catalog, run);
    SCOPED_STRING where = display_shell_words(paths.items, paths.count);
    if (!catalog->run_count && paths.count == 1 && is_run_name(paths.items[0]))
        complain("for a run of that name, write %s %s", option, where);
    else if (!catalog->run_count && catalog->has_unread)
        complain("found no results in what could be read of %s", where);
    else if (!catalog->run_count)
        complain("no results in %s; produce some with 'perfrt run -- COMMAND' or "
                 "'LD_PRELOAD=libperfrt.so COMMAND', or name the directory that holds them",
                 where);
    else if (!run)
        complain("no run '%s' in %s; choose one of %s", wanted, where, others);
    else if (!wanted && catalog->run_count > 1)
        complain("this is the latest of %u runs; %s chooses another: %s", catalog->run_count,
                 option, others);
    return run;
}

static int earliest_first(const void *left, const void *right, void *runs)
{
    const struct catalog_run *all = runs;
    return ORDER(all[*(const uint32_t *)left].start_unix_ns,
                 all[*(const uint32_t *)right].start_unix_ns);
}

/* A run's own name wins over what it would mean as a pattern. */
static bool mark_runs(const struct catalog *catalog, const char *word, bool chosen[])
{
    const struct catalog_run *named = catalog_choose(catalog, word);
    if (named)
        return chosen[named - catalog->runs] = true;
    SCOPED_STRING pattern = text_of_span(span_trim(span_of(word)));
    bool found = false;
    for (uint32_t i = 0; i < catalog->run_count; i++)
        if (span_is(span_of(pattern), "all") ||
            !fnmatch(pattern, catalog->runs[i].name, FNM_CASEFOLD) ||
            !fnmatch(pattern, catalog->runs[i].id, FNM_CASEFOLD))
            found = chosen[i] = true;
    return found;
}

struct run_set runs_choose(const struct catalog *catalog, struct text_list paths,
                           struct text_list words)
{
    SCOPED bool *chosen = new_array(catalog->run_count, sizeof *chosen);
    for (uint32_t i = 0; i < words.count; i++)
        if (!mark_runs(catalog, words.items[i], chosen)) {
            run_choose(catalog, paths, words.items[i], "--run");
            return (struct run_set){0};
        }
    struct run_set set = {sorted_positions(catalog->run_count, earliest_first, catalog->runs), 0};
    for (uint32_t i = 0; i < catalog->run_count; i++)
        if (!words.count || chosen[set.items[i]])
            set.items[set.count++] = set.items[i];
    return set;
}

enum { NAMED_RUNS = 3 };

struct waiting {
    struct keyset seen, left, live; /* destinations, and run ids for each state */
};

static char *run_folder_of(const char *record)
{
    char *folder = new_string("%s", record);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (strncmp(path_file_name(folder), RUN_BLOCK_PREFIX, strlen(RUN_BLOCK_PREFIX)) != 0)
            return folder;
    }
    release(folder);
    return new_string(".");
}

static void count_record(const struct spooled_record *record, void *context)
{
    struct waiting *waiting = context;
    if (record->fd < 0 || access(record->destination, F_OK) == 0 ||
        keyset_add(&waiting->seen, 0, record->destination)->uses > 1)
        return;
    SCOPED_STRING directory = run_folder_of(record->destination);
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
    for (uint32_t i = 0; i < paths.count; i++)
        if (!is_named_like_a_record(paths.items[i]))
            spool_each(paths.items[i], count_record, &waiting);
    mention(&waiting.left, "`perfrt collect` brings in what ended processes left there");
    mention(&waiting.live, "a running process moves its record as it ends");
}

uint32_t spooled_count(const struct catalog_run *run)
{
    struct waiting waiting = {0};
    SCOPED_STRING folder = run_folder_of(run->sources.keys[0]->text);
    settings_load();
    spool_each(folder, count_record, &waiting);
    return waiting.seen.count;
}
