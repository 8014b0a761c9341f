/* Reaches markers as ctypes and Julia do: by_handle LIBRARY INIT BEGIN END [CHECK].
 * It opens the library twice in turn, and prints what the calls return. */
#include <dlfcn.h>
#include <stdio.h>

typedef int marker(const char *name);

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(argv[1], round ? RTLD_NOW | RTLD_GLOBAL : RTLD_LAZY);
        if (!library)
            return 3;
        void (*const init)(void) = dlsym(library, argv[2]);
        marker *const begin = dlsym(library, argv[3]), *const end = dlsym(library, argv[4]);
        int (*const check)(void) = argc > 5 ? dlsym(library, argv[5]) : NULL;
        if (init)
            init();
        printf("%d", begin("work"));
        printf(" %d\n", end("work"));
        if (check && !round)
            printf("check %d\n", check() != 0);
        dlclose(library);
    }
    return 0;
}
