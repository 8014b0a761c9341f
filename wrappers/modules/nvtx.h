/* The library that NVTX loads. In libperfrt.so, its one function could replace another tool's. */
#pragma once

#include <stdint.h>

typedef const void *nvtx_exports_getter(uint32_t table);

struct nvtx_module {
    int (*fill_tables)(nvtx_exports_getter *get_exports); /* the runtime sets it */
};
