# likwid-pin, likwid-perfctr and likwid-mpirun.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

LIKWID=$STAGE/libexec/perfrt/likwid
PIN=$LIKWID/likwid-pin PERFCTR=$LIKWID/likwid-perfctr
export TMPDIR=$PWD

# Outside a cpuset, where plain numbers are the OS's.
whole_machine() {
    need_cpus 2
    [[ $(nproc) == "$(getconf _NPROCESSORS_ONLN)" ]] || skip "the tests run in a cpuset"
    export OMP_WAIT_POLICY=passive
}

own_cpus() { "$@" sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status; }

# The output of teams_omp and the MPI programs, without thread IDs.
labels() { awk 'NF == 3 { print $1 "=" $3 }' stdout | sort | xargs; }

expect_no_leftovers() {
    expect_equal "$(find . -mindepth 1 ! -name stdout ! -name stderr)" "" "files left behind"
}

test_pin_places_threads_like_the_real_likwid_pin() {
    slow_test
    whole_machine
    need_plain_build
    [[ $(/usr/bin/likwid-pin -v) == *'Version 5'* ]] || skip "LIKWID is not installed"
    local row list mask rows=()
    for row in a,b b,a b,a:0x0 a,b:0x1 b,a:0x2 a,b:0x4 b,a:0x3 a,b:0x5 b,a:0x6 b b:0x1 a,a b,b:0x2; do
        IFS=: read -r list mask <<<"$row"
        list=${list//a/${CPUS[0]}}
        set -- -q -c "${list//b/${CPUS[1]}}" ${mask:+-s "$mask"} "$PROGRAMS/placement_settled" "${mask:-0}"
        /usr/bin/likwid-pin "$@" >"theirs-$row" & # it sleeps for a second
        "$PIN" "$@" >"ours-$row"
        rows+=("$row")
    done
    wait
    for row in "${rows[@]}"; do
        expect_matches "$(<"theirs-$row")" '^[0-9]+( ([0-9]+|skipped)){5}$'
        expect_equal "$(<"ours-$row")" "$(<"theirs-$row")" "$row"
    done
}

test_pin_resolves_domains_like_the_real_likwid_pin() {
    need_plain_build
    [[ $(/usr/bin/likwid-pin -v) == *'Version 5'* ]] || skip "LIKWID is not installed"
    local numbering expression
    for numbering in '' '(indexes=0,4,1,5,2,6,3,7)'; do
        export HWLOC_SYNTHETIC="package:2 numa:1 l3:1 core:2 pu:2$numbering"
        for expression in '' S1 N:0-5 S1:0-2 S0:0-1@M1:0-1 E:N:4:1:2 E:N:4:2:4 S:scatter; do
            set -- ${expression:+-c "$expression"} -p
            expect_equal "$("$PIN" "$@")" "$(LD_PRELOAD=$PROGRAMS/libeight_cpus.so /usr/bin/likwid-pin "$@")" "$*"
        done
    done
}

test_pin_follows_the_list_and_mask_and_leaves_no_files() {
    whole_machine
    local a=${CPUS[0]} b=${CPUS[1]}
    expect_status 0 "$PIN" -c "$b,$a" -s 0x2 "$PROGRAMS/placement_settled" 0
    expect_equal "$stdout$stderr" "$b $a $a,$b $b $a $b"
    OMP_PLACES=cores OMP_PROC_BIND=close expect_status 0 "$PIN" -c "$b,$a,$b" "$PROGRAMS/teams_omp" parallel
    expect_equal "$(labels)" "t0=$b t1=$a t2=$b"
    expect_no_leftovers
}

test_pin_keeps_arguments_input_and_status() {
    # shellcheck disable=SC2016
    expect_status 7 "$PIN" -c N:0 sh -c 'cat; printf "[%s]" "$@"; exit 7' sh 'a b' '' -q <<<in
    expect_equal "$stdout" $'in\n[a b][][-q]'
    # shellcheck disable=SC2016
    expect_status 143 "$PIN" -c N:0 sh -c 'kill $$'
    expect_status 127 "$PIN" -c N:0 ./absent
    expect_no_leftovers
}

test_pin_sets_the_team_size_or_obeys_a_smaller_one() {
    whole_machine
    local list=${CPUS[1]},${CPUS[0]}
    expect_equal "$("$PIN" -c "$list" printenv OMP_NUM_THREADS CILK_NWORKERS LIKWID_HWTHREADS KMP_AFFINITY | xargs)" \
        "2 2 $list disabled"
    expect_equal "$(OMP_NUM_THREADS=5 "$PIN" -c "$list" printenv OMP_NUM_THREADS)" 5
    expect_equal "$(OMP_NUM_THREADS=1 own_cpus "$PIN" -c "$list")" "${CPUS[1]}"
}

test_plain_numbers_count_within_a_cpuset() {
    whole_machine
    need_command taskset
    expect_status 0 own_cpus taskset -c "${CPUS[1]}" "$PIN" -c 0
    expect_equal "$stdout" "${CPUS[1]}"
    expect_contains "$stderr" "cpuset of 1"
    expect_equal "$(LIKWID_IGNORE_CPUSET=1 own_cpus taskset -c "${CPUS[1]}" "$PIN" -c "${CPUS[0]}")" "${CPUS[0]}"
}

test_pin_prints_domains_and_lists() {
    export HWLOC_SYNTHETIC='package:2 core:2 pu:2'
    expect_contains "$("$PIN" -p)" $'Domain S1:\n\t4,5,6,7\n\n'
    expect_equal "$("$PIN" -c S1:0-2@0 -p -d ' ')" "4 6 5 0"
    expect_status 0 "$PIN" -c 3,99 -p
    expect_equal "$stdout" 3
    expect_contains "$stderr" "CPU 99 is left out"
    expect_status 125 "$PIN" -c S0:0-4 -p
    expect_equal "$("$PIN" -q -c S0:0-4 -p)" 0,2,1,3,0
}

test_inside_a_rank_the_list_is_the_ranks_own() {
    whole_machine
    local a=${CPUS[0]} b=${CPUS[1]}
    export OMPI_COMM_WORLD_{RANK,LOCAL_RANK}=1 OMPI_COMM_WORLD_{SIZE,LOCAL_SIZE}=3 SLURM_JOB_ID=77
    expect_equal "$("$PIN" -c "$b,$a" "$PROGRAMS/placement_settled" 0)" "$b $a $b $a $b $a"
    expect_status 0 "$PERFCTR" -C "$a" -g OS -o '%h_%r_%j_%p_%x.csv' "$PROGRAMS/placement" alone
    expect_contains "$(cat "$HOSTNAME"_1_77_[0-9]*_%x.csv)" "TABLE,Group 1 Raw,OS,4"
}

test_flags_that_cannot_be_honoured_are_refused_by_name() {
    local flag
    for flag in -T -Z --perfflags --outprefix -G -W; do
        expect_status 125 "$PERFCTR" -g OS "$flag" 1 touch ran
        expect_matches "$stderr" "^perfrt: likwid-perfctr $flag is not supported: .+; .+"
    done
    expect_status 125 "$PERFCTR" -g OS -o out.xml touch ran
    expect_status 125 "$PERFCTR" -g NO_SUCH_EVENT:PMC0 touch ran
    expect_contains "$stderr" "'NO_SUCH_EVENT'"
    expect_status 125 "$PIN" --sweep touch ran
    expect_status 125 "$LIKWID/likwid-mpirun" -np 1 --dist 2:spread touch ran
    expect_contains "$stderr" "--dist 2:spread is not supported"
    expect_no_leftovers
}

test_perfctr_prints_csv_by_hardware_thread() {
    whole_machine
    local a=${CPUS[0]} b=${CPUS[1]}
    expect_status 0 "$PERFCTR" -f -M 1 -C "$b,$a" -g OS -O "$PROGRAMS/teams_omp" parallel
    sed -n '/^STRUCT/,$p' stdout >csv
    expect_equal "$(awk -F, '{ print NF }' csv | sort -u)" 6
    expect_equal "$(grep ^TABLE csv | cut -d, -f2 | paste -sd/)" \
        "Group 1 Raw/Group 1 Raw STAT/Group 1 Metric/Group 1 Metric STAT"
    expect_contains "$(<csv)" $'\nEvent,Counter,HWThread '"$b,HWThread $a"$',,\n'
    expect_equal "$(awk -F, '$1 == "task-clock" && $3 > 0 && $4 > 0 { printf "%.0f", $3 + $4 }' csv)" \
        "$(awk -F, '$1 == "task-clock STAT" { print $3 }' csv)"
}

test_perfctr_counts_event_strings_and_shows_no_false_zero() {
    mkdir machine # without a PMU
    PERFRT_SYSROOT=$PWD/machine expect_status 0 "$PERFCTR" -C N:0 \
        -g ' page-faults : PMC0, GENERIC_EVENT:PMC1:CONFIG=0x3c:UMASK=0x1,CAS_COUNT_RD:MBOX0C0' \
        "$PROGRAMS/placement" alone
    expect_contains "$stdout" "Group 1: Custom"
    expect_matches "$stdout" '\| +page-faults +\| +PMC0 +\| +[1-9][0-9]* \|'
    expect_matches "$stdout" '\| +GENERIC_EVENT +\| PMC1:CONFIG=0x3c:UMASK=0x1 \| +- \|'
    expect_matches "$stdout" '\| +CAS_COUNT_RD +\| +MBOX0C0 +\| +- \|'
    expect_contains "$stderr" "no PMU"
    expect_contains "$stderr" "MBOX0C0 is not counted"
}

test_groups_come_from_the_likwid_folder_and_intel_gets_its_fixed_counters() {
    mkdir -p machine/proc .likwid/groups/{ICX,zen3}
    printf 'vendor_id : GenuineIntel\ncpu family : 6\nmodel : 106\nstepping : 6\n' >machine/proc/cpuinfo
    printf 'EVENTSET\r\nFIXC0 INSTR_RETIRED_ANY\r\nPMC0 page-faults\r\n\r\nMETRICS\r\nOne [x] PMC0/PMC0\r\n' |
        tee .likwid/groups/zen3/OTHER.txt >.likwid/groups/ICX/MINE.txt
    export HOME=$PWD PERFRT_SYSROOT=$PWD/machine
    expect_status 0 "$PERFCTR" -C N:0 -O -g MINE -g task-clock:PMC0,CPU_CLK_UNHALTED_CORE:FIXC1 "$PROGRAMS/placement" alone
    expect_contains "$stdout" $'\nOne [x],1,'
    expect_equal "$(sed -n '/Group 2 Raw/,$p' stdout | cut -d, -f2 | tail -n +3 | xargs)" "TSC PMC0 FIXC1 FIXC0 FIXC2"
    expect_contains "$("$PERFCTR" -a)" MINE
    expect_status 125 "$PERFRT" run -g OTHER true
}

skylake_server() {
    export PERFRT_SYSROOT=$PWD/machine
    mkdir -p machine/proc machine/sys/bus/event_source/devices/cpu
    printf 'vendor_id : GenuineIntel\ncpu family : 6\nmodel : 85\nstepping : 4\n' >machine/proc/cpuinfo
    echo 4 >machine/sys/bus/event_source/devices/cpu/type
}

expect_code() {
    expect_status 0 "$PERFRT" events --codes "$1:u"
    expect_contains "$stdout" "type=$2 modes=u" "$1"
}

test_underscores_match_one_name_of_the_vendors_files() {
    skylake_server
    mkdir files
    export PERFRT_EVENT_PATH=$PWD/files
    printf 'Family-model,Version,Filename,EventType\nGenuineIntel-6-55,V1,/core.json,core\n' >files/mapfile.csv
    jq -n '{"MY_OPS.ALL.X": 1, "A.B_C": 2, "A_B.C": 3, "P.Q": 4, "P_Q": 5} | to_entries
           | map({EventName: .key, EventCode: "0x\(.value)"})' >files/core.json
    expect_code my_ops_all_x '4 config=0x1'
    expect_code P_Q '4 config=0x5'
    expect_code INSTR_RETIRED_ANY '0 config=0x1'
    expect_code CPU_CLK_UNHALTED_REF '0 config=0x9'
    expect_status 125 "$PERFCTR" -g A_B_C:PMC0 true
    expect_contains "$stderr" "'A_B_C' may mean A.B_C or A_B.C"
    expect_status 125 "$PERFCTR" -g MY_OPS_ALL:PMC0 true
    expect_contains "$stderr" "no event 'MY_OPS_ALL'"
}

test_underscores_match_names_of_libpfm() {
    [[ $(uname -m) == x86_64 ]] || skip "libpfm4 has Intel's tables only on x86"
    skylake_server
    export LIBPFM_FORCE_PMU=skx
    expect_code FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE '4 config=0x10c7'
    expect_code L1D_REPLACEMENT '4 config=0x151'
}

test_perfctr_shows_marked_regions() {
    cat >app.c <<'C'
#include <likwid-marker.h>
int main(void)
{
    LIKWID_MARKER_INIT;
    for (int i = 0; i < 3; i++) {
        LIKWID_MARKER_START("solve");
        LIKWID_MARKER_STOP("solve");
    }
    LIKWID_MARKER_CLOSE;
}
C
    local libraries=$STAGE/lib/perfrt/likwid
    compile -DLIKWID_PERFMON -I"$STAGE/include/perfrt/likwid" app.c -L"$libraries" -Wl,-rpath,"$libraries" -llikwid -o app
    whole_machine
    expect_status 0 "$PERFCTR" -C "${CPUS[1]},${CPUS[0]}" -g OS -m -O ./app
    expect_contains "$stdout" $'\nTABLE,Region solve,Group 1 Raw,OS,4,\n'
    expect_contains "$stdout" $'\ncall count,3,-,,,\n'
}

test_perfctr_moves_main_where_the_markers_start() {
    cat >app.c <<'END'
#define _GNU_SOURCE
#include <likwid-marker.h>
#include <sched.h>
#include <stdio.h>
int main(void) {
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    LIKWID_MARKER_INIT;
    sched_getaffinity(0, sizeof after, &after);
    printf("saw %d then %d\n", CPU_COUNT(&before), CPU_COUNT(&after));
}
END
    local libraries=$STAGE/lib/perfrt/likwid
    compile -DLIKWID_PERFMON -I"$STAGE/include/perfrt/likwid" app.c -L"$libraries" -Wl,-rpath,"$libraries" -llikwid -o app
    whole_machine
    expect_status 0 "$PERFCTR" -C "${CPUS[1]},${CPUS[0]}" -g OS -m ./app
    expect_contains "$stdout" "saw 2 then 1"
}

# SOCKET_OF_SECOND_CPU: the sockets have energy counters, which `./use` takes to 30 and 5 joules.
describe_energy() {
    whole_machine
    export PERFRT_SYSROOT=$PWD/root
    local socket folder
    for socket in 0 1; do
        folder=root/sys/devices/system/cpu/cpu${CPUS[socket]}/topology
        mkdir -p "$folder"
        echo $((socket * $1)) >"$folder/physical_package_id"
        ((socket <= $1)) || continue
        folder=root/sys/class/powercap/intel-rapl:$socket
        mkdir -p "$folder"
        echo "package-$socket" >"$folder/name"
        echo 0 >"$folder/energy_uj"
        echo 100000000000 >"$folder/max_energy_range_uj"
        echo "echo $((socket ? 5 : 30))000000 >new && mv new $folder/energy_uj" >>use
    done
}

row() { grep -m1 "^$1," stdout | sed 's/,*$//'; }

test_perfctr_shows_a_sockets_counts_in_its_first_column() {
    describe_energy 1
    expect_status 0 "$PERFCTR" -C "${CPUS[1]},${CPUS[0]}" -g ENERGY -m -O "$PROGRAMS/marked_node" +a '. ./use' -a
    # A shell that takes 10 ms, as under a sanitizer, has a record and so a column of its own.
    expect_matches "$(row energy-pkg) $(row energy-ram)" '^energy-pkg,PKG,5,30(,-)* energy-ram,RAM,-(,-)+$'
    expect_equal "$(row 'energy-pkg STAT')" "energy-pkg STAT,PKG,35,5,30,17.5000"
    expect_between "$(row 'Power \[W]' | awk -F, '{ print $3 / $2 }')" 5.99 6.01
    expect_contains "$stderr" "energy-ram is not available: "
}

test_perfctr_counts_a_socket_once() {
    describe_energy 0
    expect_status 0 "$PERFCTR" -c "${CPUS[0]},${CPUS[1]}" -g ENERGY -O sh use
    expect_matches "$(row energy-pkg)" '^energy-pkg,PKG,30(,-)+$'
    expect_equal "$(row 'energy-pkg STAT')" "energy-pkg STAT,PKG,30,30,30,30"
    expect_status 0 "$PERFCTR" -g ENERGY -t 20ms true
    expect_contains "$stderr" "socket-wide events have no timeline"
}

test_perfctr_reads_likwids_own_energy_events() {
    describe_energy 0
    printf '%s\n' EVENTSET 'PWR0  PWR_PKG_ENERGY' METRICS 'Twice [J]  2*PWR0' >mine.txt
    expect_status 0 "$PERFCTR" -c "${CPUS[0]}" -g ./mine.txt -O sh use
    expect_matches "$(row PWR_PKG_ENERGY) $(row 'Twice \[J]')" '^PWR_PKG_ENERGY,PWR0,30(,-)* Twice \[J],60'
}

test_the_stethoscope_shows_cpus_and_sockets() {
    describe_energy 0
    cp /sys/devices/system/cpu/online "$PERFRT_SYSROOT/sys/devices/system/cpu"
    printf '%s\n' EVENTSET 'E energy-pkg' 'T task-clock' METRICS 'Plain E+7' 'Mixed E+T*0+1' >mine.txt
    expect_status 0 "$PERFCTR" -c "${CPUS[0]}" -g ./mine.txt -O -S 50ms
    expect_equal "$(row Plain) $(row Mixed)" "Plain,7 Mixed,1"
    expect_between "$(row task-clock | cut -d, -f3)" 0 60e9
    expect_between "$(row 'Runtime (RDTSC) \[s]' | cut -d, -f2)" 0.05 60
    expect_status 125 "$PERFCTR" -g ENERGY -S 1s true
}

test_perfpid_counts_a_running_process() {
    mkfifo to from
    "$PROGRAMS/monitor_agent" spawn <to >from &
    local pid=$!
    exec 3>to 4<from
    read -r _ <&4
    expect_status 0 "$PERFCTR" -g OS -O --perfpid "$pid" sh -c 'echo >&3; read -r _ <&4'
    printf '\n\n' >&3
    wait "$pid"
    expect_contains "$stdout" "PID $pid"
    expect_between "$(row page-faults | cut -d, -f3)" 1000 2000
}

test_perfctr_prints_a_timeline() {
    expect_status 0 "$PERFCTR" -C N:0 -g OS -t 20ms -o rows.csv sleep 0.2
    expect_matches "$(head -n 2 rows.csv)" $'^# HWThreads,[0-9]+\n# GID,MetricsCount,CpuCount,'
    expect_equal "$(awk -F, '!/^#/ && ($1 != 1 || NF != 4 + $2 * $3 || $4 <= last); { last = $4 + 0 }' rows.csv)" ""
    expect_between "$(grep -c '^1,' rows.csv)" 2 1000
}

test_mpirun_pins_and_counts_ranks() {
    whole_machine
    use_mpi openmpi
    local a=${CPUS[0]} b=${CPUS[1]}
    expect_status 0 "$LIKWID/likwid-mpirun" -mpi openmpi -omp gnu -pin "$b,${a}_$a,$b" -g OS -O \
        "$PROGRAMS/mpi/openmpi-libgomp-c"
    expect_equal "$(grep '^r[01].t' stdout | cut -d' ' -f1,3 | sort | xargs)" "r0.t0 $b r0.t1 $a r1.t0 $a r1.t1 $b"
    expect_contains "$stdout" "Event,Counter,$HOSTNAME:0:$b,"
    expect_contains "$stdout" ",$HOSTNAME:1:$b"
    expect_equal "$(find . -name '*perfrt*')" ""
}

test_mpirun_keeps_arguments_and_fails_with_a_rank() {
    need_cpus 2
    use_mpi mpich
    # shellcheck disable=SC2016
    expect_status 0 "$LIKWID/likwid-mpirun" -mpi mpich -np 2 -e 'X=c d' sh -c 'echo "[$1][$X]$OMP_NUM_THREADS"' sh 'a b'
    expect_equal "$stdout" $'[a b][c d]1\n[a b][c d]1'
    # shellcheck disable=SC2016
    capture "$LIKWID/likwid-mpirun" -mpi mpich -np 2 -g OS sh -c '[ "$PMI_RANK" = 0 ] || kill -ABRT $$'
    expect_between "$status" 1 255
}

test_mpirun_lays_ranks_out_by_domain() {
    mkdir bin
    printf '#!/bin/sh\n' >bin/srun
    chmod +x bin/srun
    export PATH=$PWD/bin:$PATH HWLOC_SYNTHETIC='package:2 core:4 pu:1' SLURM_JOB_ID=1
    expect_status 0 "$LIKWID/likwid-mpirun" -d -mpi slurm -nperdomain S:2:2 true
    expect_contains "$stderr" "-c S0:0-1_S0:2-3_S1:0-1_S1:2-3 -- srun --whole --ntasks-per-node 4 true"
    expect_status 0 "$LIKWID/likwid-mpirun" -d -mpi slurm -np 3 -t 2 --dist 4 --mpiopts '-l  -u' true
    expect_contains "$stderr" "-c N:0-1_N:4-5_N:0-1 -- srun -n 3 --whole --ntasks-per-node 2 -l -u true"
    expect_status 125 "$LIKWID/likwid-mpirun" -mpi slurm -nperdomain S:3:2 true
}

test_a_metric_that_repeats_a_name_gets_a_number() {
    printf '%s\n' EVENTSET 'A page-faults' METRICS 'Ratio [x] A/A' 'Ratio [x] 2*A/A' >MINE.txt
    expect_status 0 "$PERFCTR" -C N:0 -g MINE.txt "$PROGRAMS/placement" alone
    expect_matches "$stdout" 'Ratio \[x\] +\| +1 .*Ratio \(2\) \[x\] +\| +2 '
}
