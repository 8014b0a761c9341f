/* The cost of an NVTX push and pop. It finds its tool as NVTX does, and so needs no headers. */
#include <dlfcn.h>
#include <perfrt.h>

#include "tests/bench/bench.h"

static int (*push)(const char *), (*pop)(void);

static int get_table(int module, void ***table, unsigned *count)
{
    static void *core[16] = {[9] = &push, [11] = &pop};
    *table = core;
    *count = 16;
    return module == 1;
}

static const void *get_exports(uint32_t which)
{
    static const struct {
        size_t size;
        void *get_table;
    } callbacks = {sizeof callbacks, get_table};
    return which == 1 ? &callbacks : NULL;
}

static void pair(void)
{
    push("a range");
    pop();
}

static void marker_pair(void)
{
    perfrt_begin("a range");
    perfrt_end("a range");
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "markers")) {
        print_cost(marker_pair);
        return 0;
    }
    const char *path = getenv("NVTX_INJECTION64_PATH");
    void *tool = path ? dlopen(path, RTLD_LAZY) : NULL;
    int (*start)(void *) = tool ? dlsym(tool, "InitializeInjectionNvtx2") : NULL;
    if (!start || !start(get_exports))
        return 1;
    print_cost(pair);
}
