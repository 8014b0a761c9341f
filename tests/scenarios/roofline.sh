# The HTML report's roofline. Page faults stand for operations, and an invented energy counter for
# memory traffic.

ZONE=root/sys/class/powercap/intel-rapl:0

# ceilings FILE
ceilings() {
    cat >"$1" <<'JSON'
{"schema": 1, "host": "<b>n01", "isa": "avx2", "cpus": [0, 1], "ceilings": [
 {"kernel": "load", "level": "L1", "unit": "B/s", "value": 4e11},
 {"kernel": "load", "level": "L3", "unit": "B/s", "value": null},
 {"kernel": "load", "level": "memory", "unit": "B/s", "value": 1e10},
 {"kernel": "triad", "level": "memory", "unit": "B/s", "value": 2e10, "disturbed": true},
 {"kernel": "copy", "level": "memory", "unit": "B/s", "value": 1.5e10},
 {"kernel": "latency", "level": "L2", "unit": "s", "value": 4e-9},
 {"kernel": "peak-dp", "unit": "FLOP/s", "value": 1e11},
 {"kernel": "peak-sp", "unit": "FLOP/s", "value": 2e11}]}
JSON
}

# measure [REGION FAULTS AMOUNT]...: a fault is 100,000 operations, and an amount of 1 is 1,000 bytes.
measure() {
    mkdir -p "$ZONE" root/sys/devices/system/cpu/cpu0/topology
    echo 0 | tee "$ZONE/energy_uj" >root/sys/devices/system/cpu/cpu0/topology/physical_package_id
    echo package-0 >"$ZONE/name"
    echo 262143328850 >"$ZONE/max_energy_range_uj"
    cat >MEM_DP.txt <<GROUP
EVENTSET
FAULTS page-faults
JOULES ${TRAFFIC:-energy-pkg}
METRICS
Memory bandwidth [MBytes/s] 1e3*JOULES/time
Operational intensity [FLOP/Byte] 1e5*FAULTS/(1e9*JOULES)
GROUP
    PERFRT_SYSROOT=$PWD/root "$PERFRT" run -q -g ./MEM_DP.txt "$PROGRAMS/marked_traffic" "$ZONE/energy_uj" "$@"
}

# page [OPTION...]: writes page.html, and its roofline's data as data.json.
page() {
    "$PERFRT" report --format html --output page.html "$@"
    sed -n 's|^<script type="application/json" id="data-roofline">\(.*\)</script>$|\1|p' page.html >data.json
}

browse() {
    need_command chromium node
    node "$ROOT/tests/html/browser.mjs" page.html "$@" >seen.json
    expect_json .errors '[]' seen.json
}

test_regions_lie_where_their_metrics_say() {
    slow_test
    need_plain_build
    measure stream 1000 400000 '<i>dense' 2000 2000
    ceilings roofs.json
    page --ceilings roofs.json
    expect_json '[.points[].region]' '[null,"stream","<i>dense"]' data.json
    expect_between "$(query '[.points[1].intensity] | flatten[0]' data.json)" 0.25 0.26
    expect_between "$(query '[.points[2].intensity] | flatten[0]' data.json)" 100 104
    expect_between "$(query '.points[2] | ([.rate] | flatten[0]) * .time' data.json)" 1.99e8 2.08e8 operations

    browse 'texts(".roof text")' 'column("roofline", "Roof")' 'texts(".dot text").sort()' \
        '(([dot, tick]) => Math.abs(dot.querySelector("circle").cx.baseVal.value - tick.getAttribute("x")) < 4)(
            [all(".dot").find((dot) => dot.textContent.startsWith("<i>")),
             all(".grid text").find((tick) => tick.textContent === "100")])' \
        'texts("#roofline .caption")[0]'
    expect_json '.results[0]' '["L1 400 GB/s","memory 20.0 GB/s *","double 100 GFLOP/s","single 200 GFLOP/s"]' seen.json
    expect_json '.results[1][1:]' '["memory","double peak"]' seen.json
    expect_json '[.results[2][0], .results[3]]' '["<i>dense",true]' seen.json
    expect_contains "$(query '.results[4]' seen.json)" "2 threads with avx2 on <b>n01, which is no host of this run"
}

test_without_metrics_it_draws_the_roofs_and_says_what_to_run() {
    slow_test
    "$PERFRT" run -q true
    page
    expect_json '[.ceilings, .points]' '[null,[]]' data.json
    "$PERFRT" bench -c N:0 -k load,peak-dp --size 4K --time 1ms --output perfrt.out
    page
    expect_json '[.ceilings.ofRun, .ceilings.roofs[].name]' '[true,"given","double"]' data.json
    browse 'all(".roof").length' 'texts("#roofline .caption")[0]'
    expect_json '.results[0]' 2 seen.json
    expect_contains "$(query '.results[1]' seen.json)" "perfrt run -g MEM_DP"
}

test_unmeasured_traffic_gives_a_reason_and_no_point() {
    TRAFFIC=mem-bytes measure stream 10 10
    page
    expect_json '[.points[] | [.intensity, .rate, (.reason | length > 0)]]' '[[null,null,true],[null,null,true]]' data.json
}

test_an_event_that_a_point_does_not_need_is_not_its_reason() {
    PERFRT_EVENTS=upi-tx-bytes measure idle 10 0
    page
    expect_contains "$(query '.points[1].reason' data.json)" "divides by 0"
}

test_the_lower_peak_has_its_label_below() {
    slow_test
    "$PERFRT" run -q true
    ceilings roofs.json
    sed -i 's/2e11/7e10/' roofs.json
    page --ceilings roofs.json
    browse 'all(".roof text").filter((text) => text.getAttribute("y") > 0).map((text) => text.textContent)'
    expect_json '.results[0]' '["single 70.0 GFLOP/s"]' seen.json
}

test_a_bad_ceilings_file_is_named() {
    "$PERFRT" run -q true
    expect_status 1 "$PERFRT" report -f html --ceilings missing.json
    expect_contains "$stderr" "cannot read ceilings from missing.json"
    "$PERFRT" bench -c N:0 -k peak-dp --time 1ms --json >peak.json
    expect_status 1 "$PERFRT" report -f html --ceilings peak.json
    expect_contains "$stderr" "peak.json lacks a bandwidth or a peak"
    ceilings roofs.json
    expect_status 2 "$PERFRT" report --ceilings roofs.json
    echo '[]' >perfrt.out/ceilings.json
    expect_status 0 "$PERFRT" report -f html
    expect_contains "$stderr" "is no ceilings file"
}
