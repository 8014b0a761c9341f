/* The preload starts with the process, and adds these features to the markers'. */
#include "markers/feature.h"
#include "markers/life_cycle.h"
#include "preload/next.h"
#include "wrappers/io_measure.h"
#include "wrappers/mpi/window.h"

extern const struct feature placement_feature, stacks_feature, libraries_feature, openmp_feature;

const bool runtime_is_preload = true;
const struct feature *const features[] = {
    COMMON_FEATURES,   &placement_feature,  &stacks_feature, &libraries_feature,
    &io_files_feature, &mpi_window_feature, &openmp_feature, NULL};

static __attribute__((constructor)) void start_at_load(void)
{
    next();
    process_ready();
    process_outlast_destructors(next()->on_exit);
}
