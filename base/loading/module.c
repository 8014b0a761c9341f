#include "base/loading/module.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/elf/objects.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"

/* Follows links, since users link to libperfrt.so and bin/perfrt from elsewhere. */
bool module_find_directory(char path[PATH_MAX])
{
    const char *holder = objects_path_of((const void *)module_find_directory);
    const bool in_library = holder && holder[0];
    if (!realpath(in_library ? holder : "/proc/self/exe", path))
        return false;
    *strrchr(path, '/') = '\0';
    const bool in_libexec = !strcmp(path_file_name(path), "perfrt");
    return in_library || text_append(path, PATH_MAX, in_libexec ? "/../../lib" : "/../lib");
}

/* The loader and the modules' libraries call the kernel past base/system/sys.h. */
bool module_may_load(void)
{
    static const long calls[] = {SYS_openat,
                                 SYS_read,
                                 SYS_pread64,
                                 SYS_fstat,
                                 SYS_newfstatat,
                                 SYS_close,
                                 SYS_mmap,
                                 SYS_mprotect,
                                 SYS_munmap,
                                 SYS_brk,
                                 SYS_getdents64,
                                 SYS_faccessat,
                                 SYS_readlinkat,
                                 SYS_uname,
                                 SYS_sched_getaffinity,
                                 SYS_sched_setaffinity};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (!sandbox_allows(calls[i], NULL))
            return false;
    return true;
}

static bool open_at(struct module *module, const char *path, const char *name,
                    struct problem *problem)
{
    if (sys(faccessat, AT_FDCWD, path, R_OK) < 0)
        return problem_set(problem,
                           "the module %s is missing; keep lib/perfrt/ where `make install` puts "
                           "it, beside libperfrt.so",
                           path);
    module->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module->handle)
        return problem_set(problem, "the %s module does not load (%s); install what it needs", name,
                           dlerror());

    char symbol[64] = "";
    text_append(symbol, sizeof symbol, "perfrt_module_%s", name);
    module->entry = dlsym(module->handle, symbol);
    if (module->entry)
        return true;
    problem_set(problem, "%s; install perfrt again", dlerror());
    module_close(module);
    return false;
}

struct opening {
    struct module *module;
    const char *name;
    struct problem *problem;
};

static int find_and_open(void *context)
{
    const struct opening *opening = context;
    char *path = memory_take(PATH_MAX);
    if (path && module_find_directory(path) &&
        text_append(path, PATH_MAX, "/perfrt/%s.so", opening->name))
        open_at(opening->module, path, opening->name, opening->problem);
    else
        problem_set(opening->problem,
                    "cannot find where perfrt is installed, to load its %s module", opening->name);
    memory_give(path, PATH_MAX);
    return 0;
}

static void (*watcher)(void);

void module_watch(void (*before_opening)(void))
{
    watcher = before_opening;
}

bool module_open(struct module *module, const char *name, struct problem *problem)
{
    KEEP_ERRNO;
    if (watcher)
        watcher();
    *module = (struct module){0};
    if (!module_may_load() ||
        with_private_table(find_and_open, &(struct opening){module, name, problem}) < 0)
        return problem_set(problem,
                           "the %s module is not loaded, as a seccomp filter or a limit on "
                           "processes forbids what that takes",
                           name);
    return module->entry != NULL;
}

void module_close(struct module *module)
{
    KEEP_ERRNO;
    if (module->handle)
        dlclose(module->handle);
    *module = (struct module){0};
}
