# shellcheck shell=bash
# What an NVTX range costs, with the default group. Kokkos's regions take the same way.

with_nvtx() { PERFRT_REGIONS=nvtx LD_PRELOAD=$BUILD/lib/libperfrt.so "$BENCH/nvtx" "$@"; }
nvtx_markers() { with_nvtx markers; }
nvtx_measured() { with_nvtx ranges; }

measure nvtx_markers nvtx_measured
baseline "A pair of markers" nvtx_markers ns
at_most "  an NVTX push and pop" nvtx_measured ns 3 nvtx_markers
