/* Compilers' symbols as the source spells them, and names in little room. */
#include <criterion/criterion.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/read/demangle.h"

Test(report_names, symbols_are_spelled_as_in_the_source)
{
    static const char *const cases[][3] = {
        {"solve.constprop.0.isra.0", "solve", "solve"},
        {"solve._omp_fn.2", "solve", "solve"},
        {"solve.omp_outlined", "solve", "solve"},
        {".omp_outlined..3", ".omp_outlined..3", ".omp_outlined..3"},
        {"memcpy@@GLIBC_2.14", "memcpy", "memcpy"},
        {"memcpy@plt", "memcpy@plt", "memcpy@plt"},
        {"runtime.mallocgc", "runtime.mallocgc", "runtime.mallocgc"},
        {"_ZN2md4Pair7computeEii.cold", "md::Pair::compute", "md::Pair::compute(int, int)"},
        {"_Z3dotIdET_PKS0_", "dot<double>", "dot<double>(double const*)"},
        {"_ZlsIiER1SS1_T_", "operator<< <int>", "operator<< <int>(S&, int)"},
        {"_ZNK1SclEv", "S::operator()", "S::operator()() const"},
        {"_Z4nameB5cxx11v", "name", "name()"},
        {"__grid_MOD_relax._omp_fn.0", "relax", "grid::relax"},
        {"__grid.impl_MOD_relax", "relax", "grid.impl::relax"},
        {"inner.0", "inner", "inner"},
        {"dgemm_", "dgemm", "dgemm"},
        {"MAIN__._omp_fn.0", "main program", "main program"},
        {"_QQmain", "main program", "main program"},
        {"_QMgridFrelaxPavg", "avg", "grid::relax::avg"},
        {"_QMgridPrelax..omp_par", "relax", "grid::relax"},
        {"_QFPinner", "inner", "inner"},
        {"grid_mp_relax_.DIR.OMP.PARALLEL.2", "relax", "grid::relax"},
        {"relax_IP_avg_", "avg", "relax::avg"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_STRING name = demangled(cases[i][0]);
        SCOPED_STRING full_name = demangled_in_full(cases[i][0]);
        cr_expect_str_eq(name, cases[i][1], "%s", name);
        cr_expect_str_eq(full_name, cases[i][2], "%s", full_name);
    }
}

Test(report_names, shortening_keeps_what_tells)
{
    static const char *const cases[][2] = {
        {"omp libgromacs_mpi.so.7+0xc34d20", "omp libgromacs_mpi+0xc34d20"},
        {"_umath.cpython-312-x86_64-linux-gnu.so+0x1f0", "_umath+0x1f0"},
        {"libopenblas_threaded.so.0.3.21", "libopenblas_threaded"},
        {"LAMMPS_NS::PairLJCut::compute", "...PairLJCut::compute"},
        {"  omp md::Pair::compute pair_lj_cut.cpp:75", "  omp md::Pair::compute:75"},
        {"la::dot<std::complex<double> >", "la::dot<complex<double> >"},
        {"std::vector<Particle, std::allocator<Particle> >::operator<<",
         "...vector<...>::operator<<"},
        {"md::Solver::run(int)::{lambda(int)#2}::operator()", "...run(int)::{lambda(int)#2}"},
        {"a_marker_with_a_rather_long_name_17", "a_marker_with_a_r..._name_17"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_STRING brief = display_shortened(cases[i][0], 28);
        cr_expect_str_eq(brief, cases[i][1], "%s", brief);
    }
}
