/* Other architectures have no kernels: what a compiler makes of a C loop is no ceiling. */
#include "tools/perfrt/bench/kernels.h"

#if !defined(__x86_64__) && !defined(__aarch64__)
const struct kernel_set kernel_sets[] = {{0}};
#endif
