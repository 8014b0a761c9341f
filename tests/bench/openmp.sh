# shellcheck shell=bash
# Empty constructs in a team of two threads. The runtime binds them in both runs, since the distance
# between the two CPUs matters more than anything that is measured here.
export OMP_PROC_BIND=true

openmp_bare() { "$openmp_program" "$construct"; }
openmp_measured() { LD_PRELOAD=$BUILD/lib/libperfrt.so "$openmp_program" "$construct"; }
openmp_least() { LD_PRELOAD=$BENCH/libleast_openmp.so "$openmp_program" "$construct"; }
openmp_off() { PERFRT_REGIONS=none openmp_measured; }

# measure_openmp RUNTIME PROGRAM
measure_openmp() {
    openmp_program=$2 construct=region
    measure openmp_bare openmp_measured openmp_least openmp_off
    baseline "Empty parallel region, $1, bare" openmp_bare ns
    at_most "  measured" openmp_measured ns 1.10 openmp_bare
    beside "  hooks and timestamps alone" openmp_least ns openmp_bare
    at_most "  with PERFRT_REGIONS=none" openmp_off ns 1.05 openmp_bare

    construct=barrier
    measure openmp_bare openmp_measured openmp_least
    baseline "Barrier, $1, bare" openmp_bare ns
    at_most "  measured" openmp_measured ns 1.10 openmp_bare
    beside "  hooks and timestamps alone" openmp_least ns openmp_bare

    for construct in lock critical task; do
        measure openmp_bare openmp_measured
        baseline "Empty $construct, $1, bare" openmp_bare ns
        baseline "  measured" openmp_measured ns
    done
}

measure_openmp libgomp "$BENCH/parallel_omp"
if [[ -x $BENCH/parallel-clang ]]; then
    measure_openmp libomp "$BENCH/parallel-clang"
fi
