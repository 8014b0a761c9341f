# `perfrt events`, and vendor names. tests/unit/backends_events.c has the other spellings.

DATA=$ROOT/../shared/data

# machine VENDOR FAMILY MODEL STEPPING PMU:TYPE...
machine() {
    export PERFRT_SYSROOT=$PWD/machine
    rm -rf machine
    mkdir -p machine/proc
    printf 'vendor_id : %s\ncpu family : %d\nmodel : %d\nstepping : %d\n' "${@:1:4}" >machine/proc/cpuinfo
    local pmu path
    for pmu in "${@:5}"; do
        path=machine/sys/bus/event_source/devices/${pmu%:*}
        mkdir -p "$path/format"
        echo "${pmu#*:}" >"$path/type"
        echo config:24-31 >"$path/format/cmask"
    done
}

# expect_code SPELLING CODES, where the modifier keeps the spelling from being taken as a pattern.
expect_code() {
    expect_status 0 "$PERFRT" events --codes "$1:u"
    expect_equal "$(sed -n 's/^ *type=\(.*\) modes=u$/\1/p' stdout | paste -sd ';')" "$2" "$1"
}

write_intel_files() {
    mkdir -p files/A files/B
    export PERFRT_EVENT_PATH=$PWD/files
    printf '%s\r\n' 'Family-model,Version,Filename,EventType' \
        'GenuineIntel-6-55-[01234],V1,/B/absent.json,core,,,' \
        'GenuineIntel-6-55-[56789],V1,/A/core.json,core,,,' \
        'GenuineIntel-6-55-[56789],V1,/A/uncore.json,uncore,,,' \
        'GenuineIntel-6-97,V1,/A/core.json,hybridcore,0x40,1,Core' \
        'GenuineIntel-6-97,V1,/B/atom.json,hybridcore,0x20,1,Atom' >files/mapfile.csv
    cat >files/A/core.json <<'JSON'
{"Events": [
 {"EventName": "MY.STALLS", "EventCode": "0xA3", "UMask": "0x04", "CounterMask": "12", "Invert": "1",
  "EdgeDetect": "1", "BriefDescription": "Waiting\u001b[0m for\nGodot"},
 {"EventName": "MY.OFFCORE", "EventCode": "0xB7, 0xBB", "UMask": "0x01", "MSRIndex": "0x1a6,0x1a7",
  "MSRValue": "0x3FBFC00001"},
 {"EventName": "MY.LATENCY", "EventCode": "0xcd", "UMask": "0x01", "MSRIndex": "0x3F6", "MSRValue": "4"},
 {"EventName": "MY.FIXED", "EventCode": "0x00", "UMask": "0x02"}]}
JSON
    echo '[{"EventName": "UNC_MY.READS", "EventCode": "0x04", "Unit": "iMC"}]' >files/A/uncore.json
    echo '[{"EventName": "MY.STALLS", "EventCode": "0x34"}]' >files/B/atom.json
}

test_the_list_agrees_with_a_run() {
    local name available
    expect_status 0 "$PERFRT" run -q -e cycles,task-clock,cpu-migrations true
    expect_status 0 "$PERFRT" events
    for name in cycles task-clock cpu-migrations; do
        available=$(query ".processes[0].events[] | select(.name == \"$name\") | .available")
        if [[ $available == true ]]; then
            expect_matches "$stdout" "yes +$name "
        else
            expect_matches "$stdout" "no \[[0-9]+\] +$name "
            expect_contains "$stdout" "$(query ".processes[0].events[] | select(.name == \"$name\") | .reason")"
        fi
    done
}

test_search() {
    machine Unknown 1 1 1
    expect_status 0 "$PERFRT" events MISPREDICTED
    expect_contains "$stdout" branch-misses
    expect_lacks "$stdout" task-clock
    expect_status 0 "$PERFRT" events --available '*-faults'
    expect_contains "$stdout" major-faults
    expect_status 1 "$PERFRT" events instrutcions
    expect_contains "$stderr" "did you mean instructions"
    expect_status 2 "$PERFRT" events a b
}

test_a_wrong_spelling_stops_the_run_and_an_absent_pmu_does_not() {
    expect_status 125 "$PERFRT" run -e 'cpu/event=c7/' touch ran
    [[ ! -e ran ]] || fail "the command ran"
    expect_status 0 "$PERFRT" run -e '{task-clock, uncore_none/event=1,umask=2,name=x/}' true
    expect_json '[.processes[0].events[] | [.name, .available]]' '[["task-clock",true],["x",false]]'
}

test_an_alias_from_sysfs_is_counted() {
    "$PERFRT" events --available msr/tsc/ >list 2>&1 || true
    grep -q 'yes  *msr/tsc/' list || skip "msr/tsc/ cannot be counted here"
    expect_status 0 "$PERFRT" run -q -e TSC true
    # After a slow start, as under a sanitizer, the count is a lower bound.
    expect_json '.processes[0].threads[0] | (.counts.TSC // .unavailable.TSC.at_least) > 0' true
}

test_names_from_intel_files() {
    write_intel_files
    machine GenuineIntel 6 85 7 cpu:4
    expect_code my.stalls '4 config=0xc8404a3'
    expect_code cpu/MY.STALLS,cmask=1/ '4 config=0x18404a3'
    expect_code MY:OFFCORE '4 config=0x1b7 config1=0x3fbfc00001'
    expect_code MY.FIXED '4 config=0x3c'
    expect_status 0 "$PERFRT" events my.
    expect_contains "$stdout" "Waiting [0m for Godot"
    expect_contains "$stdout" "belongs to a socket"
    expect_contains "$stdout" "only while it is sampled"
    expect_status 125 "$PERFRT" run -e MY.STALS true
    expect_contains "$stderr" "did you mean MY.STALLS"

    machine GenuineIntel 6 0x97 2 cpu_core:4 cpu_atom:1000
    expect_code MY.STALLS '1000 config=0x34;4 config=0xc8404a3'
    expect_code MY.FIXED '4 config=0x3c'
}

test_faulty_files_are_named() {
    write_intel_files
    machine GenuineIntel 6 85 4 cpu:4
    expect_status 125 "$PERFRT" run -e MY.STALLS true
    expect_contains "$stderr" "B/absent.json"
    printf '[\n{"EventName" 1}]' >files/B/absent.json
    expect_status 1 "$PERFRT" events
    expect_contains "$stderr" "B/absent.json:2:"
    machine GenuineIntel 6 5 0 cpu:4
    expect_status 125 "$PERFRT" run -e MY.STALLS true
    expect_contains "$stderr" "no events for this CPU, GenuineIntel-6-5-0"
}

test_names_from_the_kernels_files() {
    export PERFRT_EVENT_PATH=$PWD/tree
    mkdir -p tree/arch/x86/{old,new} tree/arch/arm64/arm/n1
    printf '%s\n' 'AuthenticAMD-25-([245][[:xdigit:]]|[[:xdigit:]]),v1,old,core' \
        'AuthenticAMD-25-[[:xdigit:]]+,v1,new,core' >tree/arch/x86/mapfile.csv
    echo '[{"EventName": "my_ops", "EventCode": "0x03"}]' >tree/arch/x86/old/a.json
    echo '[{"MetricName": "m"}, {"EventName": "my_ops", "EventCode": "0x1a0", "UMask": "0x1e"}]' \
        >tree/arch/x86/new/a.json
    machine AuthenticAMD 25 1 1 cpu:4
    expect_code my_ops '4 config=0x3'
    machine AuthenticAMD 25 0x11 1 cpu:4
    expect_code my_ops '4 config=0x100001ea0'

    echo '0x00000000410fd0c0,v1,arm/n1,core' >tree/arch/arm64/mapfile.csv
    echo '[{"EventName": "MY_OPS", "EventCode": "0x80C0"}]' >tree/arch/arm64/common.json
    echo '[{"ArchStdEvent": "MY_OPS"}]' >tree/arch/arm64/arm/n1/a.json
    machine none 0 0 0 armv8_pmuv3_0:1000
    mkdir -p machine/sys/devices/system/cpu/cpu0/regs/identification
    echo 0x00000000413fd0c1 >machine/sys/devices/system/cpu/cpu0/regs/identification/midr_el1
    expect_code my_ops '1000 config=0x80c0'
}

test_names_from_libpfm() {
    [[ $(uname -m) == x86_64 ]] || skip "libpfm4 has Intel's tables only on x86"
    machine GenuineIntel 6 85 4 cpu:4
    export LIBPFM_FORCE_PMU=skx
    expect_code FP_ARITH:SCALAR_DOUBLE '4 config=0x1c7'
    expect_code fp_arith_inst_retired.scalar_single '4 config=0x2c7'
    expect_code skx::UOPS_ISSUED:ANY:c=1:i=1 '4 config=0x180010e'
    expect_status 0 "$PERFRT" events scalar_double
    expect_matches "$stdout" 'From libpfm4.*FP_ARITH.*:SCALAR_DOUBLE'

    export LIBPFM_FORCE_PMU=spr
    "$PERFRT" events TOPDOWN:SLOTS &>/dev/null || skip "this libpfm4 lacks Sapphire Rapids"
    expect_code TOPDOWN:SLOTS '4 config=0x400'
    expect_code TOPDOWN:BAD_SPEC_SLOTS '4 config=0x4a4'
    expect_code CPU_CLK_UNHALTED:THREAD '4 config=0x3c'
}

test_descendants_need_no_event_files() {
    write_intel_files
    machine GenuineIntel 6 85 7 cpu:4
    expect_status 0 preloaded PERFRT_EVENTS=MY.OFFCORE printenv PERFRT_RESOLVED_EVENTS
    export PERFRT_RESOLVED_EVENTS=$stdout
    unset PERFRT_EVENT_PATH
    expect_code MY.OFFCORE '4 config=0x1b7 config1=0x3fbfc00001'
    machine GenuineIntel 6 0x8f 7 cpu:4
    expect_status 1 "$PERFRT" events MY.OFFCORE
}

test_no_module_stays_in_the_application() {
    write_intel_files
    expect_status 0 preloaded PERFRT_EVENTS=NO.SUCH cat /proc/self/maps
    expect_lacks "$stdout" libpfm
    expect_lacks "$stdout" libjansson
}

test_the_vendors_own_files() {
    [[ -d $DATA/events/intel ]] || skip "../shared/data/events is missing"
    export PERFRT_EVENT_PATH=$DATA/events/intel
    machine GenuineIntel 6 0xcf 2 cpu:4
    expect_code FP_ARITH_INST_RETIRED.512B_PACKED_DOUBLE '4 config=0x40c7'
    expect_code INST_RETIRED.ANY '4 config=0xc0'
    expect_code OCR.DEMAND_DATA_RD.ANY_RESPONSE '4 config=0x12a config1=0x10001'
    expect_status 0 "$PERFRT" events
    expect_lacks "$stdout" "gives no code"
    export PERFRT_EVENT_PATH=$DATA/events/amd-gpl/amdzen4
    machine AuthenticAMD 25 0x11 1 cpu:4
    expect_code de_no_dispatch_per_slot.backend_stalls '4 config=0x100001ea0'
}

test_a_recorded_sysfs() {
    [[ -f $DATA/sysfs/event_source-partial.tar.gz ]] || skip "../shared/data/sysfs is missing"
    machine Unknown 1 1 1
    mkdir -p machine/sys/bus/event_source/devices
    tar -xf "$DATA/sysfs/event_source-partial.tar.gz" --strip-components=1 -C machine/sys/bus/event_source/devices
    expect_code mem-stores '4 config=0x82d0'
    expect_status 0 "$PERFRT" events
    expect_lacks "$stdout" "gives no code"
}

test_a_tracepoint_is_named_as_such() {
    expect_status 125 "$PERFRT" run -e sched:sched_switch true
    expect_contains "$stderr" "'sched:sched_switch' is a tracepoint"
}

test_without_a_pmu_no_permission_is_blamed() {
    as_user preloaded PERFRT_EVENTS=cycles,cycles:k true
    [[ $(query '.processes[0].events[0].reason') == *"no PMU"* ]] || skip "this machine has a PMU, or hides it"
    expect_json '.processes[0].events[1].reason' "this machine has no PMU"
}

# Apple's driver answers so unless exclude_guest is set.
test_a_core_event_that_is_not_supported_is_tried_without_guests() {
    need_command strace
    need_plain_build
    capture strace -o trace true
    ((status == 0)) || skip "strace does not work here"
    capture strace -f -v -o trace -e trace=perf_event_open -e inject=perf_event_open:error=EOPNOTSUPP \
        "$PERFRT" run -q -e instructions true
    expect_equal "$(grep HW_INSTRUCTIONS trace | grep -o 'exclude_guest=.' | uniq | sed -n 1,2p | paste -sd,)" \
        exclude_guest=0,exclude_guest=1
}
