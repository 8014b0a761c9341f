# Socket-wide values in the reports and the other commands.
# shellcheck source=tests/described_sockets.sh
source "$ROOT/tests/described_sockets.sh"

test_another_group_gives_other_socket_wide_metrics() {
    describe_powercap
    printf 'EVENTSET\nE energy-pkg\nMETRICS\nEnergy [kJ] E/1000\n' >kilo.txt
    expect_status 0 "$PERFRT" run -g ENERGY ./energy 0 2000
    report_json --group kilo.txt >report
    expect_json '.node_sums[0].metrics' '{"Energy":2}' report
}

test_chosen_ranks_bring_their_whole_hosts() {
    describe_powercap
    local rank
    for rank in 0 1 2; do
        put proc/sys/kernel/random/boot_id "host$((rank > 0))"
        expect_status 0 preloaded PERFRT_GROUP=ENERGY PERFRT_RUN=all PMI_RANK=$rank PMI_SIZE=3 \
            MPI_LOCALRANKID=$((rank / 2)) MPI_LOCALNRANKS=2 ./energy 0 $((1 + 10 * rank))
    done
    expect_json '[.node_sums[].counts."energy-pkg"]' '[1,10,11]'
    report_json --rank 2 >report
    expect_json '[.node_sums[].counts."energy-pkg"]' '[10]' report
}

# STEP...: as for browser.mjs
browse_report() {
    need_command chromium node
    "$PERFRT" report --format html --output page.html
    node "$ROOT/tests/html/browser.mjs" page.html "$@" >seen.json
    expect_json .errors '[]' seen.json
}

test_the_html_report_has_the_run_and_its_regions() {
    slow_test
    describe_powercap 100
    expect_status 0 preloaded PERFRT_GROUP=ENERGY "$PROGRAMS/marked_node" "./energy 0 1; ./energy 1:0 2" \
        '+<i>a' "./energy 1 9; sleep 0.15" '-<i>a'
    browse_report 'column("sockets", "Region")' 'column("sockets", "energy-pkg J")' \
        'column("sockets", "energy-ram J")' 'tipOf("#sockets .na")' 'texts("#sockets .caption").join()' \
        '(choose("#sockets select", "Every row"), column("sockets", "Socket"))'
    expect_json '.results[0]' '["(whole run)","(whole run)","(whole run)","<i>a"]' seen.json
    expect_json '.results[1:3]' '[["!9","!1","!10","!9"],["!2","n/a","!>2","!>0"]]' seen.json
    expect_contains "$(query '.results[3]' seen.json)" "neither the power PMU"
    expect_matches "$(query '.results[4]' seen.json)" "may have wrapped.*energy-cores: .*Remedy: as root"
    expect_json '.results[5]' '["0","1","all","0","1","all"]' seen.json
}

test_the_html_report_says_why_there_are_no_values() {
    slow_test
    two_sockets
    expect_status 0 "$PERFRT" run -g ENERGY true
    browse_report 'all("#sockets table").length' 'texts("#sockets .caption")[0]'
    expect_json '.results[0]' 0 seen.json
    expect_contains "$(query '.results[1]' seen.json)" "Remedy: as root: modprobe"
}

test_diff_compares_and_judges_energy() {
    describe_powercap
    "$PERFRT" run -q -o old -g ENERGY "$PROGRAMS/marked_node" "./energy 1 6" +a "./energy 0 4" -a
    "$PERFRT" run -q -o new -g ENERGY "$PROGRAMS/marked_node" +a "./energy 0 5" -a +b +a "./energy 0 9" -a -b
    expect_status 0 "$PERFRT" diff old new
    expect_matches "$stdout" 'Socket-wide.*energy-pkg \[J\] +10 +5 +-5 +-50.0%.*Unavailable in both: energy-ram'
    expect_status 0 "$PERFRT" diff old new -m ' Energy-PKG' --fail-above 0 --format json
    expect_json '[.metric.socket_wide, (.regions[] | [.name, .old, .new])]' '[true,["b",null,4],["a",4,5]]' stdout
    expect_status 1 "$PERFRT" diff old new -m energy-pkg --region a --fail-above 20
    expect_status 2 "$PERFRT" diff old new -m 'DRAM power' --fail-above 20

    describe_powercap 10
    preloaded PERFRT_GROUP=ENERGY PERFRT_OUT=unpolled sleep 0.05
    expect_status 2 "$PERFRT" diff old unpolled -m energy-pkg --fail-above 20
}

test_a_level_is_not_subtracted_or_summed() {
    two_sockets
    local socket
    for socket in 0 1; do
        put sys/class/hwmon/hwmon$socket/temp1_label "Package id $socket"
        put sys/class/hwmon/hwmon$socket/temp1_crit 100000
        put sys/class/hwmon/hwmon$socket/temp1_input 55000
    done
    expect_status 0 "$PERFRT" run -e thermal-headroom "$PROGRAMS/marked_node" +a -a +a \
        "echo 70500 >root/sys/class/hwmon/hwmon1/temp1_input" -a
    expect_json '[.node[], .node_sums[] | ., .regions[] | .counts[]]' '[45,45,29.5,29.5,null,null]'
}

test_csv_has_rows_for_sockets() {
    describe_powercap
    expect_status 0 "$PERFRT" run -g OS,ENERGY "$PROGRAMS/marked_node" +a "./energy 0 3" -a
    "$PERFRT" report --format csv | tr -d '\r' >table
    expect_equal "$(awk -F, '{print NF}' table | sort -u | wc -l)" 1 "the number of different widths"
    expect_equal "$(awk -F, 'NR == 1 {for (i = 1; i <= NF; i++) at[$i] = i}
        $at["energy-pkg"] == 3 {print $at["scope"], $at["region"], $at["socket"], ($at["time"] > 0)}' table | paste -sd,)" \
        'host   1,socket  1 1,host-region a  1,socket-region a 1 1'
}

test_a_command_that_is_missing_leaves_a_failed_run() {
    describe_powercap
    expect_status 127 "$PERFRT" run -g ENERGY ./missing
    expect_json .run.exit_status 127
}

test_events_and_doctor_tell_what_can_be_read() {
    describe_powercap
    expect_status 0 "$PERFRT" events 'energy-*'
    expect_matches "$stdout" 'yes +energy-pkg'
    expect_matches "$stdout" 'no \[1\] +energy-cores'
    expect_matches "$("$PERFRT" doctor)" 'Energy +ok +energy-pkg on 2 sockets'
    rm -r root/sys/class
    expect_matches "$("$PERFRT" doctor)" 'Energy +no '
}

test_a_recorded_machine() {
    local data=$ROOT/../shared/data/sysfs cpu
    [[ -r $data/resctrl.tar.gz ]] || skip "../shared/data/sysfs is missing"
    mkdir -p root/sys/fs
    tar -xzf "$data/power-thermal-cpufreq.tar.gz" -C root
    tar -xzf "$data/resctrl.tar.gz" resctrl.full
    mv resctrl.full root/sys/fs/resctrl
    rm -rf root/sys/devices/system/cpu root/sys/class/hwmon
    two_sockets
    mkdir root/sys/class/hwmon
    cp -r root/sys/devices/platform/coretemp.*/hwmon/hwmon* root/sys/class/hwmon
    for cpu in 0 1; do
        put sys/devices/system/cpu/cpu$cpu/cache/index3/id $cpu
    done
    local zone=root/sys/class/powercap/intel-rapl:0 occupancy
    occupancy=$(cat root/sys/fs/resctrl/{,*/}mon_data/mon_L3_01/llc_occupancy | jq -s add)
    expect_status 0 "$PERFRT" run -g ENERGY -e l3-occupancy,thermal-headroom \
        sh -c "echo $(($(<$zone/energy_uj) + 2500000)) >new; mv new $zone/energy_uj"
    expect_json '[.node[].counts."energy-pkg"]' '[2.5,null]'
    expect_json '.node[1].counts."l3-occupancy"' "$occupancy"
    expect_json '.node[0].counts."thermal-headroom"' 45
}

test_a_program_without_a_record_is_sent_to_the_monitor() {
    describe_powercap
    need_plain_build
    echo 'int main(void) { return 0; }' | compile -static -x c - -o static || skip "there is no static C library"
    expect_status 0 "$PERFRT" run -g ENERGY ./static
    expect_contains "$stderr" "perfrt monitor"
}

test_a_restart_or_a_reset_of_a_region_holds_for_its_energy() {
    describe_powercap
    expect_status 0 "$PERFRT" run -e energy-pkg "$PROGRAMS/marked_node" \
        +reset './energy 1 50' -reset =reset +reset './energy 1 53' -reset \
        '!restart' './energy 1 54' -restart '!restart' './energy 1 64' '!restart' './energy 1 66' -restart \
        '!restart' './energy 1 70' -restart
    expect_json '[.. | objects | select(.spans and .name) | [.name, .spans, .counts["energy-pkg"]]][:2]' \
        '[["reset",1,3],["restart",3,7]]'
}
