# MPI calls as regions.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

C_CALLS='Barrier=1 File_close=1 File_open=1 File_set_size=1 Finalize=1 Iallreduce=1 Init=1 Isend=1'
C_CALLS+=' Probe=1 Put=1 Recv=1 Sendrecv=3 Waitall=1 Win_allocate=1 Win_fence=2 Win_free=1'

# measure MPI PROGRAM [VAR=value...]
measure() {
    use_mpi "$1"
    need_program "calls/$1-$2"
    succeeds "${MPIRUN[@]}" -np 2 env LD_PRELOAD="$RUNTIME" "${@:3}" \
        "$PROGRAMS/calls/$1-$2"
}

# Both ranks must have made the same calls.
expect_calls() {
    expect_report '[.processes[] | select(.state != "exec") | [.threads[].regions[]
        | select(.kind == "mpi") | "\(.path | join("/") | ltrimstr("MPI_"))=\(.calls)"]
        | sort | join(" ")]' "[\"$1\",\"$1\"]"
}

from_c() {
    measure "$1" c
    expect_calls "$C_CALLS"
}

from_fortran() {
    local binding
    for binding in mpif module f08; do
        measure "$1" "$binding"
        expect_calls 'Allreduce=3 Barrier=1 Finalize=1 Init=1 Irecv=1 Send=1 Wait=1'
        # gfortran gives some calls the line at which their program begins.
        expect_report '[.. | objects | select(has("site") and has("call"))] | [
            (map(.file | endswith("calls.F90")) | all), (map(.line) | contains([22, 24, 25, 27]))]' '[true,true]'
    done
}

with_another_tool() {
    measure "$1" tooled
    expect_equal "$stdout" $'tool saw 2\ntool saw 2' "a tool in the program"
    expect_report '[.processes[].threads[].regions[] | select(.name == "MPI_Barrier").calls]' '[1,1]'
    local tool=$PROGRAMS/calls/$1-tool.so order
    for order in "$RUNTIME:$tool" "$tool:$RUNTIME"; do
        measure "$1" c LD_PRELOAD="$order"
        expect_equal "$stdout" $'tool saw 2\ntool saw 2' "a preloaded tool"
        expect_calls "$C_CALLS"
    done
}

test_openmpi_from_c() { from_c openmpi; }
test_mpich_from_c() { from_c mpich; }
test_openmpi_from_fortran() {
    slow_test
    from_fortran openmpi
}
test_mpich_from_fortran() {
    slow_test
    from_fortran mpich
}
test_openmpi_with_another_tool() {
    slow_test
    with_another_tool openmpi
}
test_mpich_with_another_tool() { with_another_tool mpich; }

test_they_can_be_left_out() {
    measure mpich c PERFRT_REGIONS=omp
    expect_calls ''
}

test_mpi4py() {
    use_mpi openmpi
    need_python mpi4py
    succeeds "$PERFRT" run -- "${MPIRUN[@]}" -np 2 "$PYTHON" -c '
from mpi4py import MPI
for _ in range(3): MPI.COMM_WORLD.Bcast(bytearray(8))
MPI.COMM_WORLD.Barrier()'
    expect_calls 'Barrier=1 Bcast=3 Finalize=1 Init_thread=1'
}

# The other tool counts barriers independently.
test_hpcc_with_dgemm_wrapped() {
    slow_test
    use_mpi openmpi
    need_command hpcc
    local example=/usr/share/doc/hpcc/examples/_hpccinf.txt
    [[ -f $example ]] || skip "hpcc's example input is not installed"
    sed -E 's/^[0-9]+( +Ns)/100\1/; s/^[0-9]+( +Ps)/1\1/' $example >hpccinf.txt
    succeeds "${MPIRUN[@]}" -np 2 env LD_PRELOAD="$RUNTIME:$PROGRAMS/calls/openmpi-tool.so" \
        PERFRT_REGIONS=mpi PERFRT_WRAP='void cblas_dgemm(CBLAS_LAYOUT, CBLAS_TRANSPOSE,
            CBLAS_TRANSPOSE, int m, int n, int k, double alpha, const double *a, int lda,
            const double *b, int ldb, double beta, double *c, int ldc) by k' hpcc
    expect_contains "$(<hpccoutf.txt)" Success=1
    expect_report '[.processes[].threads[].regions[] | select(.name == "MPI_Barrier").calls] | add' \
        "${stdout##* }"
    expect_report '[.processes[].threads[].regions[].name | startswith("cblas_dgemm k=")] | any' true
}

test_a_call_from_a_signal_handler_does_not_divert_another() {
    need_plain_build
    compile -w -shared -fPIC -x c - -o libmpi.so <<'END'
long sends;
int PMPI_Comm_rank(void) { return 0; }
int MPI_Send(void) { return sends++, 0; }
int MPI_Test(void) { return 0; }
END
    compile -w -x c - -x none ./libmpi.so -o sender <<'END'
#include <signal.h>
#include <unistd.h>
extern long sends;
int MPI_Send(void), MPI_Test(void);
static void poll_once(int signal) { MPI_Test(); }
int main(void)
{
    signal(SIGALRM, poll_once);
    ualarm(100, 100);
    for (long i = 0; i < 2000000; i++)
        MPI_Send();
    return sends != 2000000;
}
END
    expect_status 0 preloaded PERFRT_REGIONS=mpi ./sender
    expect_json '[.. | objects | select(.name == "MPI_Send" and .calls) | .calls] | add' 2000000
}
