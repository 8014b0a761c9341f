# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout
# `perfrt topology` on this machine, on synthetic ones and on recorded ones.

TWO_SOCKETS='pack:2 numa:1 l3:1 core:4 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)'

resolved() { "$PERFRT" topology --resolve "$@" | paste -sd' '; }

need_recorded_machines() {
    MACHINES=$ROOT/../shared/data/topology
    [[ -d $MACHINES ]] || skip "no recorded machines in ../shared/data/topology"
}

test_domains_and_ranks() {
    export HWLOC_SYNTHETIC=$TWO_SOCKETS
    expect_equal "$(resolved S1:0-5)" 4,5,6,7,12,13
    expect_equal "$(resolved M1:0@C1:1@D1:2@15)" 4,5,6,15
    expect_equal "$(resolved auto --ranks 4)" "0,1,8,9 2,3,10,11 4,5,12,13 6,7,14,15"
    expect_equal "$(resolved 0-2_S1:0)" "0,1,2 4"
    expect_equal "$(resolved 0-3 --ranks 2 --json | jq -c .)" "[[0,1],[2,3]]"
}

test_dies_and_caches_within_a_socket() {
    export HWLOC_SYNTHETIC='pack:1 die:2 l3:2 l2:2 core:1 pu:1'
    expect_equal "$(resolved D1_C1)" "4,5,6,7 2,3"
}

test_more_than_1024_cpus() {
    expect_equal "$(HWLOC_SYNTHETIC='pack:8 core:128 pu:2' resolved S7:127,255@2000)" 2046,2047,2000
}

test_a_fault_is_named_with_the_domains() {
    export HWLOC_SYNTHETIC=$TWO_SOCKETS
    local expression
    for expression in S0:0@S2:0 S0:0@S1:1-x; do
        expect_status 1 "$PERFRT" topology --resolve "$expression"
        expect_contains "$stderr" "in '${expression#*@}'"
        expect_contains "$stderr" "N (CPUs 0-15), S0-S1, D0-D1, C0-C1, M0-M1"
    done
    expect_status 1 "$PERFRT" topology --resolve 0_16
    expect_equal "$stdout" ""
}

test_bad_usage() {
    local arguments
    for arguments in "--ranks 2" "--resolve 0 --ranks 0" "--format xml" --resolve S0 --what; do
        # shellcheck disable=SC2086 # several words
        expect_status 2 "$PERFRT" topology $arguments
        expect_matches "$stderr" '^perfrt: '
    done
}

test_a_bad_description_is_not_passed_over() {
    echo nonsense >bad.xml
    local setting
    for setting in HWLOC_XMLFILE=absent.xml HWLOC_XMLFILE=bad.xml HWLOC_SYNTHETIC=banana; do
        expect_status 1 env "$setting" "$PERFRT" topology
        expect_contains "$stderr" "cannot load ${setting%=*}"
    done
}

test_picture_of_a_large_machine() {
    expect_status 0 env HWLOC_SYNTHETIC='pack:2 numa:4 l3:2 core:8 pu:2' "$PERFRT" topology
    expect_contains "$stdout" "2 sockets, 8 NUMA nodes, 128 cores, 256 CPUs"
    expect_matches "$stdout" 'S1 +D1 +M4 +C8 +8  128-143'
    expect_between "$(wc -L <stdout)" 1 80 columns
    expect_between "$(wc -l <stdout)" 16 30 lines
}

test_json() {
    HWLOC_SYNTHETIC=$TWO_SOCKETS "$PERFRT" topology --format JSON >machine.json
    expect_json '[.this_machine, .sockets, .cores, .domains.S1]' '[false,2,8,[4,12,5,13,6,14,7,15]]' machine.json
    expect_json '.cpus[9] | [.cpu, .core, .socket, .numa, .allowed]' '[12,4,1,1,true]' machine.json
    expect_json '[.caches[] | [.level, .count]]' '[[3,2]]' machine.json
}

test_every_domain_holds_inherited_cpus_only() {
    need_cpus 2
    taskset -c "${CPUS[1]}" "$PERFRT" topology --json >machine.json
    expect_json '[.domains[][]] | unique' "[${CPUS[1]}]" machine.json
    expect_contains "$(taskset -c "${CPUS[1]}" "$PERFRT" topology)" "Allowed  ${CPUS[1]} (1 of"
    expect_equal "$(taskset -c "${CPUS[1]}" "$PERFRT" topology --resolve "${CPUS[0]}")" "${CPUS[0]}"
}

test_offline_cpus() {
    export HWLOC_SYNTHETIC='pack:1 core:4 pu:1(indexes=0,2,4,6)'
    expect_equal "$(resolved N:0-3)" 0,2,4,6
    expect_status 1 "$PERFRT" topology --resolve 1
    expect_contains "$stderr" "CPU 1 does not exist, is offline"
}

test_recorded_machines() {
    need_recorded_machines
    local machine usable
    for machine in "$MACHINES"/*/; do
        export HWLOC_XMLFILE=$machine/topology.xml
        usable=$(sed 1d "$machine/cpus.tsv" | cut -f1 | sort -n)
        expect_equal "$(resolved auto --ranks 3 | tr ', ' '\n' | sort -n)" "$usable" "$machine"
        expect_equal "$(resolved S:scatter | tr , '\n' | sort -n)" "$usable" "$machine"
        "$PERFRT" topology --json >machine.json
        expect_equal "$(jq -c '[.cpus | group_by(.socket)[] | map(.cpu) | sort] | sort' machine.json)" \
            "$(sed 1d "$machine/cpus.tsv" |
                jq -Rnc '[[inputs / "\t"] | group_by(.[1])[] | map(.[0] | tonumber) | sort] | sort')" \
            "sockets of $machine"
        expect_between "$("$PERFRT" topology | wc -L)" 1 100 "columns for $machine"
    done
}

test_recorded_hybrid_machine() {
    need_recorded_machines
    export HWLOC_XMLFILE=$MACHINES/20em64t-hybrid-1p6c2t+2ca4co1t/topology.xml
    expect_equal "$(resolved auto)" 0,2,4,6,8,10,12,13,14,15,16,17,18,19,1,3,5,7,9,11
    expect_matches "$("$PERFRT" topology)" ' 1 +[0-9.-]+ +6  0-11.* 2 +[0-9.-]+ +8  12-19'
}

test_a_cgroup_leaves_domain_numbers_alone() {
    need_recorded_machines
    need_command bzip2
    tar xf "$MACHINES/32amd64-4s2n4c-cgroup2/sysfs.tar.bz2" --strip-components=1
    export HWLOC_FSROOT=$PWD
    expect_equal "$(resolved S:scatter)" 0,1,2,3,4,5
    expect_status 1 "$PERFRT" topology --resolve S1:0
    expect_contains "$stderr" "S1 has no CPU that this process may use"
}

test_more_than_three_kinds_of_core_are_told_apart() {
    local kind cpu=0 folder
    for kind in 718:2808000 997:3900000 731:2808000 1017:3900000 1024:4004000; do
        folder=root/sys/devices/system/cpu/cpu$cpu
        mkdir -p "$folder"/{topology,cpufreq} root/proc
        echo "${kind%:*}" >"$folder/cpu_capacity"
        echo "${kind#*:}" >"$folder/cpufreq/cpuinfo_max_freq"
        printf '%x\n' $((1 << cpu)) >"$folder/topology/core_cpus"
        echo 1f >"$folder/topology/package_cpus"
        cpu=$((cpu + 1))
    done
    expect_status 0 env HWLOC_FSROOT="$PWD/root" "$PERFRT" topology
    [[ $stdout == *Rank* ]] || skip "this hwloc knows no kinds of core"
    expect_equal "$(sed '1,/Rank  *GHz/d' stdout | awk '{ print $5, $6, $8 }' | paste -sd,)" \
        "5 2.81 0,3 3.90 1,4 2.81 2,2 3.90 3,1 4.00 4"
}

# describe_kinds MASK:MHZ...: four CPUs; a kind without MHZ has no clock.
describe_kinds() {
    local kind cpu sets='nodeset="0x1" complete_nodeset="0x1"' all='cpuset="0xf" complete_cpuset="0xf"'
    {
        echo '<?xml version="1.0" encoding="UTF-8"?>'
        echo '<topology version="2.0">'
        echo "<object type=\"Machine\" os_index=\"0\" $all $sets>"
        echo "<object type=\"NUMANode\" os_index=\"0\" $all $sets/>"
        for cpu in 0 1 2 3; do
            echo "<object type=\"PU\" os_index=\"$cpu\" cpuset=\"0x$((1 << cpu))\" complete_cpuset=\"0x$((1 << cpu))\" $sets/>"
        done
        echo '</object>'
        for kind; do
            echo "<cpukind cpuset=\"${kind%:*}\">"
            [[ -z ${kind#*:} ]] || echo "<info name=\"FrequencyMaxMHz\" value=\"${kind#*:}\"/>"
            echo '</cpukind>'
        done
        echo '</topology>'
    } >kinds.xml
    export HWLOC_XMLFILE=$PWD/kinds.xml
    "$PERFRT" topology --json >kinds.json
}

test_a_kind_has_no_rank_that_hwloc_does_not_give() {
    describe_kinds 0x4:3000 0x8:5000
    [[ $(query .core_kinds kinds.json) != 1 ]] || skip "this hwloc knows no kinds of core"
    expect_json '[.cpus[].kind_rank]' '[null,null,2,1]' kinds.json
    expect_equal "$("$PERFRT" topology --resolve auto)" 3,2,0,1
    expect_matches "$("$PERFRT" topology)" '- +- +2  0-1.* 2 +3.00 +1  2.* 1 +5.00 +1  3'
    describe_kinds 0xc:3000 0x3:
    expect_json '[.core_kinds, [.cpus[].kind_rank]]' '[2,[null,null,null,null]]' kinds.json
    expect_equal "$("$PERFRT" topology --resolve auto)" 0,1,2,3
}
