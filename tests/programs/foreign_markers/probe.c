/* Uses the tools' markers only if the process has them. */
#include <dlfcn.h>
#include <stdio.h>

extern int PAPI_hl_region_begin(const char *name) __attribute__((weak));
extern void likwid_markerInit(void) __attribute__((weak));

int main(void)
{
    void *const process = dlopen(NULL, RTLD_NOW);
    printf("%d %d %d %d\n", !!PAPI_hl_region_begin, !!likwid_markerInit,
           !!dlsym(process, "PAPI_hl_region_begin"), !!dlsym(process, "likwid_markerInit"));
    return 0;
}
