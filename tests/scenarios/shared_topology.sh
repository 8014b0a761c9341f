# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout
# A host's processes read its topology once, and none is pinned by a table that is not its own.
# shellcheck source=tests/generated_machine.sh
source "$ROOT/tests/generated_machine.sh"

# CPU 0 is S0, and CPU 1 is S1.
two_sockets() {
    need_plain_build
    [[ $(taskset -c 0,1 nproc 2>&1) == 2 ]] || skip "CPUs 0 and 1 are not available"
    taskset -pc 0,1 $BASHPID >/dev/null
    generate_cpus root 2 2
    export HWLOC_FSROOT=$PWD/root HWLOC_THISSYSTEM=1
    mkfifo input
    exec 3<>input
}

# stay NAME EXPRESSION: a process that leaves its list in NAME, and ends with a line on descriptor 3.
stay() {
    preloaded LD_DEBUG=files PERFRT_PIN="$2" sh -c 'echo "${PERFRT_RESOLVED##*:}" >"$0"; read -r _' \
        "$1" <input 2>"$1.log" &
}

readers() { cat ./*.log | grep -c 'calling init: .*perfrt/hwloc.so' || :; }

# expect_list LIST EXPRESSION [COMMAND...]
expect_list() {
    expect_equal "$("${@:3}" env LD_PRELOAD="$RUNTIME" LD_DEBUG=files PERFRT_PIN="$2" \
        sh -c 'echo "${PERFRT_RESOLVED##*:}"' 2>>later.log)" "$1" "$2"
}

stay_first() {
    stay first S1
    wait_until test -s first
}

test_processes_that_start_at_once_read_it_once() {
    two_sockets
    local name
    for name in {0..7}; do stay "$name" "S$((name % 2))"; done
    for name in {0..7}; do wait_until test -s "$name"; done
    expect_equal "$(cat {0..7} | paste -sd' ')" "0 1 0 1 0 1 0 1"
    expect_equal "$(readers)" 1
    printf '\n%.0s' {0..7} >&3
    wait
    expect_list 1 S1
    expect_equal "$(readers)" 2 "the table goes with the last process"
}

test_each_process_keeps_its_own_cpuset() {
    two_sockets
    taskset -pc 1 $BASHPID >/dev/null
    stay_first
    expect_list 0,1 S:scatter taskset -c 0,1
    expect_list 0 N:0 taskset -c 0
    expect_list 1 N:0
    expect_equal "$(readers)" 1
    echo >&3
}

test_a_large_machines_table_is_hwlocs() {
    need_command hwloc-calc
    two_sockets
    rm -r root
    generate_cpus root 16 4
    unset HWLOC_THISSYSTEM
    stay first S0:0
    wait_until test -s first
    expect_status 0 preloaded LD_DEBUG=files PERFRT_PIN=C0:1@M0:0 printenv PERFRT_RESOLVED
    expect_equal "${stdout##*:}" "$(hwloc-calc --po -I pu l3:0.pu:1),$(hwloc-calc --po -I pu numa:0.pu:0)"
    expect_lacks "$stderr" hwloc.so
    expect_status 0 preloaded PERFRT_PIN=S4 true
    expect_contains "$stderr" "N (CPUs 0-15), S0-S3, D0-D3, C0-C3, M0-M3"
    echo >&3
}

test_a_changed_or_other_machine_is_read_anew() {
    two_sockets
    stay_first
    generate_cpus other 2 1
    expect_list 0,1 S0 env HWLOC_FSROOT="$PWD/other"
    echo 1 >root/sys/devices/system/cpu/online
    echo 0 >root/sys/devices/system/cpu/cpu0/online
    expect_list 1 S0
    echo >&3
}

test_a_reader_that_hangs_holds_nobody_up() {
    two_sockets
    mkfifo root/proc/cpuinfo
    stay first S1
    exec 4>root/proc/cpuinfo # once hwloc has opened it
    rm root/proc/cpuinfo
    expect_list 0 S0
    exec 4>&-
    echo >&3
    wait
}

test_an_old_table_is_not_used() {
    slow_test
    two_sockets
    stay_first
    generate_cpus other 2 1
    cp -r other/sys/devices/system/cpu/cpu* root/sys/devices/system/cpu
    sleep 10.1
    expect_list 0,1 S0
    echo >&3
}
