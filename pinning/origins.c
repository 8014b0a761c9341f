#include "pinning/origins.h"

#include <stddef.h>

#include "base/text/text.h"

/* Prefixes, since Python wheels rename their copies: libgomp-a34b3233.so.1. */
static const struct origin origins[] = {
    {"libgomp", THREAD_OPENMP, true},
    {"libomp.", THREAD_OPENMP, true},
    {"libomp-", THREAD_OPENMP, true},
    {"libomp5", THREAD_OPENMP, true},
    {"libiomp", THREAD_OPENMP, true},
    {"libnvomp", THREAD_OPENMP, true},

    {"libopenblas", THREAD_POOL, true},
    {"libscipy_openblas", THREAD_POOL, true},
    {"libblas.", THREAD_POOL, true},
    {"libblis", THREAD_POOL, true},
    {"libmkl_", THREAD_POOL, true},
    {"libtbb", THREAD_POOL, true},
    {"libfftw3", THREAD_POOL, true},
    {"libarrow", THREAD_POOL, true},

    {"libmpi.", THREAD_MPI, false},
    {"libmpich", THREAD_MPI, false},
    {"libopen-pal", THREAD_MPI, false},
    {"libopen-rte", THREAD_MPI, false},
    {"libpmix", THREAD_MPI, false},
    {"libucs", THREAD_MPI, false},
    {"libfabric", THREAD_MPI, false},
    {"libpsm", THREAD_MPI, false},

    /* The JVM starts collector, compiler and Java threads alike, so none can be told for a worker.
     */
    {"libjvm", THREAD_HELPER, true},
    {"libjli", THREAD_HELPER, false},
    {"libcuda", THREAD_HELPER, false},
    {"libhsa-runtime", THREAD_HELPER, false},
    {"libamdhip", THREAD_HELPER, false},
    {"libze_", THREAD_HELPER, false},
    {"libjemalloc", THREAD_HELPER, false},
    {"libzmq", THREAD_HELPER, false},
};

const struct origin *origin_find(const char *file_name)
{
    static const struct origin application = {"", THREAD_APP, false};
    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        struct span name = span_of(file_name);
        if (span_skip(&name, origins[i].prefix))
            return &origins[i];
    }
    return &application;
}
