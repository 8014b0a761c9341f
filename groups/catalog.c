#include "groups/catalog.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"
#include "base/text/invisible.h"
#include "groups/built_in.h"
#include "groups/likwid.h"

enum { FILE_MAX_SIZE = 64 * 1024 };

static const char generic[] = "generic", suffix[] = ".txt";

void catalog_identify(struct catalog *catalog, const char *cpu)
{
    *catalog = (struct catalog){.identified = true, .model = span_of(NULL)};
    if (cpu)
        text_append(catalog->cpu, sizeof catalog->cpu, "%s", cpu);
    else if (!cpu_id_read(catalog->cpu))
        catalog->cpu[0] = '\0';
    struct model model;
    if (models_find(models_built_in(), catalog->cpu, &model)) {
        catalog->model = model.name;
        catalog->directories = model.directories;
    }
}

static struct span directories_of(struct catalog *catalog)
{
    if (!catalog->identified)
        catalog_identify(catalog, NULL);
    return catalog->directories;
}

/* Removes .txt from the end of `name`, and says whether it was there. */
static bool drop_suffix(struct span *name)
{
    const size_t length = sizeof suffix - 1;
    const bool found = name->length > length &&
                       span_is((struct span){name->at + name->length - length, length}, suffix);
    name->length -= found ? length : 0;
    return found;
}

bool catalog_is_path(struct span name)
{
    return memchr(name.at, '/', name.length) || drop_suffix(&name);
}

/* A pipe has no size. It must not block the program, and only one process could read it. */
static int size_of_file(void *path)
{
    const int fd = file_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return fd;
    char byte;
    const long got = sys(pread64, fd, &byte, 1, 0);
    const long size = got <= 0 ? got : sys(lseek, fd, 0, SEEK_END);
    file_close(fd);
    return size < INT_MAX ? (int)size : INT_MAX;
}

static bool load(const char *path, struct group_source *source, struct problem *problem)
{
    if (!path)
        return problem_set(problem, "no memory for a group");
    struct span name = span_of(path_file_name(path));
    drop_suffix(&name);
    long size = with_private_table(size_of_file, (void *)path);
    if (size == -ESPIPE)
        return problem_set(problem, "%.300s is a pipe or terminal; a group must be a file", path);
    if (size > FILE_MAX_SIZE)
        return problem_set(problem, "%.300s is no group file: it is larger than %d KiB", path,
                           FILE_MAX_SIZE / 1024);
    char *text = size >= 0 ? memory_keep((size_t)size + 1) : NULL;
    const char *kept_name = memory_keep_text(name);
    if (size >= 0)
        size = text && kept_name ? file_read_text(path, text, (size_t)size + 1) : -ENOMEM;
    if (size < 0)
        return problem_set(problem, "cannot read the group file %.300s: %s", path,
                           error_text((int)-size));
    if (strlen(text) == (size_t)size) /* the parser refuses any other */
        size = (long)text_make_plain(text);
    *source = (struct group_source){kept_name, path, {text, (size_t)size}};
    return true;
}

struct user_walk {
    void (*visit)(const char *folder, const char *file, struct span name, void *context);
    void *context;
    char *folder;
};

static void visit_entry(const char *file, void *context)
{
    const struct user_walk *walk = context;
    struct span name = span_of(file);
    if (drop_suffix(&name))
        walk->visit(walk->folder, file, name, walk->context);
}

static void walk_folder(struct user_walk *walk, struct span root, struct span directory)
{
    walk->folder[0] = '\0';
    if (root.length && text_append(walk->folder, PATH_MAX, "%.*s%s%.*s", (int)root.length, root.at,
                                   directory.length ? "/" : "", SPAN_ARGS(directory)))
        directory_each(walk->folder, visit_entry, walk);
}

/* Every NAME.txt under PERFRT_GROUP_PATH, in order of precedence. */
static void each_user_file(struct catalog *catalog, struct user_walk walk)
{
    const char *roots = setting(SETTING_GROUP_PATH);
    if (!roots || !(walk.folder = memory_take(PATH_MAX)))
        return;
    for (struct span rest = span_of(roots), root; span_next(&rest, ':', &root);) {
        for (struct span list = directories_of(catalog), one; span_next(&list, ',', &one);)
            walk_folder(&walk, root, one);
        walk_folder(&walk, root, span_of(NULL));
        walk_folder(&walk, root, span_of(generic));
    }
    memory_give(walk.folder, PATH_MAX);
}

/* Every NAME.txt in this CPU's folder under ~/.likwid/groups. */
static void each_likwid_file(struct catalog *catalog, struct user_walk walk)
{
    const char *home = environment_get("HOME");
    if (!home || !(walk.folder = memory_take(PATH_MAX)))
        return;
    directories_of(catalog);
    for (struct span list = likwid_architectures(catalog->cpu), one; span_next(&list, ',', &one);) {
        char folder[64] = "";
        text_append(folder, sizeof folder, ".likwid/groups/%.*s", SPAN_ARGS(one));
        walk_folder(&walk, span_of(home), span_of(folder));
    }
    memory_give(walk.folder, PATH_MAX);
}

struct user_search {
    struct span name;
    char *path;
    size_t folder_length;
};

/* In the first folder that has the name, the exact spelling wins over another letter case. */
static void match_user_file(const char *folder, const char *file, struct span name, void *context)
{
    struct user_search *search = context;
    const size_t length = strlen(folder), size = length + strlen(file) + 2;
    if (!spans_match(name, search->name))
        return;
    if (search->path &&
        (length != search->folder_length || memcmp(search->path, folder, length) != 0 ||
         memcmp(name.at, search->name.at, name.length) != 0))
        return;
    search->folder_length = length;
    if ((search->path = memory_keep(size)))
        text_append(search->path, size, "%s/%s", folder, file);
}

static bool is_for_a_model(const struct built_in_file *file)
{
    return file->directory[0] && strcmp(file->directory, generic) != 0;
}

static bool some_model_has(struct span name)
{
    for (uint32_t i = 0; i < built_in_count; i++)
        if (span_is(name, built_in_files[i].name) && is_for_a_model(&built_in_files[i]))
            return true;
    return false;
}

static bool find_in(struct span directory, struct span name, struct group_source *source)
{
    for (uint32_t i = 0; i < built_in_count; i++) {
        const struct built_in_file *file = &built_in_files[i];
        if (span_is(name, file->name) && span_is(directory, file->directory)) {
            *source = (struct group_source){
                file->name, NULL, {(const char *)built_in_text + file->offset, file->length}};
            return true;
        }
    }
    return false;
}

static bool find_built_in(struct catalog *catalog, struct span name, struct group_source *source)
{
    if (some_model_has(name))
        for (struct span list = directories_of(catalog), one; span_next(&list, ',', &one);)
            if (find_in(one, name, source))
                return true;
    return find_in(span_of(generic), name, source);
}

/* A sorted set. */
struct names {
    struct name {
        struct name *next;
        char text[];
    } * first;
};

static void add_name(struct names *names, struct span text)
{
    struct name *name = memory_keep(sizeof *name + text.length + 1), **place = &names->first;
    if (!name)
        return;
    memcpy(name->text, text.at, text.length);
    for (const struct name *other = names->first; other; other = other->next)
        if (span_is(text, other->text))
            return;
    while (*place && strcmp((*place)->text, name->text) < 0)
        place = &(*place)->next;
    name->next = *place;
    *place = name;
}

static void add_user_name(const char *folder, const char *file, struct span name, void *names)
{
    (void)folder, (void)file;
    add_name(names, name);
}

void catalog_each(struct catalog *catalog, void (*visit)(const char *name, void *context),
                  void *context)
{
    struct names names = {NULL};
    struct group_source source;
    each_user_file(catalog, (struct user_walk){add_user_name, &names, NULL});
    each_likwid_file(catalog, (struct user_walk){add_user_name, &names, NULL});
    for (uint32_t i = 0; i < built_in_count; i++)
        if (find_built_in(catalog, span_of(built_in_files[i].name), &source))
            add_name(&names, span_of(source.name));
    for (const struct name *name = names.first; name; name = name->next)
        visit(name->text, context);
}

struct suggestion {
    struct nearest nearest;
    struct problem *problem;
    uint32_t listed;
};

static void offer_name(const char *name, void *context)
{
    nearest_offer(&((struct suggestion *)context)->nearest, name);
}

/* Lists the names that are as near as the nearest; without a typed name, all. */
static void list_name(const char *name, void *context)
{
    struct suggestion *suggestion = context;
    struct nearest own = {.typed = suggestion->nearest.typed};
    nearest_offer(&own, name);
    if (own.typed.length && own.distance > suggestion->nearest.distance)
        return;
    text_append(suggestion->problem->text, sizeof suggestion->problem->text, "%s%s",
                !suggestion->listed++ ? ""
                : own.typed.length    ? " or "
                                      : ", ",
                name);
}

static void list_completion(const char *name, void *context)
{
    struct suggestion *suggestion = context;
    const struct span typed = suggestion->nearest.typed;
    if (typed.length && strlen(name) > typed.length &&
        spans_match((struct span){name, typed.length}, typed))
        text_append(suggestion->problem->text, sizeof suggestion->problem->text, "%s%s",
                    suggestion->listed++ ? " or " : "", name);
}

static COLD bool not_found(struct catalog *catalog, struct span name, struct problem *problem)
{
    struct suggestion suggestion = {.nearest.typed = span_of(NULL), .problem = problem};
    if (some_model_has(name)) {
        const struct span model =
            catalog->model.length ? catalog->model : span_of("a model without groups of its own");
        problem_set(problem,
                    "the group '%.*s' exists for other CPUs, but not for this one (%s, %.*s), "
                    "which has ",
                    SPAN_ARGS(name), catalog->cpu[0] ? catalog->cpu : "no ID", SPAN_ARGS(model));
        catalog_each(catalog, list_name, &suggestion);
        return false;
    }
    suggestion.nearest.typed = name;
    catalog_each(catalog, offer_name, &suggestion);
    struct nearest elsewhere = suggestion.nearest;
    for (uint32_t i = 0; i < built_in_count; i++)
        if (is_for_a_model(&built_in_files[i]))
            nearest_offer(&elsewhere, built_in_files[i].name);
    problem_set(problem, "there is no group '%.*s'; did you mean ", SPAN_ARGS(name));
    catalog_each(catalog, list_completion, &suggestion);
    if (!suggestion.listed && elsewhere.distance > name.length / 2)
        return problem_set(problem, "there is no group '%.*s'; `perfrt groups` lists them",
                           SPAN_ARGS(name));
    if (!suggestion.listed && elsewhere.distance < suggestion.nearest.distance)
        text_append(problem->text, sizeof problem->text, "%s, which only other CPUs have",
                    elsewhere.best);
    else if (!suggestion.listed)
        catalog_each(catalog, list_name, &suggestion);
    text_append(problem->text, sizeof problem->text, "? `perfrt groups` lists them");
    return false;
}

bool catalog_find(struct catalog *catalog, struct span name, struct group_source *source,
                  struct problem *problem)
{
    if (catalog_is_path(name))
        return load(memory_keep_text(name), source, problem);
    struct user_search search = {.name = name};
    each_user_file(catalog, (struct user_walk){match_user_file, &search, NULL});
    if (!search.path && find_built_in(catalog, name, source))
        return true;
    if (!search.path)
        each_likwid_file(catalog, (struct user_walk){match_user_file, &search, NULL});
    return search.path ? load(search.path, source, problem) : not_found(catalog, name, problem);
}
