# The per-model groups on described machines: the runtime must ask the kernel for the right codes.
# tests/unit/groups_data_*.c check the data itself.

put() {
    mkdir -p "$(dirname "root/$1")"
    printf '%b\n' "$2" >"root/$1"
}

# NAME FILE=TEXT...; no kernel has a PMU of this type, so nothing is really counted.
describe_pmu() {
    local entry
    for entry in type=4000 "${@:2}"; do
        put "sys/bus/event_source/devices/$1/${entry%%=*}" "${entry#*=}"
    done
}

describe_x86() {
    put proc/cpuinfo "vendor_id\t: $1\ncpu family\t: $2\nmodel\t\t: $3\nstepping\t: 1"
}

describe_intel_pmu() {
    describe_pmu "$@" format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 \
        format/cmask=config:24-31 events/slots=event=0x00,umask=0x4 \
        events/topdown-retiring=event=0x00,umask=0x80 events/topdown-bad-spec=event=0x00,umask=0x81 \
        events/topdown-fe-bound=event=0x00,umask=0x82 events/topdown-be-bound=event=0x00,umask=0x83
}

# GROUPS CODE...
expect_codes() {
    need_command strace
    need_plain_build
    capture strace -o trace true
    ((status == 0)) || skip "strace does not work here"
    expect_status 0 env PERFRT_SYSROOT="$PWD/root" strace -f -X raw -o trace -e trace=perf_event_open \
        "$PERFRT" run -q -g "$1" true
    local code
    for code in "${@:2}"; do
        expect_matches "$(<trace)" "type=0xfa0[^}]*config=0x$code,"
    done
}

test_ice_lake() {
    describe_x86 GenuineIntel 6 106
    describe_intel_pmu cpu
    expect_codes FLOPS_DP,L2,L3,TLB,TMA 1c7 40c7 151 10f0 1ff1 e08 400 100d 104010d
}

test_alder_lake() {
    describe_x86 GenuineIntel 6 151
    describe_intel_pmu cpu_core cpus=0
    describe_pmu cpu_atom type=4001 cpus=1 format/event=config:0-7 format/umask=config:8-15
    expect_codes FLOPS_SP,L2,L3,TLB,TMA 2c7 20c7 1023 4023 c0 e12 400 10ad
    expect_lacks "$(<trace)" type=0xfa1
}

test_zen_4() {
    describe_x86 AuthenticAMD 25 17
    describe_pmu cpu format/event=config:0-7,32-35 format/umask=config:8-15
    expect_codes FLOPS_DP,L2,L3,TLB,TMA 1f03 f960 ff71 f045 1000001a0 100001ea0 1000060a0
}

test_neoverse_v2() {
    put sys/devices/system/cpu/cpu0/regs/identification/midr_el1 0x00000000410fd4f0
    describe_pmu armv8_pmuv3_0 cpus=0-1 format/event=config:0-15
    expect_codes FLOPS_DP,L2,L3,TLB,TMA 80c0 80c1 3 18 34 3f
}

# FOLDER
describe_likwid_cpu() {
    local -A ids=([broadwellEP]="6 79" [broadwellD]="6 86" [skylakeX]="6 85" [knl]="6 87" [ICX]="6 106"
        [SPR]="6 143" [zen]="23 1" [zen2]="23 49" [zen3]="25 1" [zen4]="25 17" [CLX]="6 85"
        [arm8]=410fd083 [arm8_n1]=413fd0c1 [arm8_tx2]=431f0af1 [arm64fx]=461f0010)
    local id=${ids[$1]} vendor=GenuineIntel
    rm -rf root
    if [[ $1 == arm* ]]; then
        put sys/devices/system/cpu/cpu0/regs/identification/midr_el1 "0x00000000$id"
        describe_pmu armv8_pmuv3_0 cpus=0 format/event=config:0-15
        return
    fi
    [[ $1 != zen* ]] || vendor=AuthenticAMD
    describe_x86 "$vendor" "${id% *}" "${id#* }"
    [[ $1 != CLX ]] || sed -i '/^stepping/s/1/7/' root/proc/cpuinfo
    describe_intel_pmu cpu format/offcore_rsp=config1:0-63
}

test_likwids_files_for_servers_start() {
    slow_test
    local groups=/usr/share/likwid/perfgroups cpu file
    [[ -d $groups ]] || skip "LIKWID's group files are not installed"
    for cpu in broadwellEP broadwellD skylakeX CLX knl ICX zen zen2 zen3 arm8 arm8_n1 arm8_tx2 arm64fx; do
        describe_likwid_cpu "$cpu"
        for file in "$groups/$cpu"/*.txt; do
            PERFRT_SYSROOT=$PWD/root "$PERFRT" env -g "$file" >/dev/null 2>stderr || fail "$file: $(<stderr)"
        done
    done
}

test_all_of_likwids_files_are_read() {
    local groups=/usr/share/likwid/perfgroups folder files
    [[ -d $groups ]] || skip "LIKWID's group files are not installed"
    for folder in "$groups"/*; do
        files=("$folder"/*.txt)
        expect_status 0 env PERFRT_GROUP_PATH="$folder" "$PERFRT" groups
        expect_equal "$(grep -cF "($folder/" stdout)" "${#files[@]}" "groups in $folder"
    done
}

test_likwids_names_get_likwids_codes() {
    describe_likwid_cpu skylakeX
    printf 'EVENTSET\nPMC0 CYCLE_ACTIVITY_CYCLES_LDM_PENDING\nPMC1 uops_executed_stall_cycles\n' >MINE.txt
    expect_codes MINE.txt 100010a3 18001b1
    describe_likwid_cpu zen2
    printf 'EVENTSET\nPMC0 CPU_CLOCKS_UNHALTED\nPMC2 RETIRED_SSE_AVX_FLOPS_ALL\nPMC3 MERGE\n' >MINE.txt
    expect_codes MINE.txt 76 f03
    expect_lacks "$stderr" PMC3
}

test_a_misspelt_likwid_name_stops_the_run() {
    describe_likwid_cpu zen4
    printf 'EVENTSET\nPMC0 CPU_CLOCKS_UNHALTD\n' >MINE.txt
    expect_status 125 env PERFRT_SYSROOT="$PWD/root" "$PERFRT" run -g MINE.txt true
    expect_contains "$stderr" CPU_CLOCKS_UNHALTED
}

test_what_cannot_be_counted_or_read_costs_only_its_metrics() {
    describe_likwid_cpu zen4
    printf '%s\n' EVENTSET 'A page-faults' 'CPMC0 L3_ACCESS' 'CPMC1 L3_MISS' 'DFC0 DRAM_CHANNEL_0' \
        METRICS 'CPI FIXC1/FIXC0' 'Misses CPMC1' 'One A/A' >MINE.txt
    expect_status 0 env PERFRT_SYSROOT="$PWD/root" "$PERFRT" run -g MINE.txt true
    expect_contains "$stderr" "MINE.txt:7: the metric is left out: there is no variable 'FIXC1'"
    expect_contains "$stderr" "CPMC0 is not counted, like 1 more, as it is a socket's counter"
    expect_contains "$stderr" "DFC0 is not counted, as only Zen 1 to 3 have the event"
    expect_json '.processes[0].threads[0].metrics | [.One, .Misses]' '[1,null]'
}

test_a_misspelt_event_stops_the_run_even_if_it_would_not_be_counted() {
    describe_likwid_cpu ICX
    export PERFRT_SYSROOT=$PWD/root
    local counter wrong right
    while read -r counter wrong right; do
        printf 'EVENTSET\n%s %s\n' "$counter" "$wrong" >MINE.txt
        expect_status 125 "$PERFRT" run -g MINE.txt true
        expect_contains "${stderr^^}" "${right^^}"
        printf 'EVENTSET\n%s %s\n' "$counter" "$right" >MINE.txt
        expect_status 0 "$PERFRT" env -g MINE.txt
    done <<'END'
PWR0 PWR_PKG_ENERGI PWR_PKG_ENERGY
MBOX7C0 CAS_CONT_RD CAS_COUNT_RD
UBOXFIX UNCORE_CLOKTICKS UNCORE_CLOCKTICKS
CBOX0C0 STALL_NO_TxR_HORZ_CRD_AD_AG0_TGGR0 STALL_NO_TxR_HORZ_CRD_AD_AG0_TGR0
PMC0:IN_TRANSACTION L1D_REPLACMENT L1D_REPLACEMENT
END
}

test_each_faulty_metric_is_named() {
    printf '%s\n' EVENTSET 'A page-faults' METRICS 'One B' 'Two A' 'Three (A' >MINE.txt
    capture "$PERFRT" groups MINE.txt
    expect_contains "$stderr" "MINE.txt:4: the metric is left out: there is no variable 'B'"
    expect_contains "$stderr" "MINE.txt:6: the metric is left out: the formula ends"
}
