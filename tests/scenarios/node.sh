# Socket-wide events, on described machines with known answers. tests/unit/backends_sockets.c has the
# arithmetic of single sources.
# shellcheck source=tests/described_sockets.sh
source "$ROOT/tests/described_sockets.sh"

# The program opens them itself if a busy machine has kept the observer from it for a second.
only_the_observer_opens() {
    expect_status 0 strace -f -v -X raw -o trace -e trace=perf_event_open,execve \
        -e inject=perf_event_open:retval=999 "$PERFRT" run -q "$@" true
    grep -E '}, -1, [0-9]+, -1,' trace >wide || fail "no CPU-wide event was opened"
    [[ $(cut -d' ' -f1 wide | sort -u) == "$(awk '$2 ~ /^execve.*perfrt-observer/ { print $1 }' trace)" ]]
}

# Sets $opened to a line "TYPE CONFIG CPU" for each CPU-wide event. strace refuses none, so that the
# reader goes through all of them.
trace_opens() {
    need_command strace
    need_plain_build
    capture strace -o trace true
    ((status == 0)) || skip "strace does not work here"
    wait_until only_the_observer_opens "$@"
    expect_lacks "$(grep -oE '(exclude_[a-z_]+|disabled|inherit|pinned)=[01]' wide | sort -u)" =1
    opened=$(sed -E 's/.*\{type=(0x[0-9a-f]+),.* config=(0x[0-9a-f]+|0),.*\}, -1, ([0-9]+), -1,.*/\1 \2 \3/' wide |
        sort | paste -sd,)
}

# TYPES CONFIGS CPUS, each a list of words
expect_opened() {
    local type config cpu
    expect_equal "$opened" "$(for type in $1; do for config in $2; do for cpu in $3; do
        printf '0x%x 0x%x %s\n' "$type" "0x$config" "$cpu"
    done; done; done | sort | paste -sd,)"
}

test_twelve_intel_channels_are_opened_once_on_each_socket() {
    two_sockets 0 28
    local i
    for i in {0..11}; do
        describe_pmu "uncore_imc_$i" $((4000 + i)) 0,28 events/cas_count_read=event=0x05,umask=0xcf \
            events/cas_count_write=event=0x05,umask=0xf0
    done
    describe_pmu uncore_imc_free_running_0 4100 0,28 events/read=event=0xff,umask=0x20
    describe_pmu uncore_upi_0 4200 0,28
    trace_opens -g MEM
    expect_opened "$(seq 4000 4011)" "cf05 f005" "0 28"
    trace_opens -g UPI
    expect_opened 4200 "f02 f03" "0 28"
    trace_opens -e uncore_imc_3/event=1,umask=2/
    expect_opened 4003 201 "0 28"
    trace_opens -e cas_count_read,imc/cas_count_read/
    expect_opened "$(seq 4000 4011)" cf05 "0 28"
}

test_granite_rapids_and_clients() {
    two_sockets
    describe_pmu uncore_imc_free_running_0 4001 0 events/data_read=event=0xff,umask=0x20 \
        events/data_write=event=0xff,umask=0x30
    trace_opens -g MEM
    expect_opened 4001 "20ff 30ff" 0
    describe_pmu uncore_imc_0 4000 0,1 events/cas_count_{read_sch0=event=5,read_sch1=event=6},umask=0xcf \
        events/cas_count_{write_sch0=event=5,write_sch1=event=6},umask=0xf0
    trace_opens -g MEM
    expect_opened 4000 "cf05 cf06 f005 f006" "0 1"
}

test_both_schedulers_count_where_an_older_kernel_names_one() {
    two_sockets
    describe_pmu uncore_imc_0 4000 0,1 events/cas_count_read=event=0x05,umask=0xcf \
        events/cas_count_write=event=0x05,umask=0xf0
    local model
    for model in 173 175; do
        describe_x86 GenuineIntel 6 $model
        trace_opens -g MEM
        expect_opened 4000 "cf05 cf06 f005 f006" "0 1"
    done
    trace_opens -e uncore_imc/cas_count_read/,uncore_imc/event=5,umask=0xf0/
    expect_opened 4000 "cf05 cf06 f005" "0 1"
    describe_x86 GenuineIntel 6 207
    trace_opens -g MEM
    expect_opened 4000 "cf05 f005" "0 1"
}

test_an_amd_socket_counts_once_where_the_kernel_lists_each_chiplet() {
    two_sockets 0 2
    put sys/devices/system/cpu/cpu1/topology/physical_package_id 0
    describe_x86 AuthenticAMD 25 17
    describe_pmu power 4000 0-2 events/energy-pkg=event=0x02
    describe_pmu power_core 4001 0-2 events/energy-core=event=0x01
    local i
    for i in {0..5}; do
        describe_pmu "amd_umc_$i" $((4010 + i)) $((i / 2)) format/rdwrmask=config:8-9
    done
    trace_opens -e energy-pkg
    expect_opened 4000 2 "0 2"
    trace_opens -e energy-cores
    expect_opened 4001 1 "0 1 2"
    trace_opens -e mem-read-bytes
    expect_matches "$opened" '^(0xfaa 0x10a 0,0xfab 0x10a 0|0xfac 0x10a 1,0xfad 0x10a 1),0xfae 0x10a 2,0xfaf 0x10a 2$'
    # On Intel, each die has a counter of its own.
    describe_x86 GenuineIntel 6 85
    trace_opens -e energy-pkg
    expect_opened 4000 2 "0 1 2"
}

test_amd_fabric_and_controllers() {
    two_sockets
    describe_x86 AuthenticAMD 25 1
    describe_pmu amd_df 4000 0-1 format/event=config:0-7,32-35,59-60
    trace_opens -g MEM
    expect_opened 4000 "$(echo {,10000}38{07,47,87,c7})" "0 1"
    describe_x86 AuthenticAMD 25 17
    describe_pmu amd_df 4000 0-1 format/event=config:0-7,32-37 format/umask=config:8-15,24-27
    trace_opens -e mem-read-bytes
    expect_opened 4000 "$(echo {0,1,2}0f00fe{1f,5f,9f,df})" "0 1"
    describe_pmu amd_umc_0 4001 1 format/rdwrmask=config:8-9
    trace_opens -e mem-bytes
    expect_contains "$opened" "0xfa1 0x10a 1,0xfa1 0x20a 1"
}

test_grace() {
    two_sockets 0 72
    put sys/devices/system/cpu/cpu72/topology/physical_package_id 9216
    describe_pmu nvidia_scf_pmu_1 4000 72 format/event=config:0-31 events/cmem_rd_data=event=0x1a5 \
        events/cmem_wr_total_bytes=event=0x1db
    trace_opens -g MEM
    expect_opened 4000 "1a5 1db" 72
}

test_the_power_pmu_comes_before_powercap() {
    describe_powercap
    describe_pmu power 4000 0,1 events/energy-pkg=event=0x02 events/energy-ram=event=0x03
    trace_opens -g ENERGY
    expect_opened 4000 "2 3" "0 1"
    # The real kernel has no such PMU, so powercap takes over.
    expect_status 0 "$PERFRT" run -g ENERGY ./energy 1 7
    expect_json '[.node[].counts."energy-pkg"]' '[7,0]'
}

test_idle_states_are_opened_on_each_core() {
    two_sockets
    put sys/devices/system/cpu/cpu2/topology/physical_package_id 0
    put sys/devices/system/cpu/cpu2/topology/thread_siblings_list 0,2
    describe_pmu cstate_core 4000 0-1 events/c6-residency=event=0x02
    describe_pmu msr 4001 '' events/tsc=event=0x10 events/aperf=event=0x01 events/smi=event=0x04
    rm root/sys/bus/event_source/devices/msr/cpumask
    trace_opens -g CSTATE
    expect_equal "$opened" "$(printf '%s\n' "0xfa0 0x2 "{0,1} "0xfa1 0x1 "{0,1,2} "0xfa1 0x"{10,4}" "{0,1} |
        sort | paste -sd,)"
}

# Each channel counts a line of 64 bytes a nanosecond in each direction.
test_bandwidth_is_the_sum_of_the_channels() {
    describe_counting_channels
    expect_status 0 "$PERFRT" run -g MEM "$PROGRAMS/marked_node" +a "sleep 0.3" -a
    expect_contains "$stderr" Socket-wide
    report_json >report
    local row
    for row in '.node[0]' '.node[1]' '.node[1].regions[0]'; do
        expect_between "$(query "$row.metrics.\"Memory read bandwidth\"" report)" 600000 940000
        expect_json "$row.counts | .\"mem-bytes\" - .\"mem-read-bytes\" - .\"mem-write-bytes\"" 0 report
    done
    expect_json '.node_sums[0].counts."mem-bytes" == ([.node[].counts."mem-bytes"] | add)' true report
    expect_json '.processes[0].threads[0] | [.counts, .metrics]' '[{},{}]' report
}

# shellcheck disable=SC2016 # the variables are for jq
test_intensity_divides_all_threads_by_all_sockets() {
    describe_counting_channels
    describe_intensity
    expect_status 0 "$PERFRT" run -g mixed.txt "$PROGRAMS/marked_node" team true
    report_json >report
    expect_between "$(query '.node_sums[0] as $n | $n.metrics.Intensity * $n.counts."mem-bytes" /
        ([.processes[].threads[].counts."task-clock"] | add)' report)" 0.999999 1.000001
    expect_between "$(query '.node_sums[0].regions[0] as $n | $n.metrics.Intensity * $n.counts."mem-bytes" /
        ([.processes[].threads[].regions[].counts."task-clock"] | add)' report)" 0.999 1.001
    expect_json '[.node[].metrics.Intensity]' '[null,null]' report
}

test_counters_on_one_socket_give_no_zero_and_no_sum() {
    need_cpus 2
    describe_counting_channels "${CPUS[0]}"
    describe_intensity
    expect_status 0 "$PERFRT" run -g MEM,mixed.txt true
    expect_json '[.node[0], .node[1], .node_sums[0] | .metrics."Memory bandwidth" | type]' '["number","null","null"]'
    expect_json '.node_sums[0].metrics.Intensity' null
    expect_contains "$("$PERFRT" report)" "mem-bytes (in part)"
}

test_a_machine_without_sources_says_why() {
    two_sockets
    describe_x86 GenuineIntel 6 143
    expect_status 0 "$PERFRT" run -g MEM,MEM_DP,MEM_SP,ENERGY,UPI,CSTATE "$PROGRAMS/marked_node" +a -a
    expect_matches "$stderr" "memory\s+controllers"
    expect_json '[.node[], .node_sums[] | (., .regions[]) | .counts[], .metrics[]] | unique' '[null]'
    expect_json '[.processes[0].events[] | select(.socket_wide) | [.available, (.reason, .remedy | type)]] | unique' \
        '[[false,"string","string"]]'
    expect_contains "$("$PERFRT" report)" "Remedy: as root: modprobe -a rapl"
    expect_status 0 preloaded PERFRT_GROUP=ENERGY true
    expect_contains "$stderr" "cannot count energy-pkg"
}

test_an_ordinary_user_gets_the_remedies() {
    ((EUID == 0 && $(</proc/sys/kernel/perf_event_paranoid) > 0)) || skip "needs root, and paranoid above 0"
    describe_counting_channels
    describe_powercap
    chmod 400 root/sys/class/powercap/*/energy_uj
    expect_status 0 as_user "$PERFRT" run -g MEM,ENERGY true
    expect_contains "$(query '.node[0].unavailable."energy-pkg".remedy')" "chmod a+r"
    expect_contains "$(query '.node[0].unavailable."mem-bytes".remedy')" "paranoid=0"
}

test_energy_wraps_twice_in_a_quiet_run_and_in_its_region() {
    describe_powercap
    ./energy 1 60000
    local value steps=()
    for value in 99000 30000 70000 10000; do
        steps+=("./energy 1 $value; ./polled $value")
    done
    expect_status 0 "$PERFRT" run -q -g ENERGY "$PROGRAMS/marked_node" "./energy 1 61000" +a "${steps[@]}" \
        "./energy 0 5; ./energy 1:0 2" -a
    expect_json '[.node[] | [.socket, .counts."energy-pkg", .regions[0].counts."energy-pkg", .counts."energy-ram"]]' \
        '[[0,150000,149000,2],[1,5,5,null]]'
    expect_json '[.node[] | (., .regions[]) | .may_have_wrapped[]]' '[]'
    expect_between "$(query '.node_sums[0] | .metrics.Power * .time')" 150004.9 150005.1
    expect_equal "$(find perfrt.out -name '.node-*')" ''
}

test_the_bare_preload_flags_a_span_that_could_hide_a_wrap() {
    describe_powercap 100
    expect_status 0 preloaded PERFRT_GROUP=ENERGY "$PROGRAMS/marked_node" +long "./energy 1 9; sleep 0.15" -long
    expect_json '.node[0] | (., .regions[0]) | [.counts."energy-pkg", (.may_have_wrapped | index("Power") > 0)]' \
        $'[9,true]\n[9,true]'
    expect_contains "$("$PERFRT" report)" '!9'
    describe_powercap
    expect_status 0 preloaded PERFRT_GROUP=ENERGY PERFRT_OUT=wide ./energy 1 9
    report_json wide >report
    expect_json '.node[0] | [.counts."energy-pkg", .may_have_wrapped]' '[9,[]]' report
}

test_threads_recursion_and_children_count_a_socket_once() {
    describe_powercap
    expect_status 0 preloaded PERFRT_GROUP=ENERGY taskset -c "$(need_cpus 1 && echo "${CPUS[0]}")" \
        "$PROGRAMS/marked_node" team "./energy 0 10" team "./energy 0 13" +a +a "./energy 0 20" -a -a \
        +b "$PROGRAMS/marked_node +b './energy 0 21' -b" -b
    expect_json '.node[1] | [.counts."energy-pkg", (.regions[] | [.name, .spans, .counts."energy-pkg"])]' \
        '[21,["team",2,13],["a",1,7],["b",1,1]]'
    expect_equal "$(find perfrt.out -name '.node-*')" ''
}

test_programs_that_follow_each_other_add_up() {
    describe_powercap
    expect_status 0 preloaded PERFRT_GROUP=ENERGY sh -c \
        "$PROGRAMS/marked_node +a './energy 0 3' -a; ./energy 0 4; exec $PROGRAMS/marked_node +a './energy 0 9' -a"
    expect_json '.node[1] | [., .regions[0] | .counts."energy-pkg"]' '[9,8]'
}

test_ranks_count_a_socket_once_and_are_polled() {
    need_command mpiexec.mpich
    need_plain_build
    describe_powercap
    ./energy 1 90000
    # shellcheck disable=SC2016
    expect_status 0 "$PERFRT" run -g ENERGY mpiexec.mpich -n 2 "$PROGRAMS/marked_node" +a \
        'if [ $PMI_RANK = 0 ]; then ./energy 1 50; ./polled 50; touch done; fi' \
        'until [ -e done ]; do sleep 0.05; done' -a
    expect_json '[.node[] | ., .regions[] | .counts."energy-pkg"]' '[10050,10050,0,0]'
    expect_json '[.processes[].command[0] | select(endswith("perfrt"))]' '[]'
}

test_hosts_are_kept_apart_and_summed() {
    describe_powercap
    local host
    for host in 1 2; do
        put proc/sys/kernel/random/boot_id "host$host"
        expect_status 0 preloaded PERFRT_GROUP=ENERGY PERFRT_RUN=both ./energy 0 $((host * host))
    done
    expect_json '[.node_sums[].counts."energy-pkg"]' '[1,3,4]'
    expect_matches "$("$PERFRT" report)" 'all +all .* 4 '
}

test_a_killed_program_keeps_its_energy_only_under_perfrt_run() {
    describe_powercap
    # shellcheck disable=SC2016
    local steps=(+a "./energy 0 3" -a 'kill -9 $PPID')
    expect_status 137 "$PERFRT" run -g ENERGY "$PROGRAMS/marked_node" "${steps[@]}"
    expect_json '.node[1] | [., .regions[0] | .counts."energy-pkg"]' '[3,3]'
    expect_equal "$(find perfrt.out -name '.node-*')" ''
    rm -r perfrt.out
    ./energy 0 1
    expect_status 137 preloaded PERFRT_GROUP=ENERGY "$PROGRAMS/marked_node" "${steps[@]}"
    expect_json '.node[1] | [., .regions[0] | .counts."energy-pkg"]' '[null,2]'
    expect_contains "$(query '.node[1].unavailable."energy-pkg".reason')" killed
}

# shellcheck disable=SC2016 # for the inner shell
test_a_killed_rank_keeps_its_hosts_energy() {
    need_command mpiexec.mpich
    need_plain_build
    describe_powercap
    capture "$PERFRT" run -q -g ENERGY mpiexec.mpich -n 1 sh -c './energy 0 3; kill -9 $$'
    expect_json '.node[1].counts."energy-pkg"' 3
}

# shellcheck disable=SC2016 # for the inner shell
# As on a launcher's other hosts, where the first rank starts the observer.
test_a_host_without_perfrt_run_is_polled() {
    need_plain_build
    describe_powercap
    ./energy 1 60000
    expect_status 0 preloaded PERFRT_GROUP=ENERGY PERFRT_OBSERVER=host PERFRT_RUN_ID=far PMI_RANK=0 PMI_SIZE=1 \
        sh -c 'for joules in 99000 30000 70000 10000; do ./energy 1 $joules; ./polled $joules; done'
    expect_json '.node[0] | [.counts."energy-pkg", .may_have_wrapped]' '[150000,[]]'
}

# shellcheck disable=SC2016 # for the inner shell
test_an_observer_that_was_killed_or_stopped_gives_no_wrong_energy() {
    # pgrep crashes or hangs where AddressSanitizer is preloaded.
    describe_powercap
    local signal
    for signal in KILL STOP; do
        "$PERFRT" run -q -o $signal -g ENERGY sh -c './energy 0 3
            kill -$0 $(LD_PRELOAD= pgrep -P $PPID perfrt-observer); ./energy 0 5' $signal
        report_json $signal >report
        expect_json '.node[1].counts."energy-pkg"' null report
        expect_matches "$(query '.node[1].unavailable."energy-pkg".reason' report)" 'killed|held up'
    done
}

test_a_program_that_closes_the_descriptors_gets_no_wrong_number() {
    describe_counting_channels
    expect_status 0 "$PERFRT" run -g MEM "$PROGRAMS/marked_node" +a -a +b close -b
    expect_json '.node[0] | [., .regions[] | .counts."mem-bytes" | type]' '["number","number","null"]'
    expect_contains "$(query '.node[0].regions[1].unavailable."mem-bytes".reason')" closed
}

# Wherever the descriptors end, between two channels or two sockets, a value is whole or absent.
test_too_few_descriptors_give_no_part_of_a_sum() {
    describe_counting_channels
    rm -r root/sys/bus/event_source/devices/uncore_imc_{2..11}
    local limit
    for limit in {16..25}; do
        (ulimit -n "$limit" && exec "$PERFRT" run -q -o "out$limit" -g MEM true)
        report_json "out$limit" >report
        expect_json '.node | length' 2 report
        # Both directions of both channels count 64 bytes a nanosecond.
        expect_json '[.node[] | select(.counts."mem-bytes") | .counts."mem-bytes" - .counts."mem-read-bytes" -
            .counts."mem-write-bytes" | select(. != 0)]' '[]' report
        expect_json '[.node[].unavailable[].reason | select(contains("descriptor") | not)]' '[]' report
    done
}

test_likwids_channel_counters_add_up_to_the_socket() {
    describe_counting_channels
    {
        echo EVENTSET
        printf 'MBOX%dC0 CAS_COUNT_RD\n' {0..15}
        printf 'METRICS\nRead [B] 64*(%s0)\nOne [B] 64*MBOX0C0\n' "$(printf 'MBOX%dC0+' {0..15})"
    } >MINE.txt
    expect_status 0 "$PERFRT" run -g MINE.txt sleep 0.05
    expect_contains "$stderr" "MINE.txt:20: the metric is left out: MBOX0C0 is known only in the plain sum"
    expect_json '[.node[].metrics | keys]' '[["Read"],["Read"]]'
    expect_between "$(query '.node[1] | .metrics.Read / .counts."mem-read-bytes"')" 0.999999 1.000001
}

test_six_channels_are_the_socket_only_where_it_has_six() {
    describe_counting_channels
    {
        echo EVENTSET
        printf 'MBOX%dC0 CAS_COUNT_RD\n' {0..5}
        printf 'METRICS\nRead [B] %s0\n' "$(printf '64*MBOX%dC0+' {0..5})"
    } >MINE.txt
    rm -r root/sys/bus/event_source/devices/uncore_imc_{8..11}
    expect_status 0 "$PERFRT" run -g MINE.txt -e mem-read-bytes sleep 0.01
    expect_json '[.. | .Read? | numbers]' '[]'
    expect_matches "$("$PERFRT" report | tr -s ' \n' ' ')" 'Read: [^:]*: memory traffic is read for whole sockets'
    rm -r perfrt.out root/sys/bus/event_source/devices/uncore_imc_{6,7}
    expect_status 0 "$PERFRT" run -g MINE.txt sleep 0.01
    expect_between "$(query '.node[1] | .metrics.Read / .counts."mem-read-bytes-6ch"')" 0.999999 1.000001
}

test_a_metric_without_a_value_says_why() {
    describe_powercap
    printf '%s\n' EVENTSET 'PWR0 PWR_PKG_ENERGY' 'TMP0 TEMP_CORE' METRICS 'Zero PWR0/0' 'Hot PWR0*TMP0' \
        'Domains PWR0+num_numadomains' 'Sockets PWR0+num_sockets' >MINE.txt
    expect_status 0 "$PERFRT" run -g MINE.txt true
    expect_json '.node[0].metrics.Sockets' 2
    expect_contains "$(query '.node[0].unavailable.Zero.reason')" "no finite result"
    expect_contains "$(query '.node[0].unavailable.Hot.reason')" "a core's temperature"
    expect_contains "$(query '.node[0].unavailable.Domains.reason')" num_numadomains
    expect_contains "$("$PERFRT" report)" "Zero: its formula has no finite result"
    expect_status 0 "$STAGE/libexec/perfrt/likwid/likwid-perfctr" -C N:0 -g MINE.txt true
    expect_contains "$stderr" "Zero is not available: its formula has no finite result"
    expect_matches "$stdout" 'CPU name:\s+-'
}

test_a_channel_that_cannot_be_looked_up_spoils_the_sum() {
    local file
    for file in cpumask type; do
        describe_counting_channels
        rm "root/sys/bus/event_source/devices/uncore_imc_5/$file"
        expect_status 0 "$PERFRT" run -g MEM true
        expect_json '[.node[].counts[]] | unique' '[null]'
        expect_contains "$stderr" "only some of the PMU's instances"
    done
}

test_perfrt_run_has_more_descriptors_than_its_command() {
    describe_counting_channels
    (($(ulimit -Hn) >= 100)) || skip "the hard limit is low"
    ulimit -Sn 30
    expect_status 0 "$PERFRT" run -q -g MEM sh -c 'ulimit -n'
    expect_equal "$stdout" 30
    expect_json '[.node[].unavailable]' '[{},{}]'
}

test_one_amd_core_does_not_pass_for_all() {
    describe_powercap
    put sys/class/powercap/intel-rapl:1:0/name core
    describe_x86 GenuineIntel 6 143
    expect_status 0 "$PERFRT" run -g ENERGY ./energy 1:0 4
    expect_json '.node[0].counts."energy-cores"' 4
    describe_x86 AuthenticAMD 25 17
    expect_status 0 "$PERFRT" run -g ENERGY sh -c './energy 1:0 5; ./energy 1 9'
    expect_json '.node[0] | [.counts."energy-pkg", .counts."energy-cores", .metrics."Cores power"]' '[9,null,null]'
    expect_matches "$stderr" "only\s+one\s+of\s+the"
}
