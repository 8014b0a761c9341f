#include "wrappers/modules/nvtx.h"

#include "base/compiler.h"

EXPORT struct nvtx_module perfrt_module_nvtx;

EXPORT int InitializeInjectionNvtx2(nvtx_exports_getter *get_exports);
int InitializeInjectionNvtx2(nvtx_exports_getter *get_exports)
{
    return perfrt_module_nvtx.fill_tables && perfrt_module_nvtx.fill_tables(get_exports);
}
