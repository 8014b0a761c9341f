# MPI with OpenMP, under real launchers.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

TWO_BY_FOUR=(r0.t0=0:a r0.t1=1:b r0.t2=2:b r0.t3=3:a r1.t0=0:b r1.t1=1:a r1.t2=2:b r1.t3=3:a)
NODE_LIST=a,b,b,a,b,a,b,a

# launch RANKS [VAR=value...] CMD...: the preload inside the launcher.
launch() {
    succeeds "${MPIRUN[@]}" -np "$1" env LD_PRELOAD="$RUNTIME" "${@:2}"
}

# hybrid MPI [OPENMP-LANGUAGE] sets APP.
hybrid() {
    two_cpus
    use_mpi "$1"
    need_program "mpi/$1-${2:-libgomp-c}"
    APP=$PROGRAMS/mpi/$1-${2:-libgomp-c}
}

expect_only_ranks() {
    expect_report '[.processes[] | select(.state != "exec").rank]' "$1"
}

expect_helpers_skipped() {
    expect_report '[.processes[].threads | map(select(.kind == "mpi") | [.placement, .cpus])
        | unique[]]' "[[\"skipped\",[$(cpus a,b)]],[\"skipped\",[$(cpus a,b)]]]"
}

unaided() {
    launch 2 PERFRT_PIN="$(cpus $NODE_LIST)" OMP_NUM_THREADS=4 "$APP" "$@"
    expect_places "${TWO_BY_FOUR[@]}"
    expect_only_ranks '[0,1]'
    expect_helpers_skipped
}

three_ways() {
    local helpers list
    hybrid "$1" "$2-$3"
    unaided
    expect_report 'threads | map(select(.kind == "openmp").origin | split(".")[0]) | unique[]' "$2"
    helpers=$(query '.processes[0].threads | map(select(.kind == "mpi")) | length' report.json)

    # The helpers and the second worker, which perfrt would not skip by itself.
    launch 2 PERFRT_PIN="$(cpus $NODE_LIST)" OMP_NUM_THREADS=4 \
        PERFRT_SKIP="$(printf %x $(((1 << helpers) - 1 | 2 << helpers)))" "$APP"
    expect_places r0.t0=0:a r0.t1=1:b r0.t2=skipped:a,b r0.t3=2:b \
        r1.t0=0:b r1.t1=1:a r1.t2=skipped:a,b r1.t3=2:b

    launch 1 PERFRT_SKIP="$(printf %x $(((1 << helpers) - 1)))" "$APP"
    list=$(query '.processes[0].cpu_list' report.json)
    if [[ $list == "$(cpus b,a)" ]]; then # b is the faster core
        expect_places r0.t0=0:b r0.t1=1:a
    else
        expect_places r0.t0=0:a r0.t1=1:b
    fi
}

init_thread() { hybrid "$1"; unaided thread; }
mpif_h() { hybrid "$1" libgomp-mpif; unaided; unaided thread; }
use_mpi_init_thread() { hybrid "$1" libgomp-module; unaided thread; }
use_mpi_f08() { hybrid "$1" libgomp-f08; unaided; unaided thread; }

uneven_shares_size_the_teams() {
    hybrid "$1"
    launch 2 PERFRT_PIN="$(cpus b_b,a)" "$APP"
    expect_places r0.t0=0:b r1.t0=0:b r1.t1=1:a
}

a_mask_of_zero_pins_the_helpers_too() {
    hybrid "$1"
    launch 1 PERFRT_PIN="$(cpus a,b,a,b,a,b)" PERFRT_SKIP=0 OMP_NUM_THREADS=2 "$APP"
    expect_report 'threads | map(.slot) == map(.index) and length > 2' true
}

# With the launcher's default binding, which for Open MPI is one core.
perfrt_run_in_front() {
    hybrid "$1"
    succeeds env OMP_NUM_THREADS=4 "$PERFRT" run -c "$(cpus $NODE_LIST)" -- "mpirun.$1" -np 2 "$APP"
    expect_places "${TWO_BY_FOUR[@]}"
    expect_only_ranks '[0,1]'
    expect_equal "$(grep -c 'Full report' stderr)" 1 summaries
    succeeds "$PERFRT" run -c auto -- "mpirun.$1" -np 2 "$APP"
    expect_report '[.processes[] | select(.state != "exec").threads[0].cpus[]] | sort' "$(cpus '[a,b]')"
    expect_report 'threads | map(select(.kind == "openmp")) | length' 0
}

a_list_overrides_the_launchers_binding() {
    hybrid "$1"
    MPIRUN=("mpirun.$1" --bind-to hwthread)
    launch 1 PERFRT_PIN="$(cpus b,a)" "$APP"
    expect_places r0.t0=0:b r0.t1=1:a
    launch 1 PERFRT_PIN=auto "$APP"
    expect_matches "$stdout" '^r0.t0 [0-9]+ [0-9]+$' "auto keeps the binding, so the output"
}

a_preloaded_launcher_is_left_alone() {
    hybrid "$1"
    pinned $NODE_LIST OMP_NUM_THREADS=4 "${MPIRUN[@]}" -np 2 "$APP"
    expect_places "${TWO_BY_FOUR[@]}"
    expect_report '[.processes[].command[0]] | unique[]' "$APP"
}

an_abort_is_perfrts_failure() {
    hybrid "$1"
    export OMPI_MCA_odls_base_sigkill_timeout=0
    expect_status 7 "$PERFRT" run -c "$(cpus a,b)" -- "mpirun.$1" -np 1 "$APP" abort
}

without_a_launcher() {
    hybrid "$1"
    pinned b,a "$APP"
    expect_places r0.t0=0:b r0.t1=1:a
    expect_report '[.processes[].command[0]] | unique[]' "$APP"
}

for mpi in openmpi mpich; do
    for openmp in libgomp libomp; do
        eval "test_${mpi}_${openmp}_c() { three_ways $mpi $openmp c; }
              test_${mpi}_${openmp}_fortran() { three_ways $mpi $openmp module; }"
    done
    for check in init_thread mpif_h use_mpi_init_thread use_mpi_f08 uneven_shares_size_the_teams \
        a_mask_of_zero_pins_the_helpers_too perfrt_run_in_front a_preloaded_launcher_is_left_alone \
        a_list_overrides_the_launchers_binding an_abort_is_perfrts_failure without_a_launcher; do
        eval "test_${mpi}_$check() { $check $mpi; }"
    done
done

test_the_report_warns_of_ranks_on_one_cpu() {
    hybrid mpich
    launch 2 PERFRT_PIN="$(cpus a_a)" "$APP" busy
    expect_report '.findings[] | select(.rule | endswith("-cpu")).text | sub(".*: "; "")' "rank 0 thread 0, rank 1 thread 0"
}

test_ranks_without_workers_are_not_called_unpinned() {
    hybrid mpich
    succeeds "$PERFRT" run -c auto -- mpirun.mpich -np 2 "$PROGRAMS/own_affinity" alone
    expect_matches "$stderr" 'Threads +2 on CPUs [-,0-9]+, each with (one|some) of its own \(no workers\)'
}

test_mpi4py() {
    hybrid openmpi
    need_python mpi4py
    launch 2 PERFRT_PIN="$(cpus a,b,b,a)" "$PYTHON" -c '
import ctypes, sys, threading
from mpi4py import MPI
tell = ctypes.CDLL(sys.argv[1]).print_rank_seen
worker = threading.Thread(target=tell, args=[MPI.COMM_WORLD.rank, 1])
worker.start()
worker.join()
tell(MPI.COMM_WORLD.rank, 0)
assert MPI.COMM_WORLD.allreduce(1) == 2' "$PROGRAMS/libseen.so"
    expect_places r0.t0=0:a r0.t1=1:b r1.t0=0:b r1.t1=1:a
    expect_helpers_skipped
}

# The example input, with a small matrix on a grid of 1 x 2.
test_hpcc() {
    slow_test
    hybrid openmpi
    need_command hpcc
    local example=/usr/share/doc/hpcc/examples/_hpccinf.txt
    [[ -f $example ]] || skip "hpcc's example input is not installed"
    sed -E 's/^[0-9]+( +Ns)/100\1/; s/^[0-9]+( +Ps)/1\1/' $example >hpccinf.txt
    succeeds "$PERFRT" run -c "$(cpus b,a)" -- mpirun.openmpi -np 2 hpcc
    expect_contains "$(<hpccoutf.txt)" Success=1
    expect_only_ranks '[0,1]'
    expect_report '[.processes[] | select(.state != "exec") | [.threads[].cpus[]] | unique]' \
        "$(cpus '[[b],[a]]')"
    expect_report '.findings | map(select(.rule | endswith("-cpu")))' '[]'
}
