# Performance groups: finding them, `perfrt groups`, and their metrics in a real run.
# shellcheck disable=SC2016 # single-quoted scripts are for other shells

# write_group FILE SUMMARY
write_group() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "SHORT $2" EVENTSET 'NS task-clock' 'F page-faults' METRICS \
        'Busy time [ms] NS / 1e6' 'Fault rate [1/s] F/time' 'Nothing F/(NS-NS)' >"$1"
}

test_groups_are_listed_and_explained() {
    expect_status 0 "$PERFRT" groups --cpu GenuineIntel-6-8F
    expect_contains "$stdout" "Sapphire Rapids"
    expect_matches "$stdout" 'DEFAULT .*FLOPS_DP .*TIME '
    expect_status 0 "$PERFRT" groups branch
    expect_matches "$stdout" 'MISSES +branch-misses.*Branch misprediction ratio +MISSES/BRANCHES.*per instruction'
    expect_status 0 "$PERFRT" groups --cpus
    expect_contains "$stdout" AuthenticAMD
    expect_status 1 "$PERFRT" groups brunch
    expect_contains "$stderr" "did you mean BRANCH?"
    expect_status 2 "$PERFRT" groups --cpu
}

test_a_users_file_gives_metrics_even_after_it_is_gone() {
    write_group mine.txt Mine
    sed -i '1s/^/\xef\xbb\xbf/; s/$/ \r/' mine.txt
    expect_status 0 "$PERFRT" run -g mine.txt ls
    expect_contains "$stderr" "Busy time"
    rm mine.txt
    expect_json '.processes[0] | [.groups[0].name, .metrics[0].unit]' '["mine","ms"]'
    expect_json '.processes[0].threads[0] | .metrics.Nothing' null
    expect_between "$(query '.processes[0].threads[0] |
        .metrics["Fault rate"] * .time / .counts["page-faults"]')" 0.999999 1.000001
}

test_the_default_group_has_cpi() {
    preloaded PERFRT_LOG=quiet ls
    expect_json '.processes[0].threads[0] | [(.metrics | keys), (.metrics.CPI == null) == (.counts.cycles == null)]' \
        '[["CPI"],true]'
}

test_the_group_path_comes_first_and_the_model_before_the_rest() {
    write_group one/cpi.txt "for all"
    write_group one/zen4/CPI.txt "for Zen 4"
    write_group two/CPI.txt "too late"
    write_group two/EXTRA.txt "only here"
    export PERFRT_GROUP_PATH="missing: one ::two"
    expect_contains "$("$PERFRT" groups CPI --cpu AuthenticAMD-25-11-1)" "for Zen 4"
    expect_status 0 "$PERFRT" groups --cpu GenuineIntel-6-8F
    expect_matches "$stdout" 'only here.*cpi +for all'
    expect_lacks "$stdout" "too late"
    preloaded PERFRT_GROUP=extra ls
    expect_json '.processes[0].groups[0].summary' "only here"
}

test_a_faulty_file_stops_the_command_but_not_a_preloaded_program() {
    write_group bad.txt Bad
    printf 'EVENTSET\nNZ\n' >>bad.txt
    expect_status 125 "$PERFRT" run -g bad.txt touch ran
    expect_contains "$stderr" "bad.txt:10: 'NZ' is not a variable and an event"
    [[ ! -e ran ]]
    expect_status 0 preloaded PERFRT_GROUP=bad.txt touch ran
    expect_contains "$stderr" "bad.txt:10:"
    expect_json '.processes[0].events' '[]'
}

test_what_is_no_group_file_is_refused_without_waiting() {
    mkfifo pipe.txt
    mkdir folder.txt
    head -c 70000 /dev/zero >large.txt
    local pair
    for pair in "pipe:must be a file" "folder:directory" "large:larger than" "missing:cannot read"; do
        expect_status 1 "$PERFRT" groups "${pair%:*}.txt"
        expect_contains "$stderr" "${pair#*:}"
    done
}

test_require_noht_refuses_a_machine_with_smt() {
    local smt=root/sys/devices/system/cpu/smt
    mkdir -p $smt
    write_group alone.txt Alone
    echo REQUIRE_NOHT >>alone.txt
    echo 0 >$smt/active
    PERFRT_SYSROOT=root expect_status 0 "$PERFRT" run -g alone.txt true
    echo 1 >$smt/active
    PERFRT_SYSROOT=root expect_status 125 "$PERFRT" run -g alone.txt true
    expect_contains "$stderr" "SMT is on"
}

test_options_are_applied_or_the_event_is_not_counted() {
    printf '%s\n' EVENTSET 'A:KERNEL page-faults' 'B:OPCODE=0x1 page-faults' 'C page-faults' \
        METRICS 'Applied A:KERNEL/C' 'Refused B:OPCODE=0x1/C' >options.txt
    expect_status 0 "$PERFRT" run -g options.txt ls
    expect_equal "$(grep -c '^perfrt: .*B:OPCODE=0x1 is not counted' stderr)" 1
    expect_json '.processes[0] | [.events[].name, .threads[0].metrics[]]' \
        '["page-faults:KERNEL","page-faults",1,null]'
}

test_blanks_in_an_event_do_not_lose_its_metric() {
    printf '%s\n' EVENTSET 'A page-faults : uk' METRICS 'One A/A' >blanks.txt
    preloaded PERFRT_GROUP=blanks.txt ls
    expect_json '.processes[0].threads[0].metrics.One' 1
}

test_formulas_know_the_sockets_and_numa_domains() {
    local system=root/sys/devices/system cpu
    mkdir -p $system/node/{node0,node1,node4,power} $system/cpu/cpu{0..3}/topology
    for cpu in 0 1 2 3; do
        echo "$((cpu % 2)),$((cpu % 2 + 2))" >$system/cpu/cpu$cpu/topology/core_siblings_list
    done
    printf '%s\n' EVENTSET 'F page-faults' METRICS 'Sockets num_sockets' 'Domains num_numadomains' >m.txt
    PERFRT_SYSROOT=$PWD/root expect_status 0 "$PERFRT" run -g m.txt ls
    expect_json '.processes[0].threads[0].metrics' '{"Sockets":2,"Domains":3}'
    expect_contains "$stderr" "Sockets 2, Domains 3"
}

test_the_nominal_clock_is_recorded_on_x86() {
    grep -qw tsc /sys/devices/system/clocksource/clocksource0/available_clocksource ||
        skip "there is no steady time-stamp counter"
    printf '%s\n' EVENTSET 'F page-faults' METRICS 'Nominal [GHz] 1e-9/inverseClock' >clock.txt
    preloaded PERFRT_GROUP=clock.txt ls
    expect_between "$(query '.processes[0].threads[0].metrics.Nominal')" 0.5 7
}

test_a_child_in_another_directory_finds_the_file() {
    write_group mine.txt Mine
    write_group folder/other.txt Other
    local names='[.processes[] | select(.command[0] != "env") | .groups[].name]'
    local child=(env -C / "$PROGRAMS/marked_counting_threads" 0 1000)
    PERFRT_GROUP_PATH=folder expect_status 0 "$PERFRT" run -g mine.txt,other "${child[@]}"
    expect_json "$names" '["mine","other"]'
    rm -r perfrt.out
    expect_status 0 preloaded PERFRT_GROUP=mine.txt "${child[@]}"
    expect_json "$names" '["mine"]'
}

test_what_only_compute_nodes_have_does_not_stop_a_launcher() {
    mkdir login
    printf '#!/bin/sh\necho "$PERFRT_GROUP$PERFRT_EVENTS"\n' >mpirun
    chmod +x mpirun
    export PERFRT_SYSROOT=$PWD/login
    expect_status 125 "$PERFRT" run -g FLOPS_DP true
    expect_status 0 "$PERFRT" run -g FLOPS_DP ./mpirun
    expect_equal "$stdout" FLOPS_DP
    expect_status 0 "$PERFRT" run -e future_unit.ops ./mpirun
    expect_equal "$stdout" future_unit.ops
    expect_status 125 "$PERFRT" run -g FLOP_DP ./mpirun
}
